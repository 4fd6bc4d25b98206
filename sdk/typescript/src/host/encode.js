// JavaScript's values as Ebb's. docs/scripts.md has the table.
"use strict";
const { types } = require("node:util");
const {
  MAX_SIZE,
  SIZE_OF_A_VALUE,
  encodeBytes,
  encodeNumber,
  encodeTime,
  isOrdinaryKey,
  tagged,
} = require("../tags.js");
const { MAX_DEPTH } = require("../wire.js");
const { Duration } = require("./duration.js");

/** @typedef {(source: AsyncIterable<unknown> | Iterable<unknown>) => number} KeepStream */

const MAX_KEYS_SHOWN = 8;

/**
 * The result shares nothing with `value`. Throws a TypeError that names the part which Ebb has no value for.
 * @param {unknown} value
 * @param {string} name what that error calls the whole
 * @param {KeepStream} keepStream
 */
function encode(value, name, keepStream) {
  return new Encoder(name, keepStream).encode(value, 0);
}

/** `depth` is that of the JSON, where a tag takes levels too. */
class Encoder {
  /** @type {object[]} */
  #ancestors = [];
  /** @type {(string | number)[]} */
  #path = [];
  #size = 0;
  #name;
  #keepStream;

  /**
   * @param {string} name
   * @param {KeepStream} keepStream
   */
  constructor(name, keepStream) {
    this.#name = name;
    this.#keepStream = keepStream;
  }

  /**
   * @param {unknown} value
   * @param {number} depth
   * @returns {unknown}
   */
  encode(value, depth) {
    this.#count(SIZE_OF_A_VALUE);
    switch (typeof value) {
      case "string":
        this.#count(value.length);
        return value.toWellFormed();
      case "number":
        return value === 0 ? 0 : encodeNumber(value); // -0 is an integer here, as in JSON.stringify
      case "boolean":
        return value;
      case "undefined":
        return null;
      case "bigint":
        if (BigInt.asIntN(64, value) !== value) throw this.#refusal("an integer of more than 64 bits");
        return Number.isSafeInteger(Number(value)) ? Number(value) : tagged("int", String(value));
      case "object":
        return value === null ? null : this.#enter(value, depth + 1);
      default:
        throw this.#refusal(`a ${typeof value}`);
    }
  }

  /**
   * @param {object} value
   * @param {number} depth
   */
  #enter(value, depth) {
    if (this.#ancestors.includes(value)) throw this.#refusal("a cycle");
    if (depth > MAX_DEPTH) throw new RangeError(`${this.#name} nests more than ${MAX_DEPTH} deep`);
    this.#ancestors.push(value);
    const encoded = Array.isArray(value) ? this.#list(value, depth) : this.#object(value, depth);
    this.#ancestors.pop();
    return encoded;
  }

  /**
   * @param {any} value
   * @param {number} depth
   */
  #object(value, depth) {
    if (Symbol.asyncIterator in value) return tagged("stream", this.#keepStream(value));
    const builtIn = Object.getPrototypeOf(value) === Object.prototype ? undefined : this.#builtIn(value, depth);
    if (builtIn !== undefined) return builtIn;
    const replacement = typeof value.toJSON === "function" ? value.toJSON() : value;
    if (replacement !== value) return this.encode(replacement, depth);
    const keys = Object.keys(value);
    if (keys.length === 0 && Symbol.iterator in value) return this.#list(value, depth);
    return this.#record(value, keys, depth);
  }

  /**
   * Gives undefined for an instance of any other class.
   * @param {any} value
   * @param {number} depth
   */
  #builtIn(value, depth) {
    if (types.isUint8Array(value) || types.isDataView(value)) return this.#bytes(value);
    if (types.isAnyArrayBuffer(value)) return this.#bytes(new Uint8Array(value));
    if (types.isTypedArray(value) || types.isSet(value)) return this.#list(value, depth);
    if (types.isDate(value)) return this.#date(value);
    if (value instanceof Duration) return tagged("duration", [value.seconds, value.nanoseconds]);
    if (types.isMap(value)) return this.#map(value, depth);
    if (types.isGeneratorObject(value)) return tagged("stream", this.#keepStream(value));
    if (types.isBoxedPrimitive(value)) return this.encode(value.valueOf(), depth);
    if (types.isRegExp(value)) return this.encode(String(value), depth);
    if (types.isPromise(value)) throw this.#refusal("a promise that was not awaited");
    if (types.isNativeError(value) || value instanceof Error) return this.#error(value, depth);
    return undefined;
  }

  /**
   * @param {Record<string, unknown>} record
   * @param {string[]} keys
   * @param {number} depth
   */
  #record(record, keys, depth) {
    if (!keys.every(isOrdinaryKey)) {
      const present = Object.entries(record).filter(([, field]) => field !== undefined);
      const pairs = present.map(([key, field]) => [key.toWellFormed(), this.#member(key, field, depth + 2)]);
      return tagged("object", pairs);
    }
    /** @type {Record<string, unknown>} */
    const copy = {};
    for (const key of keys) {
      const field = record[key];
      if (field !== undefined) copy[key] = this.#member(key, field, depth);
    }
    return copy;
  }

  /**
   * @param {Iterable<unknown>} items
   * @param {number} depth
   */
  #list(items, depth) {
    /** @type {unknown[]} */
    const copy = [];
    for (const item of items) copy.push(this.#member(copy.length, item, depth));
    return copy;
  }

  /**
   * @param {string | number} key
   * @param {unknown} value
   * @param {number} depth
   */
  #member(key, value, depth) {
    if (typeof key === "string") this.#count(key.length);
    this.#path.push(key);
    const encoded = this.encode(value, depth);
    this.#path.pop();
    return encoded;
  }

  /**
   * @param {Map<unknown, unknown>} map
   * @param {number} depth
   */
  #map(map, depth) {
    const keys = [...map.keys()];
    if (!keys.every((key) => typeof key === "string")) return this.#list(map, depth);
    return this.#record(Object.fromEntries(map), keys, depth);
  }

  /**
   * Its other fields may hold secrets, such as the headers of a request.
   * @param {Error & { code?: unknown }} error
   * @param {number} depth
   */
  #error({ name, message, code }, depth) {
    return this.#record({ name, message, code }, ["name", "message", "code"], depth);
  }

  /** @param {Date} date */
  #date(date) {
    const time = Number.isNaN(date.getTime()) ? null : encodeTime(date);
    if (time === undefined) throw this.#refusal("a date outside the years 1 to 9999");
    return time;
  }

  /** @param {ArrayBufferView} view */
  #bytes(view) {
    this.#count(view.byteLength);
    return encodeBytes(view);
  }

  /** @param {number} bytes */
  #count(bytes) {
    this.#size += bytes;
    if (this.#size > MAX_SIZE) throw new RangeError(`${this.#name} is larger than 256 MiB`);
  }

  /** @param {string} obstacle */
  #refusal(obstacle) {
    const steps = this.#path.slice(0, MAX_KEYS_SHOWN).map((key) => (typeof key === "number" ? `[${key}]` : `.${key}`));
    const where = steps.length > 0 ? `has ${obstacle} at ${steps.join("")}` : `is ${obstacle}`;
    return new TypeError(`${this.#name} ${where}, which a manifest has no value for`);
  }
}

module.exports = { encode };
