// The messages of docs/protocol.md.
import type { ConflictPolicy } from "./types/options.js";
import type { EffectReceiptRef, EffectResources, EffectScopeRef } from "./types/records.js";

export { APPLICATION_ERROR, MAX_DEPTH, METHOD_NOT_FOUND, PROTOCOL } from "./wire.js";

export type Method =
  | "initialize"
  | "effect.run"
  | "effect.queue"
  | "scope.run"
  | "scope.rollback"
  | "scope.list"
  | "scope.show"
  | "scope.dismiss"
  | "receipt.recover"
  | "receipt.reconcile"
  | "receipt.get"
  | "drain"
  | "worker.start"
  | "worker.stop"
  | "lease.check"
  | "news";

export type Params = Record<string, unknown>;

/** Its end in milliseconds, by each of two clocks. */
export type Lease = readonly [monotonic: number, wall: number];

/** The parameters of all callbacks. Each has only those that the page gives it. */
export interface CallbackParams {
  for?: number;
  effect: number;
  scope: EffectScopeRef;
  receipt: EffectReceiptRef;
  idempotencyKey: string;
  attempt: number;
  send?: string;
  lease: Lease;
  phase: "execute" | "recover";
  input?: unknown;
  output?: unknown;
  captured?: unknown;
  resource?: EffectResources | null;
  conflict: ConflictPolicy;
}

/** A request's error, or one of its causes. */
export interface ErrorDescription {
  message: string;
  code?: string;
  data?: unknown;
  thrown?: number | null;
  cause?: ErrorDescription | null;
  recoveryError?: ErrorDescription | null;
}

export interface Reply {
  id: number | null;
  method?: undefined;
  result?: unknown;
  error?: { message: string; data?: Omit<ErrorDescription, "message"> };
}

export interface CallbackMessage {
  id: number;
  method: string;
  params?: CallbackParams;
}

export type Notification =
  | { id?: undefined; method: "cancel"; params: { id: number } }
  | { id?: undefined; method: "recorded"; params: { calls: number[] } }
  | { id?: undefined; method: "released"; params: { locals: number[] } };

export type Incoming = Reply | CallbackMessage | Notification;

/** What is known of a change whose executor or undo threw. */
export interface Verdict {
  unknown?: boolean;
  refused?: boolean;
}

export interface CallbackError {
  code: number;
  message: string;
  data?: Verdict & { code: string };
}

export interface Answer {
  result?: unknown;
  error?: CallbackError;
}

export interface News extends Answer {
  send: string;
}
