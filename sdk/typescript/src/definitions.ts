// The effects that this program has defined.
import { types } from "node:util";
import { checkFunction, checkOptions, plainParams } from "./arguments.js";
import { CruxEffectError, invalid } from "./errors.js";
import type { Params } from "./protocol.js";
import type { EffectOptions, Safeguards } from "./types/definitions.js";
import type { ErrorTest } from "./verdicts.js";

const SAFEGUARDS = ["idempotent", "idempotentFor", "verify", "refused"];
const EFFECT_OPTIONS = ["version", "resource", "recover", "unknown", ...SAFEGUARDS];
const RECOVER_OPTIONS = ["execute", "capture", "onConflict", ...SAFEGUARDS];

export type Handler = (...args: unknown[]) => unknown;

/** The execution of an effect, or its undo. */
export interface Phase {
  readonly run: Handler;
  readonly verify: Handler | undefined;
  readonly refused: ErrorTest | undefined;
  readonly declaration: Params;
}

export interface Definition {
  /** Its place in `definitions`, by which the child names it. */
  readonly number: number;
  readonly version: number;
  /** How messages name it. */
  readonly label: string;
  readonly execute: Phase;
  readonly recover: Phase | undefined;
  readonly resource: Handler | undefined;
  readonly capture: Handler | undefined;
  readonly unknown: ErrorTest | undefined;
  /** The parameters of its `effect.define`. */
  readonly declaration: Params;
}

interface RecoverFields extends Safeguards<Handler> {
  readonly execute?: Handler;
  readonly capture?: Handler;
  readonly onConflict?: string;
  readonly unneeded?: string;
}

export type DefinitionOptions = Omit<EffectOptions<unknown>, "verify"> &
  Safeguards<Handler> & { readonly recover?: Handler | RecoverFields };

export const definitions: Definition[] = [];
const identities = new Set<string>();

export function define(id: string, execute: Handler, options: DefinitionOptions): Definition {
  if (typeof id !== "string" || id === "") throw invalid("an effect's id must be text that is not empty");
  const label = `effect "${id}"`;
  checkOptions(label, options, EFFECT_OPTIONS);
  const { version = 1 } = options;
  if (!Number.isSafeInteger(version)) throw invalid(`the version of ${label} must be a whole number`);
  const undo = readRecover(`the recover of ${label}`, options.recover);
  const parts = {
    execute: readPhase(label, execute, options),
    recover: undo && !("unneeded" in undo) ? readPhase(`the recover of ${label}`, undo.execute, undo) : undefined,
    resource: optionalPlainFunction(`the resource of ${label}`, options.resource),
    capture: optionalFunction(`the capture of ${label}`, undo?.capture),
    unknown: optionalPlainFunction(`the unknown of ${label}`, options.unknown),
  };
  const number = definitions.length;
  const declaration = plainParams({
    effect: number,
    id,
    version,
    resource: parts.resource && true,
    capture: parts.capture && true,
    execute: parts.execute.declaration,
    recover: parts.recover?.declaration,
    unneeded: undo?.unneeded,
    onConflict: undo?.onConflict,
  });
  claim(id, version);
  const definition = { number, version, label, ...parts, declaration };
  definitions.push(definition);
  return definition;
}

function claim(id: string, version: number): void {
  const identity = `${version} ${id}`;
  if (identities.has(identity)) {
    const message = `effect "${id}" is already defined at version ${version}: change its id or its version`;
    throw new CruxEffectError("EFFECT_DUPLICATE_ID", message);
  }
  identities.add(identity);
}

function readRecover(owner: string, recover: DefinitionOptions["recover"]): RecoverFields | undefined {
  if (recover === undefined) return undefined;
  if (typeof recover === "function") return { execute: recover };
  const isUnneeded = "unneeded" in (Object(recover) as object);
  checkOptions(owner, recover, isUnneeded ? ["unneeded"] : RECOVER_OPTIONS);
  if (isUnneeded) checkReason(`the unneeded of ${owner}`, recover.unneeded);
  return isUnneeded ? recover : withBoundMethods(recover);
}

function withBoundMethods(recover: RecoverFields): RecoverFields {
  const members = RECOVER_OPTIONS.map((name) => {
    const member = (recover as Record<string, unknown>)[name];
    return [name, typeof member === "function" ? (member as Handler).bind(recover) : member];
  });
  return Object.fromEntries(members) as RecoverFields;
}

function readPhase(owner: string, run: Handler | undefined, safeguards: Safeguards<Handler>): Phase {
  const { idempotent, idempotentFor, verify, refused } = safeguards;
  checkFunction(`the executor of ${owner}`, run);
  if (idempotent !== undefined) checkReason(`the idempotent of ${owner}`, idempotent);
  const verifier = typeof verify === "function" ? { check: verify } : verify;
  if (verifier !== undefined) {
    checkOptions(`the verify of ${owner}`, verifier, ["check", "after"]);
    checkFunction(`the verify.check of ${owner}`, verifier.check);
  }
  return {
    run: run as Handler,
    verify: verifier?.check,
    refused: optionalPlainFunction(`the refused of ${owner}`, refused),
    declaration: { idempotent, idempotentFor, verify: verifier && true, verifyAfter: verifier?.after },
  };
}

function checkReason(what: string, value: unknown): void {
  if (typeof value !== "string" || value === "") throw invalid(`${what} must be text that gives the reason`);
}

function optionalPlainFunction<T>(what: string, value: T): T {
  if (types.isAsyncFunction(value)) throw invalid(`${what} must not be async: it is never awaited`);
  return optionalFunction(what, value);
}

function optionalFunction<T>(what: string, value: T): T {
  if (value !== undefined) checkFunction(what, value);
  return value;
}
