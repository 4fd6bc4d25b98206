import type { EffectReceiptRef, RollbackResult } from "./types/records.js";

export const EFFECT_ERROR_CODES = Object.freeze([
  "EFFECT_DUPLICATE_ID",
  "EFFECT_RESOURCE_FAILED",
  "EFFECT_CAPTURE_FAILED",
  "EFFECT_RECOVERY_REQUIRED",
  "EFFECT_SCOPE_NOT_FOUND",
  "EFFECT_RECEIPT_NOT_FOUND",
  "EFFECT_SCOPE_TERMINAL",
  "EFFECT_OUTCOME_AMBIGUOUS",
  "EFFECT_ROLLBACK_PARTIAL",
  "EFFECT_RECOVERY_NOT_DURABLE",
  "EFFECT_RECOVERY_HANDLER_UNAVAILABLE",
  "EFFECT_RECOVERY_SHARED_UNIT",
  "EFFECT_RECOVERY_CONFLICT",
  "EFFECT_NATIVE_RECOVERY_UNSUPPORTED",
  "EFFECT_REFUSED",
  "EFFECT_ZONE_VIOLATED",
  "EFFECT_SCOPE_BUSY",
  "EFFECT_LIMIT_EXCEEDED",
  "EFFECT_OVERLOADED",
  "EFFECT_INVALID",
  "EFFECT_RECOVERY_DEFERRED",
  "EFFECT_STORE_UNAVAILABLE",
  "EFFECT_STORE_CORRUPT",
  "EFFECT_STORE_MISSING",
  "EFFECT_STORE_FORMAT",
  "EFFECT_KEY_BUSY",
  "EFFECT_KEY_UNSETTLED",
  "EFFECT_KEY_MISMATCH",
] as const);

export type EffectErrorCode = (typeof EFFECT_ERROR_CODES)[number];

/** The base of what the ledger itself throws. */
export class CruxEffectError extends Error {
  override name = "CruxEffectError";
  readonly code: EffectErrorCode;
  /** The code's entry in the manual, relative to the root of the documentation. */
  readonly docsUrl: string;
  declare readonly cause?: unknown;
  /** What that entry describes as `data`. */
  declare readonly data?: unknown;

  constructor(code: EffectErrorCode, message: string, options?: { cause?: unknown; data?: unknown }) {
    super(message, options);
    this.code = code;
    this.docsUrl = `errors.md#${code.toLowerCase()}`;
    if (options?.data !== undefined) this.data = options.data;
  }
}

/** Throw it from an executor or an undo that cannot tell whether its change happened. */
export class EffectOutcomeUnknownError extends CruxEffectError {
  override name = "EffectOutcomeUnknownError";
  declare readonly details?: Readonly<Record<string, unknown>>;
  /** What to pass to `reconcileEffect`. It is set when a call of an effect throws this. */
  declare readonly receipt?: EffectReceiptRef;

  constructor(message: string, details?: Readonly<Record<string, unknown>>, options?: { cause?: unknown }) {
    super("EFFECT_OUTCOME_AMBIGUOUS", message, options);
    if (details) this.details = details;
  }
}

/** A boundary could not be undone completely. Its `cause` is what the body threw, if anything. */
export class RollbackError extends CruxEffectError {
  override name = "RollbackError";
  /** Absent if the ledger failed before there was one. */
  declare readonly result?: RollbackResult;
  /** The first error of an undo, or of the ledger. */
  declare readonly recoveryError?: unknown;

  constructor(
    message: string,
    options: { result?: RollbackResult | undefined; recoveryError?: unknown; cause?: unknown } = {},
  ) {
    super("EFFECT_ROLLBACK_PARTIAL", message, options);
    if (options.result) this.result = options.result;
    if ("recoveryError" in options) this.recoveryError = options.recoveryError;
  }
}

export function invalid(message: string): CruxEffectError {
  return new CruxEffectError("EFFECT_INVALID", message);
}

/** For a fault that has no caller to throw to. */
export function warn(code: EffectErrorCode, message: string): void {
  process.emitWarning(message, { type: "EbbWarning", code });
}
