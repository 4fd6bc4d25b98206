// The arguments of an effect's functions. Each `signal` is a getter, so that it is made only if it is read.
import type { Callback } from "./callback.js";
import { decode, frozen } from "./decode.js";
import type { Definition } from "./definitions.js";
import type { CallbackParams } from "./protocol.js";
import type { EffectCaptureContext, EffectExecutionContext, EffectRecoveryContext } from "./types/definitions.js";

export function captureArguments(callback: Callback, params: CallbackParams): [EffectCaptureContext<unknown>] {
  const context = {
    input: callback.request?.input,
    receipt: Object.freeze(params.receipt),
    get signal() {
      return callback.signal;
    },
  };
  return [context];
}

/** A first send gets the caller's own input, and a repeat gets what was stored. */
export function executionArguments(callback: Callback, params: CallbackParams): [unknown, EffectExecutionContext] {
  const input = "input" in params ? decode(params.input, callback.child.locals) : callback.request?.input;
  const context = {
    idempotencyKey: params.idempotencyKey,
    attempt: params.attempt,
    receiptId: params.receipt.id,
    scope: Object.freeze(params.scope),
    get signal() {
      return callback.signal;
    },
  };
  return [input, context];
}

export function recoveryArguments(
  callback: Callback,
  params: CallbackParams,
  definition: Definition,
): [EffectRecoveryContext<unknown, unknown>] {
  const { locals } = callback.child;
  const callersSignal = callback.request?.signal;
  const context = {
    input: decode(params.input, locals),
    output: decode(params.output, locals),
    receipt: Object.freeze(params.receipt),
    idempotencyKey: params.idempotencyKey,
    attempt: params.attempt,
    conflict: params.conflict,
    get signal() {
      return callersSignal ?? callback.signal;
    },
  };
  if (params.resource) Object.assign(context, { resource: frozen(params.resource) });
  if (definition.capture) Object.assign(context, { captured: decode(params.captured, locals) });
  return [context];
}
