// Importing this gives each test of the suite a ledger of its own, and the real child.
import assert from "node:assert/strict";
import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterEach, beforeEach } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { close, configure, effect, EffectOutcomeUnknownError, rollbackOnError } from "ebb-sdk";

export const EBB = process.env.EBB ?? fileURLToPath(new URL("../../../../build/ebb", import.meta.url));
process.env.EBB_BINARY = EBB;

/** The folder and the ledger of the test that is running, and what its effects have done. */
export const current = { folder: "", ledger: "", log: [] };

const DEFAULTS = { namespace: "local", lease: "10s", retention: "30d", logLevel: "error" };

beforeEach(() => {
  current.folder = mkdtempSync(join(tmpdir(), "ebb-sdk-"));
  current.ledger = join(current.folder, "ledger.db");
  current.log = [];
  configure({ ...DEFAULTS, ledger: current.ledger });
});

afterEach(async () => {
  await close();
  rmSync(current.folder, { recursive: true });
});

let effects = 0;

/** An id that no other effect of the suite has. */
export const fresh = (name = "effect") => `${name}.${++effects}`;

/** An effect that logs `do NAME` and `undo NAME`, and then runs `execute` and `undo`. */
export function undoable(name, { execute, undo, ...options } = {}) {
  const recover = (context) => {
    current.log.push(`undo ${name}`);
    return undo?.(context);
  };
  return irreversible(name, { execute, recover, ...options });
}

export function irreversible(name, { execute, ...options } = {}) {
  const executor = (input, context) => {
    current.log.push(`do ${name}`);
    return execute?.(input, context);
  };
  return effect(fresh(name), executor, options);
}

export const undone = () => current.log.filter((line) => line.startsWith("undo ")).map((line) => line.slice(5));

export const raise = (error) => () => {
  throw error;
};

export const inDoubt = () => {
  throw new EffectOutcomeUnknownError("no answer came");
};

/** What the promise is rejected with. */
export const thrownBy = (promise) =>
  promise.then(
    (value) => assert.fail(`it gave ${String(value)}, and did not throw`),
    (error) => error,
  );

export const statuses = (result) => result.units.map((unit) => unit.status);

/** Calls the effects in a boundary that closes, and gives its ref. */
export function kept(effectsInOrder, options) {
  return rollbackOnError(async ({ ref }) => {
    for (const call of effectsInOrder) await call();
    return ref;
  }, options);
}

/** A promise with its own `open`. */
export function gate() {
  let open;
  const promise = new Promise((resolve) => (open = resolve));
  return Object.assign(promise, { open });
}

/** Gives the first true result of `look`. */
export async function eventually(look) {
  for (const deadline = Date.now() + 30_000; Date.now() < deadline; await sleep(10)) {
    const found = await look();
    if (found) return found;
  }
  assert.fail(`it never held: ${look}`);
}

/** The process id of the `ebb sdk` that a process has started, if there is one. */
export function childOf(pid = process.pid) {
  const children = readFileSync(`/proc/${pid}/task/${pid}/children`, "utf8").split(" ").filter(Boolean);
  return children.map(Number).find((child) => commandOf(child).endsWith("\0sdk\0"));
}

function commandOf(pid) {
  try {
    return readFileSync(`/proc/${pid}/cmdline`, "utf8");
  } catch {
    return ""; // it has just ended
  }
}

export function block(milliseconds) {
  Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, milliseconds);
}

/** Returns once this process's child is dead, and before the event loop can have heard of it. */
export function killChild() {
  const pid = childOf();
  process.kill(pid, "SIGKILL");
  while (!/State:\tZ[^]*Threads:\t1\n/.test(readFileSync(`/proc/${pid}/status`, "utf8"))) block(1);
}
