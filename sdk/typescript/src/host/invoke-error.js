"use strict";

/** An error whose `code` and `data` a manifest can read and catch. */
class InvokeError extends Error {
  /**
   * @param {string} code
   * @param {string} message
   * @param {unknown} [data]
   * @param {{ cause?: unknown }} [options]
   */
  constructor(code, message, data, options) {
    super(message ?? code, options);
    this.name = "InvokeError";
    /** @readonly */
    this.code = code;
    /** @readonly */
    this.data = data;
  }

  /**
   * The host, this package and a bundle each have a copy of the class, so `instanceof` goes by its name.
   * @override
   * @param {unknown} value
   * @returns {boolean}
   */
  static [Symbol.hasInstance](value) {
    if (this !== InvokeError) return Function.prototype[Symbol.hasInstance].call(this, value);
    if (typeof value !== "object" || value === null || typeof Reflect.get(value, "code") !== "string") return false;
    for (let link = value; link !== null; link = Object.getPrototypeOf(link)) {
      if (link.constructor?.name === "InvokeError") return true;
    }
    return "name" in value && value.name === "InvokeError";
  }
}

module.exports = { InvokeError };
