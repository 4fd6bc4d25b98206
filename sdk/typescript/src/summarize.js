"use strict";
const { types } = require("node:util");

const MAX_FIELDS = 10;

/**
 * Takes only a code and a message, since the rest of an exception may hold secrets.
 * @param {unknown} thrown
 * @returns {{ code: string, message: string }}
 */
function summarize(thrown) {
  try {
    const { code, message } = Object(thrown);
    const isError = thrown instanceof Error || types.isNativeError(thrown);
    const name = (isError && thrown.constructor.name) || "UnknownError";
    return {
      code: (typeof code === "string" && code !== "" ? code : name).toWellFormed(),
      message: (typeof message === "string" ? message : describeWithoutMessage(thrown)).toWellFormed(),
    };
  } catch {
    return { code: "UnknownError", message: "the exception cannot be read" };
  }
}

/** @param {unknown} thrown */
function describeWithoutMessage(thrown) {
  if (typeof thrown === "function") return "a function was thrown";
  if (typeof thrown !== "object" || thrown === null) return String(thrown);
  if (![Object.prototype.toString, undefined].includes(thrown.toString)) return String(thrown);
  const fields = Object.keys(thrown).slice(0, MAX_FIELDS).join(", ");
  return `an object without a message was thrown${fields && `, with the fields ${fields}`}`;
}

module.exports = { summarize };
