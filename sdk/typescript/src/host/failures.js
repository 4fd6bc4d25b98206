// An exception as the error of a call.
"use strict";
const { summarize } = require("../summarize.js");
const { isUnknownByDefault } = require("../unknown-outcomes.js");
const { CANCELLED } = require("./call.js");
const { errorsInDoubt } = require("./exceptions.js");
const { InvokeError } = require("./invoke-error.js");
const { pack } = require("./outgoing-streams.js");
const { placeOf } = require("./places.js");

/** @import { ErrorDescription } from "../types/host.js" */
/** @import { Call } from "./call.js" */

const MAX_CAUSES = 8;

/**
 * Never throws: an exception that cannot be read proves nothing, and so is unknown.
 * @param {unknown} error
 * @param {Call} call
 * @returns {ErrorDescription}
 */
function describeFailure(error, call) {
  try {
    const description = { ...describe(error, call, MAX_CAUSES), at: placeOf(error, call.script) };
    if (isCancellation(error, call)) return { ...description, code: CANCELLED, unknown: true };
    return { ...description, unknown: isUnknownByDefault(error, errorsInDoubt) };
  } catch {
    return { message: summarize(error).message, unknown: true };
  }
}

/**
 * @param {unknown} error
 * @param {Call} call
 * @param {number} causesLeft
 * @returns {ErrorDescription}
 */
function describe(error, call, causesLeft) {
  /** @type {ErrorDescription} */
  const description = { message: summarize(error).message };
  if (typeof error !== "object" || error === null) return description;
  description.thrown = call.failedRequests?.get(error);
  const cause = "cause" in error ? error.cause : undefined;
  if (cause && causesLeft > 0) description.cause = describe(cause, call, causesLeft - 1);
  if (error instanceof InvokeError) {
    description.code = error.code.toWellFormed();
    try {
      if (error.data !== undefined) description.data = pack(error.data, "its data", call);
    } catch (obstacle) {
      description.message += ` (${summarize(obstacle).message})`;
    }
  }
  return description;
}

/**
 * `fetch` throws a signal's very reason, and the rest of Node.js an AbortError.
 * @param {unknown} error
 * @param {Call} call
 */
function isCancellation(error, { cancellation }) {
  if (!cancellation) return false;
  const { name, cause } = Object(error);
  return error === cancellation || cause === cancellation || name === "AbortError";
}

module.exports = { describeFailure };
