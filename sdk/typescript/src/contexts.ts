// The arguments of an effect's functions.
import type { Callback } from "./callback.js";
import { decode } from "./decode.js";
import { frozen } from "./frozen.js";
import type { Definition } from "./definitions.js";
import { isStillEncodedAs, Local } from "./encode.js";
import type { CallbackParams } from "./protocol.js";
import type { EffectCaptureContext, EffectExecutionContext, EffectRecoveryContext } from "./types/definitions.js";
import type { ConflictPolicy } from "./types/options.js";
import type { EffectReceiptRef, EffectResources, EffectScopeRef } from "./types/records.js";

/**
 * Its `signal` is made only if it is read, and is its own property, so that a spread copies it. All contexts share
 * one getter: a getter in an object literal would keep each call's objects alive until a full garbage collection.
 */
class Context {
  static readonly #signalProperty = {
    enumerable: true,
    get(this: Context): AbortSignal {
      return this.#source.signal;
    },
  };

  declare readonly signal: AbortSignal;
  readonly #source: { readonly signal: AbortSignal };

  constructor(source: { readonly signal: AbortSignal }) {
    this.#source = source;
    Object.defineProperty(this, "signal", Context.#signalProperty);
  }
}

export class CaptureContext extends Context implements EffectCaptureContext<unknown> {
  readonly input: unknown;
  readonly receipt: EffectReceiptRef;

  constructor(callback: Callback, params: CallbackParams) {
    super(callback);
    this.input = inputOf(callback, params);
    this.receipt = Object.freeze(params.receipt);
  }
}

export class ExecutionContext extends Context implements EffectExecutionContext {
  readonly idempotencyKey: string;
  readonly attempt: number;
  readonly receiptId: string;
  readonly scope: EffectScopeRef;

  constructor(callback: Callback, params: CallbackParams) {
    super(callback);
    this.idempotencyKey = params.idempotencyKey;
    this.attempt = params.attempt;
    this.receiptId = params.receipt.id;
    this.scope = Object.freeze(params.scope);
  }
}

export class RecoveryContext extends Context implements EffectRecoveryContext<unknown, unknown> {
  readonly input: unknown;
  readonly output: unknown;
  readonly receipt: EffectReceiptRef;
  readonly idempotencyKey: string;
  readonly attempt: number;
  readonly conflict: ConflictPolicy;
  declare readonly resource?: EffectResources;
  declare readonly captured?: unknown;

  constructor(callback: Callback, params: CallbackParams, definition: Definition) {
    const signal = callback.request?.signal;
    super(signal ? { signal } : callback);
    const { locals } = callback.child;
    this.input = decode(params.input, locals);
    this.output = decode(params.output, locals);
    this.receipt = Object.freeze(params.receipt);
    this.idempotencyKey = params.idempotencyKey;
    this.attempt = params.attempt;
    this.conflict = params.conflict;
    if (params.resource) this.resource = frozen(params.resource);
    if (definition.capture) this.captured = decode(params.captured, locals);
  }
}

/** The caller's own input; or what was stored, for a repeat and if the caller has changed its own since the call. */
export function inputOf({ child, request }: Callback, params: CallbackParams): unknown {
  if ("input" in params || !request) return decode(params.input, child.locals);
  const stored = request.params.input;
  return stored instanceof Local || isStillEncodedAs(request.input, stored)
    ? request.input
    : decode(stored, child.locals);
}
