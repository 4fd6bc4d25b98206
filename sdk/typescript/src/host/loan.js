"use strict";

/** @import { IncomingStream } from "./incoming-stream.js" */

/** The streams that one call of a script was given. It has them until it, and each stream that it made, has ended. */
class Loan {
  /** @type {IncomingStream[]} */
  #streams = [];
  #holders = 1;

  get isEmpty() {
    return this.#streams.length === 0;
  }

  /** @param {IncomingStream} stream */
  add(stream) {
    if (this.#holders > 0) this.#streams.push(stream);
    else stream.revoke();
  }

  /** Each needs a `letGo`, as does the constructor. */
  share() {
    this.#holders++;
    return this;
  }

  letGo() {
    if (--this.#holders > 0) return;
    for (const stream of this.#streams) stream.revoke();
  }
}

module.exports = { Loan };
