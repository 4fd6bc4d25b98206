// The two tests that come just before a send.
import type { Callback } from "./callback.js";
import { CruxEffectError } from "./errors.js";
import type { Lease } from "./protocol.js";

// Taken now, since a test runner's fake timers replace them later. The first reads CLOCK_MONOTONIC.
const monotonicClock = process.hrtime;
const wallClock = Date.now;

export function hasPassed([monotonicEnd, wallEnd]: Lease): boolean {
  const [seconds, nanoseconds] = monotonicClock();
  return seconds * 1e3 + nanoseconds / 1e6 >= monotonicEnd || wallClock() >= wallEnd;
}

/** Throws if nothing may be sent. */
export async function renew({ child, id }: Callback): Promise<Lease> {
  return (await child.ask("lease.check", { call: id })) as Lease;
}

export function checkAlive({ child }: Callback): void {
  if (child.connection.isAlive()) return;
  throw new CruxEffectError("EFFECT_STORE_UNAVAILABLE", "nothing was sent, since the child process ebb had ended");
}
