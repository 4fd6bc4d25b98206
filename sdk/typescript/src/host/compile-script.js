"use strict";
const Module = require("node:module");
const { compileFunction } = require("node:vm");
const { InvokeError } = require("./invoke-error.js");
const { LINES_BEFORE_SCRIPT, atLine, scriptFile } = require("./places.js");
const { Stream } = require("./stream.js");

/** @import { InvokeContext } from "../types/controller.js" */

/** Code that lacks this cannot define one. */
const MENTION_OF_MAIN = /(?<!exports\.)\bmain\b/;

/**
 * Gives a function that runs the top level of `code` and then its `main`, so calls share only `globalThis`.
 * @param {string} code
 * @param {string} directory where `require` and `import()` start
 * @param {number} resource
 * @returns {(input: unknown, context: InvokeContext) => any}
 */
function compileScript(code, directory, resource) {
  const filename = scriptFile(directory, resource);
  checkSyntax(code, filename);
  if (!MENTION_OF_MAIN.test(code)) throw missingMain(code);
  const wrapped =
    "module.exports = (require, Stream, InvokeError, telo) => function () {\n" +
    `${code}\n;return typeof main === "function" ? main : undefined; };`;
  const withNames = evaluateAsFile(wrapped, filename);
  const runTopLevel = withNames(Module.createRequire(filename), Stream, InvokeError, { Stream });
  return (input, context) => {
    const main = runTopLevel();
    if (typeof main !== "function") throw missingMain(code);
    return main(input, context);
  };
}

/**
 * Compiles it alone, so that the wrapper can neither hide a stray bracket nor take the blame for one.
 * @param {string} code
 * @param {string} filename
 */
function checkSyntax(code, filename) {
  try {
    compileFunction(code, [], { filename, lineOffset: LINES_BEFORE_SCRIPT });
  } catch (error) {
    if (error instanceof SyntaxError) error.message += hintFor(error, code);
    throw error;
  }
}

/**
 * For the syntax of an ES module, which a script is not.
 * @param {SyntaxError} error
 * @param {string} code
 */
function hintFor({ message }, code) {
  if (message.includes("import statement")) return ": use require(), or await import() inside main";
  if (message.includes("token 'export'")) return ": a script exports nothing, and only defines function main(input)";
  try {
    compileFunction(`async () => {\n${code}\n}`);
  } catch {
    return "";
  }
  return code.includes("await") ? ": a script's top level cannot await, so move that into main" : "";
}

/** @param {string} code */
function missingMain(code) {
  const hint = /\bexports\b/.test(code) ? ": nothing reads its exports" : "";
  const index = code.split("\n").findIndex((line) => /\b(main|exports)\b/.test(line));
  const error = new TypeError(`a script must define a function main(input) at its top level${hint}`);
  return atLine(error, Math.max(index, 0) + 1);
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
