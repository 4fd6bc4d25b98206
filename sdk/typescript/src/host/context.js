"use strict";
const { Call } = require("./call.js");
const { notify } = require("./connection.js");

/** @import { InvokeContext } from "../types/controller.js" */

/**
 * What the user's code sees of a call. Without one, it is a root context.
 * @implements {InvokeContext}
 */
class Context {
  #call;
  #signal;

  /**
   * @param {Call | undefined} call
   * @param {AbortSignal} [signal] cancels a root context
   */
  constructor(call, signal) {
    this.#call = call;
    this.#signal = signal;
  }

  /** @param {Call | undefined} call */
  static of(call) {
    return call ? (call.context ??= new Context(call)) : new Context(undefined);
  }

  /**
   * What a request needs of the context that it was given, or else of the ambient one.
   * @param {unknown} context
   * @returns {{ call: Call | undefined, signal?: AbortSignal }}
   */
  static resolve(context) {
    if (context === undefined || context === null) return { call: Call.current() };
    if (context instanceof Context) return { call: context.#call, signal: context.#signal };
    throw new TypeError("a context must be one that Ebb gave, or one from ctx.rootContext()");
  }

  get insideChange() {
    return this.#call?.insideChange ?? false;
  }

  get signal() {
    return this.#call?.signal ?? (this.#signal ??= new AbortController().signal);
  }

  /** A getter, so that it can be destructured like the others. */
  get markApplied() {
    return () => {
      const within = this.#call?.within;
      if (within !== undefined) notify("applied", { within });
    };
  }
}

module.exports = { Context };
