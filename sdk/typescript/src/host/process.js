// What happens to the host's process outside any call.
"use strict";
const { summarize } = require("../summarize.js");
const { notify } = require("./connection.js");
const { findFrame } = require("./places.js");

/** Deep enough to reach the user's own line from inside a package. */
const STACK_FRAMES = 50;

function guardProcess() {
  Error.stackTraceLimit = STACK_FRAMES;
  process.on("unhandledRejection", (error) => logStray("error", "unhandled rejection", error));
  process.on("uncaughtException", (error) => {
    logStray("fatal", "an uncaught exception ends the host", error);
    process.exit(1);
  });
  // Node.js would lose at its exit what a pipe had not yet taken, and make that pipe non-blocking for Ebb too.
  for (const output of [process.stdout, process.stderr]) Reflect.get(output, "_handle")?.setBlocking(true);
  // A service manager may signal every process of the service, and Ebb still has inverses to run here.
  for (const signal of ["SIGINT", "SIGTERM"]) process.on(signal, () => undefined);
}

/**
 * Logs an error that has no call to fail.
 * @param {"error" | "fatal"} level
 * @param {string} what
 * @param {unknown} error
 */
function logStray(level, what, error) {
  const frame = findFrame(error);
  const where = frame ? ` (line ${frame.line} of ${frame.script === undefined ? frame.file : "the script"})` : "";
  notify("log", { resource: frame?.script, level, message: `${what}: ${summarize(error).message}${where}` });
}

module.exports = { guardProcess, logStray };
