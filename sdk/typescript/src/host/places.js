// Where in the user's own code an exception came from.
"use strict";
const path = require("node:path");
const { fileURLToPath } = require("node:url");

/** @import { Place } from "../types/host.js" */
/** @typedef {{ file: string, line: number, column?: number, script?: number }} Frame */

const FRAME = /^ {4}at (?:async )?(?:[^/]*? \()?((?:file:\/\/)?\/.*):(\d+):(\d+)\)?$/;
/** Node.js puts this before a syntax error: its place, its line, and marks under the fault. */
const EXCERPT = /^((?:file:\/\/)?\/.*):(\d+)\n.*\n(?:([ \t]*)\^)?/;
const SCRIPT_FILE = /\/\[script (\d+)\]$/;
const SDK_FOLDER = path.dirname(__dirname) + path.sep;
const MAX_CAUSES = 8;

/** A script's `code` starts on the line after its wrapper's first. */
const LINES_BEFORE_SCRIPT = 1;

/** @type {WeakMap<object, Place>} */
const givenPlaces = new WeakMap();

/**
 * Gives `error`, an error of the host's about that line of the call's script.
 * @param {Error} error
 * @param {number} line
 */
function atLine(error, line) {
  givenPlaces.set(error, { line });
  return error;
}

/**
 * The name that a script has in stack traces. No such file exists.
 * @param {string} directory
 * @param {number} resource
 */
function scriptFile(directory, resource) {
  return path.resolve(directory, `[script ${resource}]`);
}

/**
 * @param {unknown} error
 * @param {number | undefined} script the resource number of the call's script
 * @returns {Place | undefined}
 */
function placeOf(error, script) {
  const given = givenPlaces.get(Object(error));
  if (given) return given;
  const frame = findFrame(error, (candidate) => candidate.script === undefined || candidate.script === script);
  return frame && { file: frame.script === undefined ? frame.file : undefined, line: frame.line, column: frame.column };
}

/**
 * The innermost frame of the user's own code, in `error` or else in its causes.
 * @param {unknown} error
 * @param {(frame: Frame) => boolean} [isWanted]
 */
function findFrame(error, isWanted = () => true) {
  for (let link = Object(error), causes = 0; causes <= MAX_CAUSES; link = Object(link.cause), causes++) {
    if (typeof link.stack !== "string") continue;
    const frame = framesOf(link.stack, String(link.message)).find((found) => isOwn(found) && isWanted(found));
    if (frame) return frame;
  }
  return undefined;
}

/**
 * @param {string} stack
 * @param {string} message which may quote another stack
 */
function framesOf(stack, message) {
  const frames = [];
  const [, file, line, indent] = EXCERPT.exec(stack) ?? [];
  if (file) frames.push(toFrame(file, Number(line), indent === undefined ? undefined : indent.length + 1));
  for (const text of stack.replace(`: ${message}\n`, "\n").split("\n")) {
    const [, file, line, column] = FRAME.exec(text) ?? [];
    if (file) frames.push(toFrame(file, Number(line), Number(column)));
  }
  return frames;
}

/**
 * @param {string} location
 * @param {number} line
 * @param {number | undefined} column
 * @returns {Frame}
 */
function toFrame(location, line, column) {
  const file = location.startsWith("file:") ? fileURLToPath(location) : location;
  const script = SCRIPT_FILE.exec(file)?.[1];
  if (script === undefined) return { file, line, column };
  return { file, line: line - LINES_BEFORE_SCRIPT, column, script: Number(script) };
}

/** @param {Frame} frame */
function isOwn({ file, script }) {
  return script !== undefined || !(file.includes("/node_modules/") || file.startsWith(SDK_FOLDER));
}

module.exports = { LINES_BEFORE_SCRIPT, atLine, findFrame, placeOf, scriptFile };
