// The protocol's tags for values that JSON lacks.
"use strict";

/** The ledger's largest payload, counted as it counts. It bounds the work on a value that shares its parts. */
const MAX_SIZE = 256 * 2 ** 20;
const SIZE_OF_A_VALUE = 8;

const FIRST_TIME = Date.parse("0001-01-01T00:00:00.000Z");
const LAST_TIME = Date.parse("9999-12-31T23:59:59.999Z");

/**
 * @param {string} tag
 * @param {unknown} [v]
 * @returns {unknown}
 */
function tagged(tag, v) {
  return { $ebb: tag, v };
}

/**
 * An object that has any other key needs the tag `object`.
 * @param {string} key
 */
function isOrdinaryKey(key) {
  return key !== "$ebb" && key !== "__proto__" && key.isWellFormed();
}

/** @param {number} value */
function encodeNumber(value) {
  if (Object.is(value, -0)) return tagged("float", "-0.0");
  const isExactInJson = Number.isInteger(value) ? Number.isSafeInteger(value) : Number.isFinite(value);
  return isExactInJson ? value : tagged("float", String(value));
}

/** @param {ArrayBufferView} view */
function encodeBytes(view) {
  return tagged("bytes", Buffer.from(view.buffer, view.byteOffset, view.byteLength).toString("base64"));
}

/**
 * Gives undefined for a date that is invalid, or outside the years 1 to 9999.
 * @param {Date} date
 */
function encodeTime(date) {
  const time = date.getTime();
  if (!(time >= FIRST_TIME && time <= LAST_TIME)) return undefined;
  const seconds = Math.floor(time / 1000);
  return tagged("time", [seconds, (time - seconds * 1000) * 1e6]);
}

/** @param {[number, number]} time */
function decodeTime([seconds, nanoseconds]) {
  return new Date(seconds * 1000 + Math.floor(nanoseconds / 1e6));
}

module.exports = {
  MAX_SIZE,
  SIZE_OF_A_VALUE,
  decodeTime,
  encodeBytes,
  encodeNumber,
  encodeTime,
  isOrdinaryKey,
  tagged,
};
