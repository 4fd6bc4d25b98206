// What the host asks of Ebb.
"use strict";
const { summarize } = require("../summarize.js");
const { CANCELLED } = require("./call.js");
const { notify, send } = require("./connection.js");
const { Context } = require("./context.js");
const { decode } = require("./decode.js");
const { errorsInDoubt, keptExceptions } = require("./exceptions.js");
const { IncomingStream } = require("./incoming-stream.js");
const { InvokeError } = require("./invoke-error.js");

/** @import { ErrorDescription, Reply } from "../types/host.js" */
/** @import { Call } from "./call.js" */
/** @import { Loan } from "./loan.js" */

/** @type {Map<number, (reply: Reply) => void>} */
const awaited = new Map();
let lastId = 0;

/**
 * Gives the result as the protocol's JSON.
 * @param {string} method
 * @param {object} params
 * @param {unknown} [context] as the user gave it
 * @returns {Promise<any>}
 */
async function request(method, params, context) {
  const { call, signal, isRoot } = Context.resolve(context);
  if (signal?.aborted) throw new InvokeError(CANCELLED, summarize(signal.reason).message);
  const id = sendRequest(method, isRoot ? { ...params, root: true } : params, call);
  if (!signal) return await resultOf(id, call);
  const cancel = () => notify("cancel", { id, reason: summarize(signal.reason).message });
  signal.addEventListener("abort", cancel);
  try {
    return await resultOf(id, call);
  } finally {
    signal.removeEventListener("abort", cancel);
  }
}

/**
 * @param {string} method
 * @param {object} params
 * @param {Call | undefined} call
 */
function sendRequest(method, params, call) {
  send({ jsonrpc: "2.0", id: ++lastId, method, params: { ...params, within: call?.within } });
  return lastId;
}

/**
 * Its error is made after the `await`, so that the stack leads to the user's line.
 * @param {number} id
 * @param {Call | undefined} call
 * @returns {Promise<any>}
 */
async function resultOf(id, call) {
  /** @type {Reply} */
  const { result, error } = await new Promise((resolve) => awaited.set(id, resolve));
  const exception = error && toException({ ...error.data, message: error.message });
  awaited.delete(id);
  if (awaited.size === 0 && keptExceptions.size > 0) keptExceptions.clear();
  if (!error) return result;
  if (typeof exception === "object" && exception !== null) {
    if (error.data?.unknown) errorsInDoubt.add(exception);
    if (call) (call.failedRequests ??= new WeakMap()).set(exception, id);
  }
  throw exception;
}

/**
 * @param {ErrorDescription} description
 * @returns {unknown}
 */
function toException({ message, code, data, thrown, cause }) {
  if (typeof thrown === "number" && keptExceptions.has(thrown)) return keptExceptions.get(thrown);
  const options = cause ? { cause: toException(cause) } : undefined;
  return new InvokeError(code ?? "INTERNAL_ERROR", message, unpack(data ?? undefined), options);
}

/** @param {Reply} reply */
function hearReply(reply) {
  const resolve = awaited.get(reply.id);
  if (!resolve) throw new Error(`Ebb could not read a message of the host: ${reply.error?.message}`);
  resolve(reply);
}

function isAwaitingReply() {
  return awaited.size > 0;
}

/**
 * A value that Ebb sent, whose streams are read by requests.
 * @param {unknown} json
 * @param {Loan} [loan] takes those streams
 * @returns {any}
 */
function unpack(json, loan) {
  return decode(json, (tag, v) => (tag === "stream" ? openStream(v, loan) : undefined));
}

/**
 * @param {number} number
 * @param {Loan} [loan]
 */
function openStream(number, loan) {
  /** @type {number | undefined} */
  let lastRead;
  const stream = new IncomingStream({
    async read(call) {
      lastRead = sendRequest("stream.next", { stream: number }, call);
      const answer = await resultOf(lastRead, call);
      return "item" in answer ? { value: unpack(answer.item, loan) } : undefined;
    },
    async close(call) {
      await resultOf(sendRequest("stream.close", { stream: number }, call), call);
    },
    release() {
      if (lastRead !== undefined && awaited.has(lastRead)) notify("cancel", { id: lastRead });
      notify("release", { stream: number });
    },
  });
  loan?.add(stream);
  return stream;
}

module.exports = { hearReply, isAwaitingReply, openStream, request, unpack };
