"use strict";

/** JavaScript has no type for a length of time. This one goes back to Ebb as it came. */
class Duration {
  /** @param {[number, number]} parts */
  constructor([seconds, nanoseconds]) {
    this.seconds = seconds;
    this.nanoseconds = nanoseconds;
    Object.freeze(this);
  }

  /** In milliseconds. */
  valueOf() {
    return this.seconds * 1000 + this.nanoseconds / 1e6;
  }

  toString() {
    return `${this.valueOf() / 1000}s`;
  }

  toJSON() {
    return this.toString();
  }
}

module.exports = { Duration };
