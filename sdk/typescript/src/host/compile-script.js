"use strict";
const Module = require("node:module");
const { compileFunction } = require("node:vm");
const { InvokeError } = require("./invoke-error.js");
const { LINES_BEFORE_SCRIPT, scriptFile } = require("./places.js");
const { Stream } = require("./stream.js");

/** @import { InvokeContext } from "../types/controller.js" */

/**
 * Gives a function that runs the top level of `code` and then its `main`, so calls share only `globalThis`.
 * @param {string} code
 * @param {string} directory where `require` and `import()` start
 * @param {number} resource
 * @returns {(input: unknown, context: InvokeContext) => any}
 */
function compileScript(code, directory, resource) {
  const filename = scriptFile(directory, resource);
  // Compiled alone first, so that the wrapper can neither hide a stray bracket nor take the blame for one.
  compileFunction(code, [], { filename, lineOffset: LINES_BEFORE_SCRIPT });
  const wrapped =
    "module.exports = (require, Stream, InvokeError) => function () {\n" +
    `${code}\n;return typeof main === "function" ? main : undefined; };`;
  const runTopLevel = evaluateAsFile(wrapped, filename)(Module.createRequire(filename), Stream, InvokeError);
  return (input, context) => {
    const main = runTopLevel();
    if (typeof main !== "function") throw new TypeError("the script's code must define a function main(input)");
    return main(input, context);
  };
}

/**
 * Gives its `module.exports`. In what node:vm compiles, `import()` needs a flag or prints a warning.
 * @param {string} source
 * @param {string} filename
 */
function evaluateAsFile(source, filename) {
  const file = /** @type {Module & { _compile(source: string, filename: string): void }} */ (new Module(filename));
  file._compile(source, filename);
  return file.exports;
}

module.exports = { compileScript };
