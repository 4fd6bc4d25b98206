// JavaScript.Script.
"use strict";
const { compileScript } = require("./compile-script.js");
const { Context } = require("./context.js");
const { Loan } = require("./loan.js");
const { packResult } = require("./outgoing-streams.js");
const { unpack } = require("./requests.js");
const { Table } = require("./table.js");

/** @import { Handler, Service } from "../types/host.js" */

/** @type {Table<ReturnType<typeof compileScript>>} */
const scripts = new Table("script");

/** @type {Handler} */
function create({ resource, directory, config }, call) {
  call.script = resource;
  scripts.add(compileScript(unpack(config).code, directory, resource), resource);
  return { methods: ["invoke"] };
}

/**
 * Reading a stream is a script's only request, so one that has none needs no ambient call.
 * @type {Handler}
 */
function invoke({ resource, inputs }, call) {
  const script = scripts.get(resource);
  call.script = resource;
  call.loan = new Loan();
  const input = unpack(inputs ?? {}, call.loan);
  const context = Context.of(call);
  const result = call.loan.isEmpty ? script(input, context) : call.enter(() => script(input, context));
  if (typeof result?.then !== "function") return packResult(result, call);
  return Promise.resolve(result).then((settled) => packResult(settled, call));
}

/** @type {Service} */
const scriptService = {
  calls: { "controller.create": create, "controller.invoke": invoke },
  release: ({ resource }) => scripts.delete(resource),
};

module.exports = { scriptService };
