// The socket to Ebb. A process has one.
"use strict";
const { Socket } = require("node:net");
const { setImmediate } = require("node:timers");
const { lineReader, toLine } = require("../wire.js");

/** @import { Incoming } from "../types/host.js" */

const DESCRIPTOR = 3;

/** @type {Socket} */
let socket;

/**
 * Messages that came together get a task each, as if they had come apart: the promises that one settles have run
 * before the next is heard. The process exits when the socket ends.
 * @param {(message: Incoming) => void} onMessage
 */
function connect(onMessage) {
  let isTaskFree = true;
  let waiting = 0;
  /** @param {string} line */
  const hearWaiting = (line) => {
    waiting--;
    onMessage(JSON.parse(line));
  };
  const read = lineReader((line) => {
    if (isTaskFree) {
      isTaskFree = false;
      onMessage(JSON.parse(line));
    } else {
      waiting++;
      setImmediate(hearWaiting, line);
    }
  });

  try {
    socket = new Socket({ fd: DESCRIPTOR });
  } catch (cause) {
    throw new Error("this program is a host of controllers, which only Ebb can start", { cause });
  }
  socket.setEncoding("utf8").on("data", (/** @type {string} */ chunk) => {
    isTaskFree = waiting === 0;
    read(chunk);
  });
  socket.on("error", () => undefined); // "close" follows
  socket.on("close", () => process.exit(0));
}

/**
 * Writes at once, since the user's code that runs next may never return.
 * @param {object} message
 */
function send(message) {
  const line = toLine(message);
  if (line === undefined) throw new RangeError("a value takes more than 512 MiB as JSON");
  socket.write(line);
}

/**
 * @param {string} method
 * @param {object} params
 */
function notify(method, params) {
  send({ jsonrpc: "2.0", method, params });
}

module.exports = { connect, notify, send };
