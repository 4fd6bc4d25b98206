// The child dies, and the program goes on.
import assert from "node:assert/strict";
import { test } from "node:test";
import { setImmediate as nextTurn } from "node:timers/promises";
import {
  drain,
  EffectOutcomeUnknownError,
  getReceipt,
  listScopes,
  recover,
  rollback,
  rollbackOnError,
  startWorker,
} from "ebb-sdk";
import {
  block,
  childOf,
  current,
  eventually,
  kept,
  killChild,
  raise,
  thrownBy,
  undoable,
  undone,
} from "./support/ledger.mjs";
import { operator } from "./support/programs.mjs";

const failure = new Error("it failed");
const isSettled = async () => (await drain()).length === 0;

/** A drain takes in the late news. */
async function isRecordedAs(receipt, outcome) {
  await drain();
  return (await getReceipt(receipt)).outcome === outcome;
}

test("the next call starts another child on the same ledger, wherever the program has moved", async (t) => {
  const { receipt } = await undoable("a").run();
  const first = childOf();
  process.env.EBB_BINARY += ".moved";
  t.after(() => (process.env.EBB_BINARY = process.env.EBB_BINARY.replace(/\.moved$/, "")));
  killChild();
  assert.equal((await recover(receipt)).status, "recovered");
  assert.notEqual(childOf(), first);
});

test("an open boundary refuses further effects, ends in doubt, and is undone", async () => {
  let refusal;
  const error = await thrownBy(
    rollbackOnError(async () => {
      await undoable("a")();
      killChild();
      await assert.rejects(kept([undoable("nested")]), { code: "EFFECT_SCOPE_TERMINAL" });
      throw (refusal = await thrownBy(undoable("b")()));
    }),
  );
  assert.equal(refusal.code, "EFFECT_SCOPE_TERMINAL");
  assert.ok(error instanceof EffectOutcomeUnknownError);
  assert.equal(error.cause, refusal);
  await eventually(isSettled);
  assert.deepEqual(current.log, ["do a", "undo a"]);
});

test("a body that returns is not taken as kept", async () => {
  const error = await thrownBy(kept([undoable("a"), killChild]));
  assert.ok(error instanceof EffectOutcomeUnknownError && !("cause" in error));
  await eventually(isSettled);
  assert.deepEqual(undone(), ["a"]);
});

test("an executor in flight is waited for, and its success reaches the next child", async () => {
  let told;
  const execute = async () => {
    killChild();
    await listScopes();
    current.log.push("done");
    return { id: 5n };
  };
  const error = await thrownBy(kept([undoable("a", { execute, undo: ({ output }) => (told = output) })]));
  assert.deepEqual(current.log, ["do a", "done"]);
  await eventually(isSettled);
  assert.deepEqual([undone(), told], [["a"], { id: 5n }]);
  assert.equal((await getReceipt(error.cause.receipt)).recovery, "recovered");
});

test("its plain failure is its caller's, and reaches the next child too", async () => {
  const error = await thrownBy(
    kept([
      undoable("a", {
        execute: () => {
          killChild();
          throw failure;
        },
      }),
    ]),
  );
  assert.equal(error.cause, failure);
  await eventually(isSettled);
  assert.deepEqual(undone(), []);
});

test("a late success whose output cannot be stored stays listed, and is not undone without it", async () => {
  const error = await thrownBy(
    kept([
      undoable("a", {
        execute: () => {
          killChild();
          return { call() {} };
        },
      }),
    ]),
  );
  await eventually(() => isRecordedAs(error.cause.receipt, "succeeded"));
  assert.deepEqual([(await drain()).length, undone()], [1, []]);
});

for (const [how, backlog] of [
  ["", ""],
  [", also behind a write that waits", "x".repeat(4 * 2 ** 20)],
]) {
  test(`an executor is not called once the child that asked for it is dead${how}`, async () => {
    await listScopes();
    const call = thrownBy(undoable("a")());
    await nextTurn(); // the request is written
    while (operator("list").length === 0);
    block(200); // the callback has arrived, and is not read yet
    process.kill(childOf(), "SIGSTOP");
    const waiting = [listScopes({ resource: backlog || "x" }), listScopes()].map(thrownBy);
    killChild();
    const [{ receipt }] = await Promise.all([call, ...waiting]);
    assert.deepEqual(current.log, []);
    await eventually(() => isRecordedAs(receipt, "failed"));
  });
}

test("an undo that ended unheard is not sent again", async () => {
  const ref = await kept([undoable("a"), undoable("b", { undo: killChild })]);
  await assert.rejects(rollback(ref), EffectOutcomeUnknownError);
  await eventually(isSettled);
  assert.deepEqual(undone(), ["b", "a"]);
});

test("a rollback that is lost has no result, and its boundary's error is the cause", async () => {
  const error = await thrownBy(kept([undoable("a", { undo: killChild }), raise(failure)]));
  assert.ok(error instanceof EffectOutcomeUnknownError && !("result" in error));
  assert.equal(error.cause, failure);
});

test("a body that swallows the loss of its rollback still does not return", async () => {
  const body = async (boundary) => {
    await undoable("a", { undo: killChild })();
    return await thrownBy(boundary.rollback());
  };
  const error = await thrownBy(rollbackOnError(body));
  assert.ok(error instanceof EffectOutcomeUnknownError && !("cause" in error));
});

test("a controller outlives its child", async () => {
  let result;
  await thrownBy(
    rollbackOnError(async (boundary) => {
      await undoable("a")();
      killChild();
      result = await boundary.rollback();
    }),
  );
  assert.deepEqual([result.status, undone()], ["completed", ["a"]]);
});

test("a worker goes on in the next child, with no call to start one", async () => {
  await startWorker();
  for (const name of ["a", "b"]) {
    await thrownBy(kept([undoable(name), killChild]));
    await eventually(() => undone().includes(name));
  }
  assert.deepEqual(undone(), ["a", "b"]);
});
