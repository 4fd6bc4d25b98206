// What `effect` takes and gives.
import type { Awaitable, ConflictPolicy, Duration, RecoverOptions } from "./options.js";
import type { EffectReceiptRef, EffectResources, EffectScopeRef, RecoveryUnitResult } from "./records.js";

export interface EffectExecutionContext {
  /** The same for every send of this change. */
  readonly idempotencyKey: string;
  /** From 1. It rises only when every send under it has certainly failed. */
  readonly attempt: number;
  readonly receiptId: string;
  readonly scope: EffectScopeRef;
  /** Fires if this process loses the scope. */
  readonly signal: AbortSignal;
}

export interface EffectCaptureContext<TInput> {
  readonly input: TInput;
  readonly receipt: EffectReceiptRef;
  readonly signal: AbortSignal;
}

export interface EffectRecoveryContext<TInput, TOutput> {
  readonly input: TInput;
  readonly output: TOutput;
  readonly receipt: EffectReceiptRef;
  readonly resource?: EffectResources;
  /** The same for every send of this undo, and not that of the execution. */
  readonly idempotencyKey: string;
  readonly attempt: number;
  readonly conflict: ConflictPolicy;
  /** The one that `recover` or `rollback` was given. Without that, it fires if this process loses the scope. */
  readonly signal: AbortSignal;
}

export interface CapturedEffectRecoveryContext<TInput, TOutput, TCaptured> extends EffectRecoveryContext<
  TInput,
  TOutput
> {
  readonly captured: TCaptured;
}

export type EffectExecutor<TInput, TOutput> = (input: TInput, context: EffectExecutionContext) => Awaitable<TOutput>;

/** What the other side says became of a change. */
export type Verification<TOutput = unknown> =
  { readonly outcome: "succeeded"; readonly output?: TOutput } | { readonly outcome: "failed" | "unknown" };

/** How an unknown outcome of one phase is settled. `verify` takes the same arguments as that phase's function. */
export interface Safeguards<TVerify> {
  /** Why it is harmless to send it again with the same key. */
  readonly idempotent?: string | undefined;
  readonly idempotentFor?: Duration | undefined;
  /** Asks the other side what happened. `failed` counts only once `after` has passed. */
  readonly verify?: TVerify | { readonly check: TVerify; readonly after?: Duration | undefined } | undefined;
  /** True if the error proves that the change did not and will not happen. */
  readonly refused?: ((error: unknown) => boolean) | undefined;
}

export interface EffectOptions<TInput, TOutput = unknown> extends Safeguards<
  (input: TInput, context: EffectExecutionContext) => Awaitable<Verification<TOutput>>
> {
  readonly version?: number | undefined;
  readonly resource?: ((input: TInput) => EffectResources | null | undefined) | undefined;
  /** True for further errors, of the executor or the undo, after which the change may have happened. */
  readonly unknown?: ((error: unknown) => boolean) | undefined;
}

export interface Recovery<TContext> extends Safeguards<(context: TContext) => Awaitable<Verification>> {
  readonly execute: (context: TContext) => unknown;
  /** Lists the undo, and does not send it, if another scope has since changed its resource. */
  readonly onConflict?: "list" | undefined;
}

export interface RecoverableEffectOptions<TInput, TOutput> extends EffectOptions<TInput, TOutput> {
  readonly recover:
    | ((context: EffectRecoveryContext<TInput, TOutput>) => unknown)
    | Recovery<EffectRecoveryContext<TInput, TOutput>>
    | { readonly unneeded: string };
}

export interface CapturedRecoverableEffectOptions<TInput, TOutput, TCaptured> extends EffectOptions<TInput, TOutput> {
  readonly recover: Recovery<CapturedEffectRecoveryContext<TInput, TOutput, TCaptured>> & {
    /** Runs before the executor, and gives what the undo will restore. */
    readonly capture: (context: EffectCaptureContext<TInput>) => Awaitable<TCaptured>;
  };
}

export interface EffectExecution<TOutput> {
  readonly output: TOutput;
  readonly receipt: EffectReceiptRef;
}

export interface EffectDefinition<TInput, TOutput> {
  (input: TInput): Promise<TOutput>;
  readonly _tag: "EffectDefinition";
  readonly id: string;
  readonly version: number;
  readonly run: (input: TInput) => Promise<EffectExecution<TOutput>>;
  /**
   * Stores it with the current boundary, to be sent once the outermost one is kept. It needs no `recover`: a rollback
   * drops it, or ignores it if it has been sent.
   */
  readonly afterKept: (input: TInput) => Promise<EffectReceiptRef>;
}

export interface RecoverableEffectDefinition<TInput, TOutput> extends EffectDefinition<TInput, TOutput> {
  /** Undoes one receipt, which must be of this effect. */
  readonly recover: (receipt: EffectReceiptRef, options?: RecoverOptions) => Promise<RecoveryUnitResult>;
}
