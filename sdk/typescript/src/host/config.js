// A resource's config, in which refs and fields lead back to Ebb.
"use strict";
const { frozen } = require("../frozen.js");
const { decode } = require("./decode.js");
const { pack } = require("./outgoing-streams.js");
const { openStream, request, unpack } = require("./requests.js");

/** @import { Field, InvokeContext, Ref as PublicRef } from "../types/controller.js" */

/** @implements {PublicRef} */
class Ref {
  #address;

  /**
   * @param {number} resource whose config has it
   * @param {{ ref: number, kind: string, name: string }} target
   */
  constructor(resource, { ref, kind, name }) {
    this.#address = { resource, ref };
    this.kind = kind;
    this.name = name;
  }

  /**
   * The parameters that name it in a request.
   * @param {Ref} ref
   */
  static addressOf(ref) {
    return ref.#address;
  }

  /**
   * @param {unknown} [inputs]
   * @param {InvokeContext} [context]
   */
  async invoke(inputs, context) {
    return unpack(await request("ref.invoke", { ...this.#address, inputs: pack(inputs ?? {}, "the input") }, context));
  }

  /** @param {InvokeContext} [context] */
  async run(context) {
    await request("ref.run", this.#address, context);
  }

  async provide() {
    return unpack(await request("ref.provide", this.#address));
  }

  async snapshot() {
    return unpack(await request("ref.snapshot", this.#address));
  }

  async handle() {
    return frozen(await request("ref.handle", this.#address));
  }
}

/**
 * @param {number} resource
 * @param {number} field
 * @returns {Field}
 */
function makeField(resource, field) {
  return async (names, context) => {
    const params = { resource, field, names: pack(names ?? {}, "the object of names") };
    return unpack(await request("field.evaluate", params, context));
  };
}

/**
 * @param {unknown} json
 * @param {number} resource
 */
function decodeConfig(json, resource) {
  return decode(json, (tag, v) => {
    if (tag === "ref") return new Ref(resource, v);
    if (tag === "field") return makeField(resource, v);
    return tag === "stream" ? openStream(v) : undefined;
  });
}

module.exports = { Ref, decodeConfig };
