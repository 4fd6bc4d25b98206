// What a request's caller gets: its result, or an exception.
import { frozen } from "./frozen.js";
import { CruxEffectError, EffectOutcomeUnknownError, RollbackError, type EffectErrorCode } from "./errors.js";
import type { ErrorDescription, Method, Reply } from "./protocol.js";
import type { Loss, Request } from "./request.js";
import type { EffectReceiptRef, RollbackResult } from "./types/records.js";

/** A lost request of these may have changed something. So may a `scope.run` whose body began. */
const CHANGING_METHODS: readonly Method[] = [
  "effect.run",
  "effect.queue",
  "scope.rollback",
  "scope.dismiss",
  "receipt.recover",
  "receipt.reconcile",
];

/** Call it after awaiting the reply, so that an exception has the caller's stack. */
export function resultOf(request: Request, reply: Reply | Loss): unknown {
  if ("lost" in reply) throw lossError(request, reply);
  if (!reply.error) return reply.result;
  const description = { ...reply.error.data, message: reply.error.message };
  if (request.method === "effect.run" && description.code === "EFFECT_OUTCOME_AMBIGUOUS") {
    const details = description.data as { receipt?: EffectReceiptRef } | undefined;
    throw unknownExecution(request, toException(description, request), details?.receipt ?? request.receipt);
  }
  throw toException(description, request);
}

function toException(description: ErrorDescription, request: Request): unknown {
  const { message, thrown, cause, recoveryError } = description;
  if (typeof thrown === "number" && request.exceptions?.has(thrown)) return request.exceptions.get(thrown);
  const code = (description.code ?? "EFFECT_INVALID") as EffectErrorCode;
  const data = frozen(description.data ?? undefined);
  const options = cause ? { cause: toException(cause, request) } : {};
  switch (code) {
    case "EFFECT_OUTCOME_AMBIGUOUS":
      return new EffectOutcomeUnknownError(message, data as Record<string, unknown> | undefined, options);
    case "EFFECT_ROLLBACK_PARTIAL":
      return new RollbackError(message, {
        ...options,
        ...(recoveryError && { recoveryError: toException(recoveryError, request) }),
        result: data as RollbackResult | undefined,
      });
    default:
      return new CruxEffectError(code, message, { ...options, data });
  }
}

/** An executor that threw an EffectOutcomeUnknownError gives its caller that very one. */
function unknownExecution({ failure }: Request, error: unknown, receipt: EffectReceiptRef | undefined): unknown {
  const chosen = failure?.error instanceof EffectOutcomeUnknownError ? failure.error : error;
  if (receipt && chosen instanceof EffectOutcomeUnknownError) Reflect.set(chosen, "receipt", Object.freeze(receipt));
  return chosen;
}

function lossError(request: Request, { lost, wasOpen }: Loss): unknown {
  const { method, failure } = request;
  if (!wasOpen) {
    return new CruxEffectError("EFFECT_STORE_UNAVAILABLE", `the child process ebb did not open the ledger: ${lost}`);
  }
  if (!request.hasBegun && !CHANGING_METHODS.includes(method)) {
    return new CruxEffectError("EFFECT_STORE_UNAVAILABLE", `the child process ebb ended before it answered: ${lost}`);
  }
  if (method === "effect.run" && failure && (failure.verdict.refused || !failure.verdict.unknown)) return failure.error;
  const message = `the child process ebb ended before it recorded the outcome: ${lost}`;
  const error = new EffectOutcomeUnknownError(message, undefined, failure && { cause: failure.error });
  return method === "effect.run" ? unknownExecution(request, error, request.receipt) : error;
}
