// The streams that the host holds, and Ebb reads.
"use strict";
const { encode } = require("./encode.js");
const { doubted } = require("./exceptions.js");
const { logStray } = require("./process.js");
const { Stream } = require("./stream.js");
const { Table } = require("./table.js");

/** @import { AsyncHandler } from "../types/host.js" */
/** @import { Call } from "./call.js" */
/** @import { Loan } from "./loan.js" */

/** @type {Table<{ iterator: AsyncIterator<unknown>, maker?: Call, loan?: Loan }>} */
const streams = new Table("stream");

/**
 * A value for Ebb, whose streams are kept here.
 * @param {unknown} value
 * @param {string} name what an error calls it
 * @param {Call} [call] the one that it answers
 */
function pack(value, name, call) {
  /** @type {number[]} */
  const opened = [];
  try {
    return encode(value, name, (source) => {
      const iterator = new Stream(source)[Symbol.asyncIterator]();
      const number = streams.add({ iterator, maker: call, loan: call?.loan?.share() });
      call?.addStream();
      opened.push(number);
      return number;
    });
  } catch (error) {
    opened.forEach(closeStream);
    throw error;
  }
}

/**
 * The work is done by now, so a result that cannot be sent leaves it in doubt.
 * @param {unknown} result
 * @param {Call} call
 */
function packResult(result, call) {
  try {
    return pack(result, "the result", call);
  } catch (error) {
    throw doubted(error);
  }
}

/**
 * A generator cannot be interrupted, so a cancelled read is answered without it, and closes the stream.
 * @type {AsyncHandler}
 */
async function nextItem({ stream: number }, call) {
  const { iterator, maker, loan } = streams.get(number);
  call.script = maker?.script;
  call.loan = loan?.share();
  try {
    /** @type {IteratorResult<unknown>} */
    const { done, value } = await new Promise((resolve, reject) => {
      call.onCancel = () => reject(call.cancellation);
      Promise.resolve(call.enter(() => iterator.next())).then(resolve, reject);
    });
    if (!done) return { item: pack(value, "an item of the stream", call) };
    forget(number)?.loan?.letGo();
    return {};
  } catch (error) {
    closeStream(number);
    throw error;
  }
}

/** @param {number} number */
function forget(number) {
  const stream = streams.delete(number);
  stream?.maker?.removeStream();
  return stream;
}

/** @param {number} number */
async function closeStream(number) {
  const stream = forget(number);
  if (!stream) return;
  try {
    await stream.iterator.return?.();
  } catch (error) {
    logStray("error", "a stream failed while it was closed", error);
  } finally {
    stream.loan?.letGo();
  }
}

module.exports = { closeStream, nextItem, pack, packResult };
