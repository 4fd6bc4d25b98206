// The controllers of one file or executable.
"use strict";
const { releaseBody, runBody } = require("./bodies.js");
const { handOver, nextStep, releaseChain, runInverse, stopStep } = require("./chains.js");
const { decodeConfig } = require("./config.js");
const { Context } = require("./context.js");
const { findFactory } = require("./controller-file.js");
const { packResult } = require("./outgoing-streams.js");
const { unpack } = require("./requests.js");
const { makeResourceContext } = require("./resource-context.js");
const { Stream } = require("./stream.js");
const { Table } = require("./table.js");

/** @import { ModelController, ResourceContext, ToolProviderController } from "../types/controller.js" */
/** @import { AsyncHandler, Handler, Params, Service } from "../types/host.js" */

const METHODS = /** @type {const} */ (["init", "run", "invoke", "provide", "snapshot"]);
// In a controller of another kind these names may be anything, so no getter is run.
const METHODS_FOR_AGENTS = ["stream", "listTools", "callTool"];

/** @typedef {Required<ModelController & ToolProviderController>} WithEveryMethod */

/** @type {Table<{ controller: WithEveryMethod, ctx: ResourceContext }>} */
const resources = new Table("resource");

/**
 * @param {object} exported
 * @param {Params} params
 */
async function create(exported, params) {
  const ctx = makeResourceContext(params);
  const controller = await findFactory(exported, params.export)(decodeConfig(params.config, params.resource), ctx);
  if (typeof controller !== "object" || controller === null) throw new TypeError("create() must return an object");
  if ("teardown" in controller) {
    throw new TypeError("a controller has no teardown(): return inverses from init() or run() instead");
  }
  const { teardownPriority } = controller;
  if (teardownPriority !== undefined && !Number.isSafeInteger(teardownPriority)) {
    throw new TypeError("teardownPriority must be an integer");
  }
  resources.add({ controller: /** @type {WithEveryMethod} */ (controller), ctx }, params.resource);
  const methods = [
    ...METHODS.filter((method) => typeof controller[method] === "function"),
    ...METHODS_FOR_AGENTS.filter((method) => defines(controller, method)),
  ];
  return { methods, teardownPriority };
}

/**
 * @param {object | null} object
 * @param {string} method
 * @returns {boolean}
 */
function defines(object, method) {
  if (object === null) return false;
  const own = Object.getOwnPropertyDescriptor(object, method);
  return own ? typeof own.value === "function" : defines(Object.getPrototypeOf(object), method);
}

/**
 * @param {"init" | "run"} method
 * @returns {Handler}
 */
function lifecycle(method) {
  return ({ resource }, call) => {
    const { controller, ctx } = resources.get(resource);
    return handOver(method, call, () => controller[method](ctx));
  };
}

/** @type {AsyncHandler} */
async function invoke({ resource, inputs }, call) {
  return packResult(await resources.get(resource).controller.invoke(unpack(inputs ?? {}), Context.of(call)), call);
}

/** @type {AsyncHandler} */
async function provide({ resource }, call) {
  return packResult(await resources.get(resource).controller.provide(), call);
}

/** @type {AsyncHandler} */
async function snapshot({ resource }, call) {
  return packResult((await resources.get(resource).controller.snapshot()) ?? {}, call);
}

/** @type {AsyncHandler} */
async function stream({ resource, inputs }, call) {
  const parts = await resources.get(resource).controller.stream(unpack(inputs), Context.of(call));
  return packResult(new Stream(parts), call);
}

/** @type {AsyncHandler} */
async function listTools({ resource }, call) {
  return packResult(await resources.get(resource).controller.listTools(), call);
}

/** @type {AsyncHandler} */
async function callTool({ resource, inputs }, call) {
  const asked = /** @type {{ name: string, arguments: Record<string, unknown> }} */ (unpack(inputs));
  const { controller } = resources.get(resource);
  return packResult(await controller.callTool(asked.name, asked.arguments, Context.of(call)), call);
}

/**
 * @param {Handler} handler
 * @returns {Handler}
 */
function ambient(handler) {
  return (params, call) => call.enter(() => handler(params, call));
}

/**
 * @param {object} exported
 * @returns {Service}
 */
function controllerService(exported) {
  return {
    calls: {
      "controller.create": ambient((params) => create(exported, params)),
      "controller.init": ambient(lifecycle("init")),
      "controller.run": ambient(lifecycle("run")),
      "controller.invoke": ambient(invoke),
      "controller.provide": ambient(provide),
      "controller.snapshot": ambient(snapshot),
      "controller.stream": ambient(stream),
      "controller.listTools": ambient(listTools),
      "controller.callTool": ambient(callTool),
      "chain.next": ambient(nextStep),
      "chain.stop": ambient(stopStep),
      "inverse.run": ambient(runInverse),
      "body.run": runBody,
    },
    release({ resource, chain, body }) {
      resources.delete(resource);
      releaseChain(chain);
      releaseBody(body);
    },
  };
}

module.exports = { controllerService };
