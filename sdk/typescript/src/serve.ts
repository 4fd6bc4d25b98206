// Answers the child's callbacks, by calling the program's functions.
import { checkOptions, plain, withoutWaiting } from "./arguments.js";
import type { Callback } from "./callback.js";
import { CaptureContext, ExecutionContext, inputOf, RecoveryContext } from "./contexts.js";
import { definitions, type Definition, type Phase } from "./definitions.js";
import { encode, encodeOrKeep } from "./encode.js";
import { CruxEffectError, EffectOutcomeUnknownError, invalid } from "./errors.js";
import { checkAlive, hasPassed, renew } from "./lease.js";
import { METHOD_NOT_FOUND, type CallbackParams, type Verdict } from "./protocol.js";
import { summarize } from "./summarize.js";
import { judge } from "./verdicts.js";

/** Answers the callback, also if the program's code throws. */
type Service = (callback: Callback, params: CallbackParams) => Promise<void> | void;

const SERVICES = new Map<string, Service>([
  ["scope.body", runBody],
  ["effect.resource", nameResource],
  ["effect.capture", capture],
  ["effect.execute", send],
  ["effect.recover", send],
  ["effect.verify", verify],
  ["ping", pong],
]);

export function serve(callback: Callback, params: CallbackParams): void {
  const service = SERVICES.get(callback.method);
  if (service) callback.enter(() => void service(callback, params));
  else callback.answer({ error: { code: METHOD_NOT_FOUND, message: `the SDK has no method ${callback.method}` } });
}

function pong(callback: Callback): void {
  callback.succeed(null);
}

function present<T>(value: T | undefined, what: string): T {
  if (value === undefined) throw invalid(`ebb asked for ${what} that this program does not have`);
  return value;
}

function definitionOf(params: CallbackParams): Definition {
  return present(definitions[params.effect], "an effect");
}

function stored(callback: Callback, value: unknown, definition: Definition, part: string): unknown {
  return callback.child.keep(encodeOrKeep(value, definition, part));
}

/** Fails the callback, and tells its request, which may have to end without the child. */
function failWithOutcome(callback: Callback, error: unknown, verdict: Verdict): void {
  if (callback.request) callback.request.failure = { error, verdict };
  callback.fail(error, verdict);
}

async function runBody(callback: Callback, { scope }: CallbackParams): Promise<void> {
  try {
    const request = present(callback.request, "a body");
    request.hasBegun = true;
    request.output = await present(request.body, "a body")(Object.freeze(scope), callback);
    const { key, kind } = request.params;
    const isResultKept = typeof key === "string" && kind !== "passive";
    callback.succeed(isResultKept ? encodeResult(request.output) : null);
  } catch (error) {
    failWithOutcome(callback, error, {});
  }
}

function encodeResult(result: unknown): unknown {
  return encode(result, (obstacle) => {
    const message = `the result of a boundary with a key holds ${obstacle}, so it cannot be stored for a repeat`;
    throw new CruxEffectError("EFFECT_RECOVERY_NOT_DURABLE", message);
  });
}

function nameResource(callback: Callback, params: CallbackParams): void {
  try {
    const resource = present(definitionOf(params).resource, "a resource")(inputOf(callback, params));
    callback.succeed(plain("resource", withoutWaiting("resource", resource) ?? null));
  } catch (error) {
    callback.fail(error);
  }
}

async function capture(callback: Callback, params: CallbackParams): Promise<void> {
  try {
    const definition = definitionOf(params);
    const captured = await present(definition.capture, "a capture")(new CaptureContext(callback, params));
    callback.succeed(stored(callback, captured, definition, "capture"));
  } catch (error) {
    callback.fail(error);
  }
}

/** One phase of an effect, with the arguments that its function and its `verify` take. */
interface Call {
  readonly definition: Definition;
  readonly phase: Phase;
  readonly args: unknown[];
}

function prepare(callback: Callback, params: CallbackParams, isUndo: boolean): Call {
  const definition = definitionOf(params);
  const phase = isUndo ? present(definition.recover, "an undo") : definition.execute;
  const args = isUndo
    ? [new RecoveryContext(callback, params, definition)]
    : [inputOf(callback, params), new ExecutionContext(callback, params)];
  return { definition, phase, args };
}

/** Calls an executor or an undo. */
async function send(callback: Callback, params: CallbackParams): Promise<void> {
  const isUndo = callback.method === "effect.recover";
  const caller = callback.request?.method === "effect.run" ? callback.request : undefined;
  if (caller) caller.receipt = params.receipt;
  let call;
  try {
    call = prepare(callback, params, isUndo);
    for (let { lease } = params; hasPassed(lease);) lease = await renew(callback);
    checkAlive(callback);
  } catch (error) {
    callback.fail(error);
    return;
  }
  const { definition, phase, args } = call;
  const { run } = phase;
  let output;
  try {
    output = await run(...args);
  } catch (error) {
    const verdict = judge(error, definition.unknown, phase.refused);
    if (caller) failWithOutcome(callback, error, verdict);
    else callback.fail(error, verdict);
    return;
  }
  if (caller) caller.output = output;
  if (isUndo) callback.succeed(null);
  else answerWithOutput(callback, definition, output);
}

function answerWithOutput(callback: Callback, definition: Definition, output: unknown): void {
  try {
    callback.succeed(stored(callback, output, definition, "output"));
  } catch (cause) {
    const message = `${definition.label} returned, but its output cannot be stored: ${summarize(cause).message}`;
    failWithOutcome(callback, new EffectOutcomeUnknownError(message, undefined, { cause }), { unknown: true });
  }
}

async function verify(callback: Callback, params: CallbackParams): Promise<void> {
  try {
    const { definition, phase, args } = prepare(callback, params, params.phase === "recover");
    const found = await present(phase.verify, "a verify")(...args);
    checkOptions(`the result of the verify of ${definition.label}`, found, ["outcome", "output"]);
    const { outcome, output } = found as { outcome: unknown; output?: unknown };
    const hasOutput = outcome === "succeeded" && params.phase === "execute";
    if (hasOutput && callback.request?.method === "effect.run") callback.request.output = output;
    callback.succeed({
      outcome: plain("outcome", outcome),
      output: hasOutput ? stored(callback, output, definition, "output") : undefined,
    });
  } catch (error) {
    callback.fail(error);
  }
}
