// What a program passes to the calls of the SDK, other than `effect`.
import type { EffectScopeRef, RollbackResult, ScopeStatus } from "./records.js";

export type Awaitable<T> = T | PromiseLike<T>;

/** Milliseconds, or text such as `"10s"`. */
export type Duration = number | string;

export type ConflictPolicy = "fail" | "force";

export interface RecoverOptions {
  /** Kept in the audit. */
  readonly reason?: string | undefined;
  readonly conflict?: ConflictPolicy | undefined;
  /** Undos see it. It stops a rollback between two units. */
  readonly signal?: AbortSignal | undefined;
}

export type RollbackOptions = RecoverOptions;

export interface RollbackBoundaryController {
  readonly ref: EffectScopeRef;
  /** Undoes the scope now. It then refuses further effects. */
  readonly rollback: (options?: RollbackOptions) => Promise<RollbackResult>;
}

export interface ScopeOptions {
  readonly name?: string | undefined;
  /** With `strict`, no undo passes a later one that is unsettled. */
  readonly order?: "resource" | "strict" | undefined;
  readonly key?: string | undefined;
  readonly keyLifetime?: Duration | undefined;
}

export interface RollbackOnErrorOptions extends ScopeOptions {
  /** `best-effort` admits effects that have no undo. */
  readonly recovery?: "required" | "best-effort" | undefined;
  /** What a repeat of `key` must match. */
  readonly inputs?: unknown;
}

export type EffectReconciliation =
  | { readonly outcome: "succeeded"; readonly output: unknown; readonly reason: string }
  | { readonly outcome: "failed"; readonly reason: string };

export interface ListScopesOptions {
  readonly attention?: boolean | undefined;
  readonly status?: ScopeStatus | undefined;
  /** `TYPE:ID`, or an id alone. */
  readonly resource?: string | undefined;
  /** The last id of the page before. */
  readonly after?: string | undefined;
  readonly limit?: number | undefined;
}

export interface Settings {
  /** A SQLite file, a `postgres://` URL, or `memory`. */
  readonly ledger?: string | undefined;
  readonly namespace?: string | undefined;
  readonly lease?: Duration | undefined;
  readonly retention?: Duration | false | undefined;
  readonly history?: Duration | false | undefined;
  readonly capacity?: number | undefined;
  readonly metrics?: string | undefined;
  readonly logLevel?: string | undefined;
}

export interface DrainOptions {
  /** How many scopes are worked on at once. */
  readonly concurrency?: number | undefined;
}

export interface WorkerOptions extends DrainOptions {
  /** Keeps the program running until the worker is stopped. */
  readonly keepAlive?: boolean | undefined;
}

export interface EffectWorker {
  /** Resolves once the units in hand have ended. */
  readonly stop: () => Promise<void>;
}
