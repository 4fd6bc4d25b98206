// The two tests that come just before a send.
import type { Callback } from "./callback.js";
import { monotonicNow, wallNow } from "./clocks.js";
import { CruxEffectError } from "./errors.js";
import type { Lease } from "./protocol.js";

export function hasPassed([monotonicEnd, wallEnd]: Lease): boolean {
  return monotonicNow() >= monotonicEnd || wallNow() >= wallEnd;
}

/** Throws if nothing may be sent. */
export async function renew({ child, id }: Callback): Promise<Lease> {
  return (await child.ask("lease.check", { call: id })) as Lease;
}

export function checkAlive({ child }: Callback): void {
  if (child.connection.isAlive()) return;
  throw new CruxEffectError("EFFECT_STORE_UNAVAILABLE", "nothing was sent, since the child process ebb had ended");
}
