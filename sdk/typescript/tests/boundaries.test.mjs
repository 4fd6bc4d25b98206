// One boundary and its rollback. A number is that of a scenario of the ledger's semantics.
import assert from "node:assert/strict";
import { AsyncLocalStorage } from "node:async_hooks";
import { execFileSync } from "node:child_process";
import { getEventListeners } from "node:events";
import { test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { listScopes, rollback, RollbackError, rollbackOnError } from "ebb-sdk";
import { current, gate, irreversible, kept, raise, statuses, thrownBy, undoable, undone } from "./support/ledger.mjs";

const BEST_EFFORT = { recovery: "best-effort" };
const failure = new Error("the body failed");
const undoFailure = new Error("the undo failed");
const stubborn = (name) => undoable(name, { undo: raise(undoFailure) });

/** What a boundary throws whose body calls the effects and then fails. */
const failAfter = (effects, options) => thrownBy(kept([...effects, raise(failure)], options));

function damageLedger() {
  const program = "import sqlite3, sys; sqlite3.connect(sys.argv[1], timeout=30).execute('DROP TABLE entries')";
  execFileSync("python3", ["-c", program, current.ledger]);
}

test("9: two calls of one effect have their own receipts and keys", async () => {
  const keys = [];
  const order = [];
  const change = undoable("a", {
    execute: (input, { idempotencyKey }) => keys.push(idempotencyKey),
    undo: ({ idempotencyKey, receipt }) => {
      keys.push(idempotencyKey);
      order.push(receipt.id);
    },
  });
  const [first, second] = await rollbackOnError(async (boundary) => {
    const executions = [await change.run(), await change.run()];
    await boundary.rollback();
    return executions;
  });
  assert.equal(new Set([...keys, ...order]).size, 6);
  assert.deepEqual(order, [second.receipt.id, first.receipt.id]);
});

test("10: a body that throws is undone last first, and its very error comes back", async () => {
  assert.equal(await failAfter([undoable("a"), undoable("b")]), failure);
  assert.deepEqual(undone(), ["b", "a"]);
});

test("11: a body that returns is kept, and its very value comes back", async () => {
  const value = { call() {} };
  assert.equal(
    await rollbackOnError(async () => {
      await undoable("a")();
      return value;
    }),
    value,
  );
  assert.deepEqual(current.log, ["do a"]);
});

test("12: a required boundary refuses an effect without an undo", async () => {
  await assert.rejects(kept([irreversible("a")]), { code: "EFFECT_RECOVERY_REQUIRED" });
  assert.deepEqual(current.log, []);
});

test("13: a best-effort boundary reports what it could not undo", async () => {
  const error = await failAfter([undoable("a"), irreversible("b")], BEST_EFFORT);
  assert.ok(error instanceof RollbackError);
  assert.deepEqual([error.result.status, statuses(error.result)], ["partial", ["irreversible", "recovered"]]);
  assert.deepEqual([error.code, error.docsUrl], ["EFFECT_ROLLBACK_PARTIAL", "errors.md#effect_rollback_partial"]);
});

test("14: a rollback walks on past an undo that fails", async () => {
  const error = await failAfter([undoable("a"), stubborn("b")]);
  assert.deepEqual([error.result.status, undone()], ["partial", ["b", "a"]]);
  assert.equal(error.cause, failure);
  assert.equal(error.recoveryError, undoFailure);
});

for (const [how, end] of [
  ["throws", raise(failure)],
  ["rolls back", (boundary) => boundary.rollback()],
]) {
  test(`15: a body that ${how} waits for its effect in flight`, async () => {
    const begun = gate();
    const slow = undoable("a", {
      execute: () => {
        begun.open();
        return sleep(30).then(() => current.log.push("done"));
      },
    });
    await Promise.allSettled([
      rollbackOnError(async (boundary) => {
        void slow();
        await begun;
        return end(boundary);
      }),
    ]);
    assert.deepEqual(current.log, ["do a", "done", "undo a"]);
  });
}

test("15: and for one that it has only just called", async () => {
  const change = undoable("a", { resource: () => ({ type: "order" }) });
  assert.equal(await failAfter([() => void change()]), failure);
  assert.deepEqual(current.log, ["do a", "undo a"]);
});

test("16: a rollback that the ledger fails has no result", async () => {
  const error = await failAfter([undoable("a"), damageLedger]);
  assert.ok(error instanceof RollbackError && !("result" in error));
  assert.equal(error.cause, failure);
  assert.match(error.recoveryError.code, /^EFFECT_/);
});

test("17: after a complete rollback by hand, the body's value or error passes through", async () => {
  const undoByHand = async (boundary) => {
    await undoable("a")();
    return boundary.rollback();
  };
  assert.equal(await rollbackOnError((boundary) => undoByHand(boundary).then(() => 5)), 5);
  assert.equal(await thrownBy(rollbackOnError((boundary) => undoByHand(boundary).then(raise(failure)))), failure);
  assert.deepEqual(undone(), ["a", "a"]);
});

test("18: a boundary that is rolling back runs no part of a new effect", async () => {
  const touch = () => void current.log.push("touched");
  const late = irreversible("late", { resource: touch, recover: { capture: touch, execute: touch } });
  await rollbackOnError(async (boundary) => {
    await undoable("a")();
    const rolling = boundary.rollback();
    await assert.rejects(late(), { code: "EFFECT_SCOPE_TERMINAL" });
    await rolling;
  });
  assert.deepEqual(current.log, ["do a", "undo a"]);
});

test("19: after a failed rollback by hand, only a best-effort boundary returns", async () => {
  const body = async (boundary) => {
    await stubborn("a")();
    return (await boundary.rollback()).status;
  };
  const error = await thrownBy(rollbackOnError(body));
  assert.ok(error instanceof RollbackError && !("cause" in error));
  assert.equal(error.recoveryError, undoFailure);
  assert.equal(await rollbackOnError(body, BEST_EFFORT), "failed");
});

test("20: after a failed rollback by hand, the body's error is the cause", async () => {
  const body = async (boundary) => {
    await stubborn("a")();
    await boundary.rollback();
    throw failure;
  };
  const error = await thrownBy(rollbackOnError(body));
  assert.ok(error instanceof RollbackError);
  assert.equal(error.cause, failure);
});

test("21: a body that swallows the error of its rollback still does not return", async () => {
  const body = async (boundary) => {
    await undoable("a")();
    damageLedger();
    await assert.rejects(boundary.rollback());
  };
  const error = await thrownBy(rollbackOnError(body));
  assert.ok(error instanceof RollbackError && !("result" in error) && !("cause" in error));
});

test("22: a closed boundary is undone by a ref that went through JSON", async () => {
  const ref = await kept([undoable("a")]);
  const result = await rollback(JSON.parse(JSON.stringify(ref)));
  assert.deepEqual([result.scope, result.status, undone()], [ref, "completed", ["a"]]);
  assert.ok(result.startedAt <= result.completedAt);
});

test("23: a ref that is not quite the scope's finds nothing", async () => {
  const ref = await kept([undoable("a")]);
  for (const wrong of [{ ...ref, runId: "other" }, { ...ref, kind: "effect.receipt" }, null, undefined]) {
    await assert.rejects(rollback(wrong), { code: "EFFECT_SCOPE_NOT_FOUND" });
  }
});

test("24: a signal stops a rollback between two units", async () => {
  const controller = new AbortController();
  const ref = await kept([undoable("a"), undoable("b"), undoable("c", { undo: () => controller.abort() })]);
  const result = await rollback(ref, { signal: controller.signal });
  assert.deepEqual([result.status, statuses(result)], ["cancelled", ["recovered", "cancelled", "cancelled"]]);
  assert.deepEqual(getEventListeners(controller.signal, "abort"), []);
});

test("25: the units' statuses fold into one", async () => {
  const folded = [];
  for (const first of [undoable, stubborn, irreversible]) {
    folded.push((await rollback(await kept([first("a"), irreversible("b")], BEST_EFFORT))).status);
  }
  assert.deepEqual(folded, ["partial", "failed", "not_possible"]);
});

test("26: rollbacks that overlap share one undo", async () => {
  const ref = await kept([undoable("a", { undo: () => sleep(20) })]);
  const results = await Promise.all([rollback(ref), rollback(ref)]);
  assert.deepEqual([results.map((result) => result.status), undone()], [["completed", "completed"], ["a"]]);
});

test("27: a second rollback repeats only what failed, with the same key", async () => {
  const keys = [];
  const flaky = undoable("b", {
    undo: ({ idempotencyKey }) => {
      if (keys.push(idempotencyKey) === 1) throw undoFailure;
    },
  });
  const ref = await kept([undoable("a"), flaky]);
  assert.equal((await rollback(ref)).status, "partial");
  assert.equal((await rollback(ref)).status, "completed");
  assert.equal((await rollback(ref, { signal: AbortSignal.abort() })).status, "completed");
  assert.deepEqual([undone(), keys[1]], [["b", "a", "b"], keys[0]]);
});

test("a signal that has fired already lets nothing be undone", async () => {
  const result = await rollback(await kept([undoable("a")]), { signal: AbortSignal.abort() });
  assert.deepEqual([result.status, undone()], ["cancelled", []]);
});

test("a controller has a ref and a rollback, which starts one pass", async () => {
  await rollbackOnError(async (boundary) => {
    assert.deepEqual(Object.keys(boundary), ["ref", "rollback"]);
    await stubborn("a")();
    assert.deepEqual(await boundary.rollback(), await boundary.rollback());
  }, BEST_EFFORT);
  assert.deepEqual(undone(), ["a"]);
});

test("whatever a body throws comes back, also what is no error", async () => {
  for (const thrown of [undefined, null, 0, "text", Symbol("s"), { code: "EFFECT_ROLLBACK_PARTIAL" }]) {
    assert.equal(await thrownBy(kept([undoable("a"), raise(thrown)])), thrown);
  }
});

test("boundaries that run side by side keep their own effects, through timers too", async () => {
  const orders = Array.from({ length: 200 }, (unused, order) => order);
  const undoneOrders = [];
  const change = undoable("a", { undo: ({ input }) => undoneOrders.push(input) });
  const checkout = (order) => async () => {
    await new Promise((resolve) => setTimeout(() => resolve(change(order)), order % 7));
    if (order % 2) throw failure;
  };
  await Promise.allSettled(orders.map((order) => rollbackOnError(checkout(order))));
  assert.deepEqual(
    undoneOrders.sort((a, b) => a - b),
    orders.filter((order) => order % 2),
  );
});

test("an effect that outlives its boundary is refused, and one that outlives an executor joins the boundary", async () => {
  const late = undoable("late");
  const closed = gate();
  const { straggler } = await rollbackOnError(() => ({ straggler: closed.then(() => late()) }));
  closed.open();
  await assert.rejects(straggler, { code: "EFFECT_SCOPE_TERMINAL" });

  const returned = gate();
  let inner;
  const outer = undoable("outer", { execute: () => void (inner = returned.then(() => late())) });
  await failAfter([
    outer,
    () => {
      returned.open();
      return inner;
    },
  ]);
  assert.deepEqual(undone(), ["late", "outer"]);
});

test("a program's own async context reaches its bodies, executors and undos", async () => {
  const user = new AsyncLocalStorage();
  const seen = [];
  const look = () => void seen.push(user.getStore());
  const change = undoable("a", { execute: look, undo: look });
  for (const name of ["Ada", "Bo"]) await user.run(name, () => failAfter([look, change]));
  assert.deepEqual(seen, ["Ada", "Ada", "Ada", "Bo", "Bo", "Bo"]);
});

test("a boundary has its name in the list, and with a strict order an undo waits for a later one", async () => {
  const error = await failAfter([undoable("a"), stubborn("b")], { name: "checkout", order: "strict" });
  assert.deepEqual([statuses(error.result), undone()], [["failed", "ambiguous"], ["b"]]);
  const [listed] = await listScopes({ attention: true });
  assert.deepEqual([listed.name, listed.attention], ["checkout", ["unfinished_rollback"]]);
});
