// Functions that Ebb calls back in a context of its making: inside a zone, or detached.
"use strict";
const { AsyncLocalStorage } = require("node:async_hooks");
const { frozen } = require("../frozen.js");
const { notify } = require("./connection.js");
const { Context } = require("./context.js");
const { request } = require("./requests.js");
const { Table } = require("./table.js");

/** @import { InvokeContext, ZoneEntry } from "../types/controller.js" */
/** @import { AsyncHandler } from "../types/host.js" */
/** @import { Call } from "./call.js" */

/** @type {Table<(call: Call, entry: ZoneEntry) => unknown>} */
const bodies = new Table("body");

/**
 * The body keeps the caller's own asynchronous storage, as if it were called directly.
 * @param {number} resource
 * @param {string} slot
 * @param {(context: InvokeContext, entry: ZoneEntry) => unknown} work
 * @param {InvokeContext} [context]
 * @returns {Promise<any>}
 */
async function withZone(resource, slot, work, context) {
  if (typeof work !== "function") throw new TypeError("withZone takes the name of a field, and then a function");
  const asCaller = AsyncLocalStorage.snapshot();
  let result;
  const body = bodies.add(async (call, entry) => {
    result = await asCaller(() => call.enter(() => work(Context.of(call), entry)));
  });
  try {
    await request("zone.open", { resource, slot, body }, context);
    return result;
  } finally {
    bodies.delete(body);
  }
}

/**
 * @param {number} resource
 * @param {(context: InvokeContext) => unknown} work
 */
function runDetached(resource, work) {
  if (typeof work !== "function") throw new TypeError("runDetached takes a function");
  notify("detach", { resource, body: bodies.add((call) => call.enter(() => work(Context.of(call)))) });
}

/** @type {AsyncHandler} */
async function runBody({ body, entry }, call) {
  await bodies.take(body)(call, /** @type {ZoneEntry} */ (frozen(entry)));
  return null;
}

/** @param {number} body */
function releaseBody(body) {
  bodies.delete(body);
}

module.exports = { releaseBody, runBody, runDetached, withZone };
