// The `ctx` of a controller.
"use strict";
const { frozen } = require("../frozen.js");
const { summarize } = require("../summarize.js");
const { runDetached, withZone } = require("./bodies.js");
const { Call } = require("./call.js");
const { Chain } = require("./chains.js");
const { Ref } = require("./config.js");
const { notify } = require("./connection.js");
const { Context } = require("./context.js");
const { InvokeError } = require("./invoke-error.js");
const { pack } = require("./outgoing-streams.js");
const { request } = require("./requests.js");
const { Stream } = require("./stream.js");

/** @import { LogLevel, Logger, ResourceContext } from "../types/controller.js" */
/** @import { Params } from "../types/host.js" */

let lastHold = 0;

/**
 * @param {Params} params of `controller.create`
 * @returns {ResourceContext}
 */
function makeResourceContext({ resource, self, directory }) {
  return {
    name: self.ref.name,
    self: frozen(self),
    directory,
    log: makeLogger(resource),
    InvokeError,
    Stream,
    get context() {
      return Context.ambient();
    },

    effect: (reason, body) => new Chain(resource).effect(reason, body),
    acquireHold: () => acquireHold(resource),
    runDetached: (work) => runDetached(resource, work),
    rootContext: (options) => Context.root(options?.signal),

    withZone: async (slot, body, context) => await withZone(resource, text("a slot", slot), body, context),
    async requireZone(field = "", context) {
      return frozen(await request("zone.require", { resource, field: text("a field", field) }, context));
    },
    async findZone(field = "", context) {
      return frozen(await request("zone.find", { resource, field: text("a field", field) }, context)) ?? undefined;
    },
    async zonesFor(target, context) {
      const address = target instanceof Ref ? Ref.addressOf(target) : { resource, handle: idOfHandle(target) };
      return frozen(await request("zone.for", address, context));
    },
    zoneAttributes: async (context) => frozen(await request("zone.attributes", { resource }, context)),

    async setStatus(status) {
      await request("status.set", { resource, status: pack(status, "the status") });
    },
    emit(event, payload) {
      notify("emit", { resource, event: text("an event", event), payload: pack(payload, "the payload") });
    },
  };
}

/**
 * @param {number} resource
 * @returns {Logger}
 */
function makeLogger(resource) {
  /** @type {(level: LogLevel) => Logger[LogLevel]} */
  const at = (level) => (message, attributes) => {
    notify("log", {
      resource,
      within: Call.current()?.within,
      level,
      message: typeof message === "string" ? message.toWellFormed() : summarize(message).message,
      attributes: pack(attributes, "the object of attributes"),
    });
  };
  return { trace: at("trace"), debug: at("debug"), info: at("info"), warn: at("warn"), error: at("error") };
}

/** @param {number} resource */
function acquireHold(resource) {
  const hold = ++lastHold;
  let isHeld = true;
  notify("hold.acquire", { resource, hold });
  return () => {
    if (isHeld) notify("hold.release", { resource, hold });
    isHeld = false;
  };
}

/** @param {any} handle */
function idOfHandle(handle) {
  if (typeof handle?.id !== "string") throw new TypeError("zonesFor takes a ref from the config, or a handle");
  return handle.id.toWellFormed();
}

/**
 * Ebb ends the connection if it is sent a line that it cannot read.
 * @param {string} what
 * @param {unknown} name
 */
function text(what, name) {
  if (typeof name !== "string") throw new TypeError(`the name of ${what} must be text`);
  return name.toWellFormed();
}

module.exports = { makeResourceContext };
