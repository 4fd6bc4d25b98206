// What the ledger tells a program. All of it is plain JSON, and times are milliseconds since 1970.

export type JsonValue = null | boolean | number | string | readonly JsonValue[] | { readonly [key: string]: JsonValue };

export interface EffectReceiptRef {
  readonly kind: "effect.receipt";
  readonly id: string;
  readonly effectId: string;
}

export interface EffectScopeRef {
  readonly kind: "effect.scope";
  readonly id: string;
  /** The id of the outermost scope. */
  readonly runId: string;
}

/** What an effect changes. Operators search by type and id. */
export interface EffectResource {
  readonly type: string;
  readonly id?: string;
  readonly namespace?: string;
  readonly attributes?: Readonly<Record<string, string | number | boolean>>;
}

export type EffectResources = EffectResource | readonly EffectResource[];

export interface EffectErrorSummary {
  readonly code: string;
  readonly message: string;
}

export type EffectOutcome =
  | "preparing" | "running" | "succeeded" | "failed" | "cancelled" | "unknown"
  // Only for an effect that waits until its boundary is kept.
  | "queued" | "dropped";

export type RecoveryAvailability =
  | "available"
  | "unavailable"
  | "irreversible"
  | "ambiguous"
  | "recovered"
  | "handler_unavailable"
  | "expired"
  | "conflict";

/** A snapshot of one execution. It also serves as its own ref. */
export interface EffectReceipt extends EffectReceiptRef {
  readonly schemaVersion: 1;
  readonly effectVersion: number;
  readonly effectKind: "custom" | "native";
  readonly scopeId: string;
  readonly boundaryId: string;
  readonly runId: string;
  readonly attemptCount: number;
  readonly outcome: EffectOutcome;
  readonly recovery: RecoveryAvailability;
  readonly recoveryUnitId?: string;
  readonly resource?: EffectResources;
  readonly traceId?: string;
  readonly startedAt: number;
  readonly completedAt?: number;
  readonly error?: EffectErrorSummary;
}

export type RecoveryUnitStatus =
  Exclude<RecoveryAvailability, "available"> | "already_recovered" | "failed" | "cancelled";

/** What became of one receipt, or of one nested scope. */
export interface RecoveryUnitResult {
  readonly unitId: string;
  readonly effectIds: readonly string[];
  readonly resource?: EffectResources;
  readonly status: RecoveryUnitStatus;
  readonly error?: EffectErrorSummary;
}

export type RollbackStatus = "completed" | "partial" | "not_possible" | "failed" | "cancelled";

export interface RollbackResult {
  readonly scope: EffectScopeRef;
  readonly status: RollbackStatus;
  /** In the order of undoing. */
  readonly units: readonly RecoveryUnitResult[];
  readonly startedAt: number;
  readonly completedAt: number;
}

export type ScopeStatus = "open" | "closed" | "rolling_back" | "completed";

/** An outermost scope, as `ebb effects list --json` prints it. */
export interface ScopeSummary {
  readonly ref: EffectScopeRef;
  readonly id: string;
  readonly namespace: string;
  readonly name: string;
  readonly kind: string;
  readonly status: ScopeStatus;
  /** Why it is listed for attention, such as `unknown_outcome`. Empty if it is not. */
  readonly attention: readonly string[];
  readonly reason: string;
  readonly createdAt: number;
  readonly updatedAt: number;
  readonly pruned: boolean;
  /** Each as `TYPE:ID`. */
  readonly resources: readonly string[];
  readonly result?: string;
  readonly dueAt?: number;
  readonly owner?: string;
  readonly traceId?: string;
}

/** What `ebb effects show --json` prints. */
export interface ScopeDetails {
  readonly id: string;
  readonly type: "scope" | "receipt";
  readonly root: ScopeSummary;
  readonly scopes: readonly Readonly<Record<string, JsonValue>>[];
  readonly receipts: readonly Readonly<Record<string, JsonValue>>[];
  readonly timeline: readonly Readonly<Record<string, JsonValue>>[];
  readonly advice: readonly Readonly<Record<string, JsonValue>>[];
  readonly fingerprint: string;
  readonly workers: number;
}
