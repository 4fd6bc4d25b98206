"use strict";
const { types } = require("node:util");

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
    const fallback = typeof thrown === "function" ? "a function was thrown" : String(thrown);
    return {
      code: (typeof code === "string" && code !== "" ? code : name).toWellFormed(),
      message: (typeof message === "string" ? message : fallback).toWellFormed(),
    };
  } catch {
    return { code: "UnknownError", message: "the exception cannot be read" };
  }
}

module.exports = { summarize };
