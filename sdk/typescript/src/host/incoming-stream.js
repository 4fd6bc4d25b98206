"use strict";
const { Call } = require("./call.js");
const { Stream } = require("./stream.js");

/**
 * @typedef {object} Source
 * @property {(call: Call | undefined) => Promise<{ value: unknown } | undefined>} read gives undefined at the end
 * @property {(call: Call | undefined) => Promise<void>} close ends it for everyone, up to where it comes from
 * @property {() => void} release leaves the rest for another reader
 */

/** @type {IteratorReturnResult<undefined>} */
const END = Object.freeze({ done: true, value: undefined });

/** @type {FinalizationRegistry<() => void>} */
const collected = new FinalizationRegistry((release) => release());

/** A stream that Ebb holds. Like a generator, it is its own iterator and can be read once. */
class IncomingStream extends Stream {
  /** @type {Source | undefined} */
  #source;
  /** @type {Promise<unknown>} */
  #lastRead = Promise.resolve();
  #isRevoked = false;

  /** @param {Source} source must not refer to the stream, which would then never be collected */
  constructor(source) {
    super([]);
    this.#source = source;
    collected.register(this, source.release, this);
  }

  /** @override */
  [Symbol.asyncIterator]() {
    return this;
  }

  next() {
    const read = this.#readAfter(this.#lastRead);
    this.#lastRead = read.catch(() => undefined);
    return read;
  }

  async return() {
    await this.#finish()?.close(Call.current());
    return END;
  }

  /** Releases it behind its reader's back, who must not take that for its end. */
  revoke() {
    this.#isRevoked ||= this.#source !== undefined;
    this.#finish()?.release();
  }

  /**
   * @param {Promise<unknown>} earlierRead
   * @returns {Promise<IteratorResult<unknown, undefined>>}
   */
  async #readAfter(earlierRead) {
    await earlierRead;
    try {
      const item = await this.#source?.read(Call.current());
      if (item) return { done: false, value: item.value };
      this.#finish();
    } catch (error) {
      const source = this.#finish();
      source?.release();
      if (source) throw error;
    }
    if (this.#isRevoked) throw new Error("the script that was given this stream has ended");
    return END;
  }

  /** Gives the source, the first time. */
  #finish() {
    const source = this.#source;
    this.#source = undefined;
    collected.unregister(this);
    return source;
  }
}

module.exports = { IncomingStream };
