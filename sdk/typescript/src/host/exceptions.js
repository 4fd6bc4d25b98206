// What the host remembers about exceptions while they travel through Ebb and back.
"use strict";

/** A request that waits for long must not keep the exception of every call that fails meanwhile. */
const MAX_KEPT = 1024;

/**
 * By the id of the call that each failed.
 * @type {Map<number, unknown>}
 */
const keptExceptions = new Map();

/**
 * Errors that leave a change in doubt, although their shape does not say so.
 * @type {WeakSet<object>}
 */
const errorsInDoubt = new WeakSet();

/**
 * @param {number} callId
 * @param {unknown} exception
 */
function keepException(callId, exception) {
  keptExceptions.set(callId, exception);
  for (const oldest of keptExceptions.keys()) {
    if (keptExceptions.size <= MAX_KEPT) break;
    keptExceptions.delete(oldest);
  }
}

/**
 * Gives `error`, noted as in doubt.
 * @param {unknown} error
 */
function doubted(error) {
  const noted = typeof error === "object" && error !== null ? error : new Error(String(error));
  errorsInDoubt.add(noted);
  return noted;
}

module.exports = { doubted, errorsInDoubt, keepException, keptExceptions };
