// Boundaries, and passive scopes.
import { checkFunction, checkOptions, plainParams } from "./arguments.js";
import type { Callback } from "./callback.js";
import { decode } from "./decode.js";
import { encode } from "./encode.js";
import { invalid } from "./errors.js";
import { submit } from "./ledger.js";
import { rollbackScope } from "./operations.js";
import { resultOf } from "./outcomes.js";
import type { Params, Reply } from "./protocol.js";
import { Request, type Loss } from "./request.js";
import type { Awaitable, RollbackBoundaryController, RollbackOnErrorOptions, ScopeOptions } from "./types/options.js";
import type { EffectScopeRef } from "./types/records.js";

const SCOPE_OPTIONS = ["name", "order", "key", "keyLifetime"];
const BOUNDARY_OPTIONS = ["recovery", ...SCOPE_OPTIONS, "inputs"];
const RECOVERIES: readonly unknown[] = ["required", "best-effort"];

type Body<T> = (scope: RollbackBoundaryController) => Awaitable<T>;

/** Runs `run`, and undoes its effects, last first, if it throws or its process dies. */
export async function rollbackOnError<T>(run: Body<T>, options: RollbackOnErrorOptions = {}): Promise<T> {
  checkOptions("rollbackOnError", options, BOUNDARY_OPTIONS);
  const { recovery = "required", inputs, ...common } = options;
  if (!RECOVERIES.includes(recovery)) throw invalid('the recovery of rollbackOnError is "required" or "best-effort"');
  const params = scopeParams(common);
  if (inputs !== undefined) params.inputs = encodeInputs(inputs);
  const request = scopeRequest(run, recovery, params);
  return valueOf(request, await submit(request)) as T;
}

/** Runs `run` in a passive scope, which undoes nothing unless it is asked to. */
export async function scope<T>(run: Body<T>, options: ScopeOptions = {}): Promise<T> {
  checkOptions("scope", options, SCOPE_OPTIONS);
  const request = scopeRequest(run, "passive", scopeParams(options));
  return valueOf(request, await submit(request)) as T;
}

/** A key that is given as undefined is none, so that one from an optional header needs no branch. */
function scopeParams(options: ScopeOptions): Params {
  const { key } = options;
  if (typeof key === "string" && !key.isWellFormed()) throw invalid("a key must be valid Unicode");
  return plainParams("key" in options ? { ...options, key: key ?? null } : options);
}

function encodeInputs(inputs: unknown): unknown {
  return encode(inputs, (obstacle) => {
    throw invalid(`the inputs of rollbackOnError hold ${obstacle}, so they cannot be compared`);
  });
}

function scopeRequest(run: Body<unknown>, kind: string, params: Params): Request {
  checkFunction("the body of a scope", run);
  params.kind = kind;
  const request = new Request("scope.run", params);
  request.body = (ref, body) => run(controllerOf(ref, body));
  return request;
}

/** Only the child that runs a body knows its id, and only until it ends. */
function controllerOf(ref: EffectScopeRef, body: Callback): RollbackBoundaryController {
  return {
    ref,
    rollback: (options) => rollbackScope({ scope: ref, body: body.child.isServing ? body.id : undefined }, options),
  };
}

function valueOf(request: Request, reply: Reply | Loss): unknown {
  const { sent, output } = request;
  const { repeated, result } = resultOf(request, reply) as { repeated?: boolean; result?: unknown };
  return repeated && sent ? decode(result, sent.child.locals) : output;
}
