// Checks of what a caller passes, where the child cannot make them.
import { types } from "node:util";
import { CruxEffectError, invalid } from "./errors.js";
import { MAX_DEPTH, type Params } from "./protocol.js";

/** Throws unless `options` is an object that has only `known` names. */
export function checkOptions(owner: string, options: unknown, known: readonly string[]): void {
  if (typeof options !== "object" || options === null) throw invalid(`the options of ${owner} must be an object`);
  for (const name of Object.keys(options)) {
    if (!known.includes(name)) throw invalid(`${owner} has no option "${name}": it takes ${known.join(", ")}`);
  }
}

export function checkFunction(what: string, value: unknown): void {
  if (typeof value !== "function") throw invalid(`${what} must be a function`);
}

/** For the result of a function that is never awaited. */
export function withoutWaiting(what: string, result: unknown): unknown {
  if (!types.isPromise(result)) return result;
  result.catch(() => undefined);
  throw invalid(`${what} must give its answer at once, and not a promise`);
}

/** A copy of names, refs and settings that the child can read. It ends if it is sent a line that it cannot. */
export function plainParams(params: object, depth = 1): Params {
  const copy: Params = {};
  for (const [name, value] of Object.entries(params)) copy[name.toWellFormed()] = plain(name, value, depth);
  return copy;
}

export function plain(name: string, value: unknown, depth = 0): unknown {
  if (typeof value === "string") return value.toWellFormed();
  if (value === undefined || value === null || typeof value === "boolean" || Number.isFinite(value)) return value;
  if (typeof value !== "object") throw invalid(`"${name}" must be text, a finite number or other plain JSON`);
  if (depth >= MAX_DEPTH) {
    throw new CruxEffectError("EFFECT_LIMIT_EXCEEDED", `"${name}" nests more than ${MAX_DEPTH} deep`);
  }
  return Array.isArray(value) ? value.map((item) => plain(name, item, depth + 1)) : plainParams(value, depth + 1);
}
