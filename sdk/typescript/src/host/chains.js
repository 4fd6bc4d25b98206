// Lifecycle effects. The bodies and inverses are here, and Ebb decides when each runs.
"use strict";
const { types } = require("node:util");
const { Call } = require("./call.js");
const { request } = require("./requests.js");
const { Table } = require("./table.js");

/** @import { AsyncHandler, Handler } from "../types/host.js" */
/** @import { Inverse } from "../types/controller.js" */
/** @typedef {{ reason: string, body: (previous: any) => unknown }} Step */

/** @type {Table<Execution>} */
const executions = new Table("chain");

/** @type {Table<Inverse>} */
const inverses = new Table("inverse");

/**
 * The chains that each running `init` or `run` has made.
 * @type {Map<Call | undefined, Chain[]>}
 */
const madeBy = new Map();

class Chain {
  #resource;
  #steps;
  #isUsed = false;

  /**
   * @param {number} resource
   * @param {readonly Step[]} [steps]
   */
  constructor(resource, steps = []) {
    this.#resource = resource;
    this.#steps = steps;
    madeBy.get(Call.current())?.push(this);
  }

  /**
   * The last reason of the first chain that was neither begun nor extended.
   * @param {readonly Chain[]} chains
   */
  static findForgotten(chains) {
    const forgotten = chains.find((chain) => !chain.#isUsed);
    return forgotten && forgotten.#steps.at(-1)?.reason;
  }

  /**
   * Gives the chain as the protocol has it.
   * @param {Chain} chain
   */
  static begin(chain) {
    const steps = chain.#steps;
    chain.#isUsed = true;
    return { chain: executions.add(new Execution(steps)), reasons: steps.map(({ reason }) => reason) };
  }

  /**
   * @param {string} reason
   * @param {Step["body"]} body
   */
  effect(reason, body) {
    if (typeof reason !== "string" || typeof body !== "function") {
      throw new TypeError("an effect takes a reason, which is text, and then a function");
    }
    this.#isUsed = true;
    return new Chain(this.#resource, [...this.#steps, { reason: reason.toWellFormed(), body }]);
  }

  /** @returns {Promise<{ result: any, dispose: () => Promise<void> }>} */
  async perform() {
    const resource = this.#resource;
    const begun = Chain.begin(this);
    const execution = executions.get(begun.chain); // Ebb releases its number before it answers
    try {
      const { performed } = await request("chain.perform", { resource, ...begun });
      const dispose = async () => {
        if (performed !== null && performed !== undefined) await request("chain.dispose", { resource, performed });
      };
      return { result: execution.result, dispose };
    } finally {
      executions.delete(begun.chain);
    }
  }
}

/** One run through a chain. */
class Execution {
  /** @type {unknown} */
  result;
  /** @type {Generator | AsyncGenerator | undefined} */
  #generator;
  #reason = "";
  #stepsLeft;

  /** @param {readonly Step[]} steps */
  constructor(steps) {
    this.#stepsLeft = steps.values();
  }

  async next() {
    if (this.#generator) return this.#resume(this.#generator);
    const step = this.#stepsLeft.next().value;
    if (!step) throw new Error("the chain has no further step");
    const { reason, body } = step;
    this.#reason = reason;
    const outcome = await body(this.result);
    if (types.isGeneratorObject(outcome)) return this.#resume(outcome);
    if (!isDone(outcome)) throw this.#mistake("must return { result, inverse }, either of them, or nothing");
    this.result = outcome?.result;
    return { inverse: this.#keep(outcome?.inverse) };
  }

  async stop() {
    const last = await this.#generator?.return(undefined);
    this.#generator = undefined;
    if (last && !last.done) throw this.#mistake("yielded while it was being stopped");
  }

  /** @param {Generator | AsyncGenerator} generator */
  async #resume(generator) {
    this.#generator = generator;
    const { done, value } = await generator.next();
    if (done) {
      this.#generator = undefined;
      this.result = value;
      return {};
    }
    if (isInverse(value)) return { inverse: this.#keep(value), yielded: true };
    await this.stop();
    throw this.#mistake("must yield an inverse, which is a function");
  }

  /** @param {Inverse | null | undefined} inverse */
  #keep(inverse) {
    return inverse ? inverses.add(inverse) : undefined;
  }

  /** @param {string} fault */
  #mistake(fault) {
    return new TypeError(`the effect "${this.#reason}" ${fault}`);
  }
}

/**
 * @param {unknown} value
 * @returns {value is Inverse | null | undefined}
 */
function isInverse(value) {
  return value === undefined || value === null || typeof value === "function";
}

/**
 * Strict, so that an inverse which is returned bare or misspelt is never dropped unseen.
 * @param {any} outcome
 * @returns {outcome is { result?: unknown, inverse?: Inverse | null } | null | undefined}
 */
function isDone(outcome) {
  if (outcome === undefined || outcome === null) return true;
  if (![Object.prototype, null].includes(Object.getPrototypeOf(outcome))) return false;
  return Object.keys(outcome).every((key) => key === "result" || key === "inverse") && isInverse(outcome.inverse);
}

/**
 * The answer to `controller.init` or `controller.run`, which `describe` calls.
 * @param {string} method
 * @param {Call} call
 * @param {() => unknown} describe
 */
async function handOver(method, call, describe) {
  /** @type {Chain[]} */
  const made = [];
  madeBy.set(call, made);
  try {
    const returned = (await describe()) ?? null;
    if (returned !== null && !(returned instanceof Chain)) {
      throw new TypeError(`${method}() must return a chain from ctx.effect, or nothing`);
    }
    const reason = Chain.findForgotten(made.filter((chain) => chain !== returned));
    if (reason !== undefined) {
      throw new TypeError(`the effect "${reason}" would never run: ${method}() must return its chain, or perform it`);
    }
    return returned && Chain.begin(returned);
  } finally {
    madeBy.delete(call);
  }
}

/** @type {Handler} */
const nextStep = ({ chain }) => executions.get(chain).next();

/** @type {Handler} */
const stopStep = ({ chain }) => executions.get(chain).stop();

/** @type {AsyncHandler} */
async function runInverse({ inverse }) {
  await inverses.take(inverse)();
  return null;
}

/** @param {number} chain */
function releaseChain(chain) {
  executions.delete(chain);
}

module.exports = { Chain, handOver, nextStep, releaseChain, runInverse, stopStep };
