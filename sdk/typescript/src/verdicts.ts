// What an effect's exception says about its change.
import { withoutWaiting } from "./arguments.js";
import type { Verdict } from "./protocol.js";
import { isUnknownByDefault } from "./unknown-outcomes.js";

export type ErrorTest = (error: unknown) => unknown;

/** A test that throws proves nothing: the outcome is then unknown, and not refused. */
export function judge(error: unknown, isUnknown?: ErrorTest, isRefused?: ErrorTest): Verdict {
  return {
    unknown: attempt(() => isUnknownByDefault(error) || Boolean(withoutWaiting("unknown", isUnknown?.(error)))) ?? true,
    refused: attempt(() => Boolean(withoutWaiting("refused", isRefused?.(error)))) ?? false,
  };
}

function attempt(test: () => boolean): boolean | undefined {
  try {
    return test();
  } catch {
    return undefined;
  }
}
