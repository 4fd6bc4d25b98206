// The real clocks and timers. They are taken on loading, since a test runner's fake timers replace them later.
import timers from "node:timers";

export const { clearInterval, clearTimeout, setImmediate, setInterval, setTimeout } = timers;

export const wallNow = Date.now;

const { hrtime } = process;

/** Milliseconds by CLOCK_MONOTONIC. */
export function monotonicNow(): number {
  const [seconds, nanoseconds] = hrtime();
  return seconds * 1e3 + nanoseconds / 1e6;
}
