"use strict";
const { AsyncLocalStorage } = require("node:async_hooks");
const { InvokeError } = require("./invoke-error.js");

/** @import { Params } from "../types/host.js" */
/** @import { Context } from "./context.js" */
/** @import { Loan } from "./loan.js" */

const CANCELLED = "ERR_INVOKE_CANCELLED";

/** @type {AsyncLocalStorage<Call>} */
const ambient = new AsyncLocalStorage();

/** One call of Ebb. */
class Call {
  /**
   * The resource number of the script whose code it runs.
   * @type {number | undefined}
   */
  script;
  /**
   * The streams that that script was given, which this call keeps open.
   * @type {Loan | undefined}
   */
  loan;
  /** @type {Context | undefined} */
  context;
  /** @type {InvokeError | undefined} */
  cancellation;
  /**
   * The request within it that threw each exception.
   * @type {WeakMap<object, number> | undefined}
   */
  failedRequests;
  /** @type {(() => void) | undefined} */
  onCancel;
  /** @type {AbortController | undefined} */
  #controller;
  #isBound;
  #hasEnded = false;
  #openStreams = 0;

  /**
   * @param {number} id
   * @param {Params} params
   */
  constructor(id, params) {
    this.id = id;
    this.insideChange = params.change === true;
    this.#isBound = params.bound === true;
  }

  /** The call whose code is running, however indirectly. */
  static current() {
    return ambient.getStore();
  }

  /**
   * Makes it the current call of `code`. The first use slows every promise in the process a little.
   * @template Result
   * @param {() => Result} code
   */
  enter(code) {
    return ambient.run(this, code);
  }

  /** What a request that its code makes has as `within`. */
  get within() {
    return this.#hasEnded && !this.#isBound ? undefined : this.id;
  }

  /** Made on first use, since it costs more than all the rest of a call. */
  get signal() {
    this.#controller ??= new AbortController();
    if (this.cancellation) this.#controller.abort(this.cancellation);
    return this.#controller.signal;
  }

  /** @param {string | null | undefined} reason */
  cancel(reason) {
    this.cancellation ??= new InvokeError(CANCELLED, reason || "the call was cancelled");
    this.#controller?.abort(this.cancellation);
    this.onCancel?.();
  }

  addStream() {
    this.#openStreams++;
  }

  /** Only its signal can wake a generator that it returned, and that waits although nobody reads any more. */
  removeStream() {
    if (--this.#openStreams === 0 && this.#hasEnded) this.cancel("the streams that the call returned have ended");
  }

  end() {
    if (this.#hasEnded) return;
    this.#hasEnded = true;
    this.failedRequests = undefined;
    this.loan?.letGo();
  }
}

module.exports = { CANCELLED, Call };
