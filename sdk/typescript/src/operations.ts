// Undoing, settling and looking at what the ledger holds.
import { checkOptions, plain, plainParams } from "./arguments.js";
import { frozen } from "./frozen.js";
import { encode } from "./encode.js";
import { EffectOutcomeUnknownError, invalid } from "./errors.js";
import { perform } from "./ledger.js";
import type { Method, Params } from "./protocol.js";
import { Request } from "./request.js";
import type { EffectReconciliation, ListScopesOptions, RecoverOptions, RollbackOptions } from "./types/options.js";
import type {
  EffectReceipt,
  EffectReceiptRef,
  EffectScopeRef,
  RecoveryUnitResult,
  RollbackResult,
  ScopeDetails,
  ScopeSummary,
} from "./types/records.js";

async function query(method: Method, params: Params): Promise<unknown> {
  return frozen(await perform(new Request(method, params)));
}

function undoRequest(owner: string, method: Method, subject: Params, options: RecoverOptions): Request {
  checkOptions(owner, options, ["reason", "conflict", "signal"]);
  const { reason, conflict, signal } = options;
  if (signal !== undefined && !(signal instanceof AbortSignal)) {
    throw invalid(`the signal of ${owner} must be an AbortSignal`);
  }
  const request = new Request(method, plainParams({ ...subject, reason, conflict }));
  request.signal = signal;
  return request;
}

/** `subject` has the `receipt`, and may have the `effect` that it must be of. */
export async function recoverUnit(subject: Params, options: RecoverOptions = {}): Promise<RecoveryUnitResult> {
  return frozen(await perform(undoRequest("recover", "receipt.recover", subject, options))) as RecoveryUnitResult;
}

/** `subject` has the `scope`, and may have the `body` whose controller asks. */
export async function rollbackScope(subject: Params, options: RollbackOptions = {}): Promise<RollbackResult> {
  const request = undoRequest("rollback", "scope.rollback", subject, options);
  const { signal } = request;
  const cancel = (): void => {
    if (request.sent) request.sent.child.notify("cancel", { id: request.sent.id });
    else request.params.cancelled = true;
  };
  if (signal?.aborted) cancel();
  signal?.addEventListener("abort", cancel);
  try {
    return frozen(await perform(request)) as RollbackResult;
  } finally {
    signal?.removeEventListener("abort", cancel);
  }
}

/** Undoes one receipt. An error of its undo is in the result. */
export function recover(receipt: EffectReceiptRef, options?: RecoverOptions): Promise<RecoveryUnitResult> {
  return recoverUnit({ receipt }, options);
}

/** Undoes what is left of a scope, last first. */
export function rollback(scope: EffectScopeRef, options?: RollbackOptions): Promise<RollbackResult> {
  return rollbackScope({ scope }, options);
}

/** Settles the unknown outcome of an execution, or of its undo. */
export async function reconcileEffect(
  receipt: EffectReceiptRef,
  resolution: EffectReconciliation,
): Promise<EffectReceipt> {
  checkOptions("reconcileEffect", resolution, ["outcome", "output", "reason"]);
  const params = plainParams({ receipt, outcome: resolution.outcome, reason: resolution.reason });
  if ("output" in resolution) {
    params.output = encode(resolution.output, (obstacle) => {
      throw new EffectOutcomeUnknownError(`the output holds ${obstacle}, so it cannot be stored`);
    });
  }
  return (await query("receipt.reconcile", params)) as EffectReceipt;
}

export async function getReceipt(receipt: EffectReceiptRef): Promise<EffectReceipt> {
  return (await query("receipt.get", plainParams({ receipt }))) as EffectReceipt;
}

/** The outermost scopes of the namespace, newest first. */
export async function listScopes(options: ListScopesOptions = {}): Promise<readonly ScopeSummary[]> {
  checkOptions("listScopes", options, ["attention", "status", "resource", "after", "limit"]);
  return summaries("scope.list", plainParams(options));
}

export async function summaries(method: Method, params: Params): Promise<readonly ScopeSummary[]> {
  const rows = (await perform(new Request(method, params))) as Omit<ScopeSummary, "ref">[];
  return frozen(rows.map((row) => ({ ...row, ref: { kind: "effect.scope", id: row.id, runId: row.id } as const })));
}

function idOf(subject: string | { readonly id: string } | null): unknown {
  return plain("id", typeof subject === "object" ? subject?.id : subject);
}

/** The timeline of a scope or a receipt, and what would settle it. */
export async function showScope(subject: string | { readonly id: string }): Promise<ScopeDetails> {
  return (await query("scope.show", { id: idOf(subject) })) as ScopeDetails;
}

/** Records that a person has dealt with what is left of a scope. False if nothing was left. */
export async function dismiss(scope: string | { readonly id: string }, reason: string): Promise<boolean> {
  return (await query("scope.dismiss", { id: idOf(scope), reason: plain("reason", reason) })) as boolean;
}
