"use strict";
const { Call } = require("./call.js");
const { notify } = require("./connection.js");
const { doubted } = require("./exceptions.js");
const { InvokeError } = require("./invoke-error.js");

/** @import { InvokeContext } from "../types/controller.js" */

/**
 * What the user's code sees of a call, or of code that no call has reached.
 * @implements {InvokeContext}
 */
class Context {
  #call;
  /** @type {AbortSignal | undefined} */
  #signal;
  #isRoot = false;

  /** @param {Call | undefined} call */
  constructor(call) {
    this.#call = call;
  }

  /**
   * One that inherits nothing on purpose, which Ebb tells from one that was lost on the way.
   * @param {AbortSignal} [signal] cancels it
   */
  static root(signal) {
    const context = new Context(undefined);
    context.#signal = signal;
    context.#isRoot = true;
    return context;
  }

  /** @param {Call | undefined} call */
  static of(call) {
    return call ? (call.context ??= new Context(call)) : new Context(undefined);
  }

  /** A queue keeps the call that began it, which is no context once it is over. A cancelled one keeps its signal. */
  static ambient() {
    const call = Call.current();
    return Context.of(call?.within !== undefined || call?.cancellation ? call : undefined);
  }

  /**
   * What a request needs of the context that it was given, or else of the ambient one.
   * @param {unknown} context
   * @returns {{ call: Call | undefined, signal?: AbortSignal, isRoot?: boolean }}
   */
  static resolve(context) {
    if (context === undefined || context === null) return { call: Call.current() };
    if (context instanceof Context) return { call: context.#call, signal: context.#signal, isRoot: context.#isRoot };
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
      if (!this.#call && !this.#isRoot) {
        const message = "markApplied() is outside any call: pass on the context that invoke was given";
        throw doubted(new InvokeError("ERR_CONTEXT_MISSING", message));
      }
      const within = this.#call?.within;
      if (within !== undefined) notify("applied", { within });
    };
  }
}

module.exports = { Context };
