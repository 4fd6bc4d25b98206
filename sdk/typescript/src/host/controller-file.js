// Loads a file of controllers, and finds one in what it exports.
"use strict";
const { pathToFileURL } = require("node:url");
const { findFrame } = require("./places.js");

/** @import { Controller, ResourceContext } from "../types/controller.js" */

/**
 * @param {string} file
 * @param {(url: string) => Promise<object>} importUrl
 */
async function importFile(file, importUrl) {
  try {
    return await importUrl(pathToFileURL(file).href);
  } catch (error) {
    if (error instanceof SyntaxError && !findFrame(error)) error.stack = checkSyntax(file) + error.stack;
    throw error;
  }
}

/**
 * Node.js says where an ES module's syntax error is only when it dies of it.
 * @param {string} file
 */
function checkSyntax(file) {
  return require("node:child_process").spawnSync(process.execPath, ["--check", file], { encoding: "utf8" }).stderr;
}

/**
 * @param {any} exported
 * @param {string | null | undefined} name
 * @returns {(config: unknown, ctx: ResourceContext) => Controller | Promise<Controller>}
 */
function findFactory(exported, name) {
  // What a CommonJS file exports is the `default` of what `import()` gives.
  const named = { ...exported.default, ...exported };
  const candidates = name
    ? [Object.hasOwn(named, name) ? named[name] : undefined]
    : [exported.default, exported.default?.default, exported];
  for (const candidate of candidates) {
    if (typeof candidate?.create === "function") return (config, ctx) => candidate.create(config, ctx);
    if (typeof candidate === "function" && candidate.prototype) return (config, ctx) => new candidate(config, ctx);
  }
  if (name && candidates[0] !== undefined) {
    throw new TypeError(`the export "${name}" must be a class, or an object with create(config, ctx)`);
  }
  const wanted = name ? `no export "${name}"` : "no default export that is a controller, and no create(config, ctx)";
  throw new Error(`there is ${wanted}: the exports are ${Object.keys(named).join(", ") || "none"}`);
}

module.exports = { findFactory, importFile };
