// One program leaves work in the ledger, and another finds it. A number is that of a scenario of its semantics.
import assert from "node:assert/strict";
import { test } from "node:test";
import {
  close,
  configure,
  drain,
  effect,
  getReceipt,
  listScopes,
  reconcileEffect,
  recover,
  rollback,
  scope,
  showScope,
  startWorker,
} from "ebb-sdk";
import {
  childOf,
  current,
  eventually,
  fresh,
  gate,
  inDoubt,
  irreversible,
  kept,
  raise,
  statuses,
  thrownBy,
  undoable,
  undone,
} from "./support/ledger.mjs";
import { launch, operator } from "./support/programs.mjs";

/**
 * Runs the steps of `given` in a boundary of another program, where a list is a nested boundary. It dies at `dieAt`:
 * "do X", "undo X" or "end". Gives the boundary's ref, the receipts, and the key of the undo that it died in.
 */
async function leave(given) {
  const program = launch(async ({ effect, rollbackOnError, given, say, die }) => {
    const reach = (point, facts = {}) => {
      if (point === given.dieAt) {
        say(facts);
        die();
      }
    };
    const change = effect(given.id, (step, { receiptId }) => reach(`do ${step}`, { receiptId }), {
      recover: ({ input, idempotencyKey }) => reach(`undo ${input}`, { idempotencyKey }),
    });
    const run = async (steps) => {
      for (const step of steps) {
        if (Array.isArray(step)) await rollbackOnError(() => run(step));
        else say({ [step]: (await change.run(step)).receipt });
      }
    };
    await rollbackOnError(async ({ ref }) => {
      say({ ref });
      await run(given.steps);
      reach("end");
      if (given.dieAt) throw new Error("declined");
    });
  }, given);
  return Object.assign({}, ...(await program.end(given.dieAt ? "SIGKILL" : 0)));
}

/** This program's definition of what `leave` ran. */
function counterpart(id, { undo, idempotent, version } = {}) {
  const execute = (context) => {
    current.log.push(`undo ${context.input}`);
    return undo?.(context);
  };
  return effect(id, () => assert.fail("it was executed again"), { version, recover: { execute, idempotent } });
}

test("50: a receipt and its key are stored before its executor runs", async () => {
  const execute = (input, { receiptId, idempotencyKey }) => [operator("show", receiptId).receipts[0], idempotencyKey];
  const [stored, key] = await undoable("a", { execute })();
  assert.deepEqual([stored.outcome, stored.executionKey], ["running", key]);
});

test("51: another program undoes a kept boundary in order, with the stored keys, once", async () => {
  const [id, keys] = [fresh(), []];
  const { ref } = await leave({ id, steps: ["a", "b"] });
  const stored = operator("show", ref.id).receipts.map((receipt) => receipt.recoveryKey);
  counterpart(id, { undo: ({ idempotencyKey }) => keys.unshift(idempotencyKey) });
  assert.deepEqual(statuses(await rollback(ref)), ["recovered", "recovered"]);
  assert.deepEqual(statuses(await rollback(ref)), ["already_recovered", "already_recovered"]);
  assert.deepEqual([undone(), keys], [["b", "a"], stored]);
});

test("52: an undo whose end was not recorded is not sent again, and can be confirmed", async () => {
  const id = fresh();
  const { ref, a } = await leave({ id, steps: ["a"], dieAt: "undo a" });
  counterpart(id);
  assert.deepEqual(statuses(await rollback(ref)), ["ambiguous"]);
  await reconcileEffect(a, { outcome: "succeeded", output: null, reason: "seen" });
  assert.deepEqual([statuses(await rollback(ref)), undone()], [["already_recovered"], []]);
});

test("53, 54: only a program that has the effect at its version can undo it", async () => {
  const id = fresh();
  const { ref, a } = await leave({ id, steps: ["a"] });
  assert.equal((await recover(a)).error.code, "EFFECT_RECOVERY_HANDLER_UNAVAILABLE");
  counterpart(id, { version: 2 });
  const result = await rollback(ref);
  assert.deepEqual([result.status, statuses(result), undone()], ["not_possible", ["handler_unavailable"], []]);
  counterpart(id);
  assert.equal((await recover(a)).status, "recovered");
});

test("55, 57: another namespace sees nothing of a receipt", async () => {
  const { receipt } = await undoable("a").run();
  await close();
  configure({ namespace: "other" });
  await assert.rejects(recover(receipt), { code: "EFFECT_RECEIPT_NOT_FOUND" });
  assert.deepEqual([await listScopes(), undone()], [[], []]);
});

test("61: an execution whose program died is unknown, and stays listed", async () => {
  const id = fresh();
  const { ref, receiptId } = await leave({ id, steps: ["a", "b"], dieAt: "do b" });
  counterpart(id);
  const listed = await drain();
  assert.deepEqual(
    listed.map((summary) => [summary.id, summary.attention[0]]),
    [[ref.id, "unknown_outcome"]],
  );
  assert.equal((await getReceipt({ kind: "effect.receipt", id: receiptId, effectId: id })).outcome, "unknown");
  assert.deepEqual(undone(), ["a"]);
});

test("62: a stored irreversible effect is still in the plan", async () => {
  const ref = await kept([irreversible("a")], { recovery: "best-effort" });
  await close();
  assert.deepEqual(statuses(await rollback(ref)), ["irreversible"]);
});

test("64, 65: retention expires a finished scope, but not one that is open", async () => {
  configure({ retention: "1ms" });
  await startWorker();
  const finish = gate();
  const open = scope(async (flow) => {
    await undoable("open", { execute: () => finish })();
    return flow.rollback();
  });
  const { receipt } = await undoable("finished").run();
  await eventually(async () => (await getReceipt(receipt)).recovery === "expired").finally(finish.open);
  assert.equal((await recover(receipt)).status, "expired");
  assert.deepEqual([(await open).status, undone()], ["completed", ["open"]]);
});

test("drain undoes the open boundary of a killed program", async () => {
  const id = fresh();
  await leave({ id, steps: ["a", "b"], dieAt: "end" });
  counterpart(id, { idempotent: "keyed" });
  assert.deepEqual([await drain(), undone()], [[], ["b", "a"]]);
});

test("68: a worker finishes an interrupted rollback by its plan and keys, with effects defined later", async () => {
  const [id, keys] = [fresh(), []];
  const { ref, idempotencyKey } = await leave({ id, steps: ["a", ["b", "c"], "d"], dieAt: "undo c" });
  await startWorker();
  counterpart(id, { idempotent: "keyed", undo: (context) => keys.push(context.idempotencyKey) });
  await eventually(() => undone().length === 3);
  await eventually(async () => (await showScope(ref)).root.result === "undone");
  assert.deepEqual([undone(), keys[0]], [["c", "b", "a"], idempotencyKey]);
});

test("69: a worker tries a failed undo again, and leaves an unknown one to a person", async () => {
  const tries = (name) => undone().filter((each) => each === name).length;
  const flaky = undoable("flaky", {
    undo: () => {
      if (tries("flaky") < 3) throw new Error("down");
    },
  });
  await thrownBy(kept([flaky, undoable("doubtful", { undo: inDoubt }), raise(new Error("declined"))]));
  await startWorker();
  await eventually(() => tries("flaky") === 3);
  await eventually(async () => (await listScopes({ attention: true }))[0].attention.join() === "unknown_outcome");
  assert.equal(tries("doubtful"), 1);
});

test("70: a worker that is stopped finishes the undo in hand, and begins no other", async () => {
  const [id, finish] = [fresh(), gate()];
  await Promise.all(["a", "b"].map((step) => leave({ id, steps: [step], dieAt: "end" })));
  counterpart(id, { idempotent: "keyed", undo: () => finish.then(() => current.log.push("done")) });
  const worker = await startWorker({ concurrency: 1 });
  await eventually(() => undone().length === 1);
  const stopped = worker.stop();
  await listScopes(); // the child has begun to stop
  finish.open();
  await stopped;
  assert.deepEqual([current.log.at(-1), undone().length], ["done", 1]);
  assert.deepEqual((await listScopes()).map((summary) => summary.status).sort(), ["completed", "open"]);
});

test("a worker cannot be stopped from an undo, which it would wait for", async () => {
  const worker = await startWorker();
  const { receipt } = await undoable("a", { undo: () => worker.stop() }).run();
  assert.equal((await recover(receipt)).error.code, "EFFECT_INVALID");
});

test("an operator's rollback is left to a running worker", async () => {
  const ref = await kept([undoable("a")]);
  await startWorker();
  operator("rollback", ref.id, "--reason", "the customer rang");
  await eventually(() => undone().length === 1);
});

test("close waits for the calls under way, and for the child's end", async () => {
  const [begun, finish] = [gate(), gate()];
  const boundary = kept([
    () => {
      begun.open();
      return finish;
    },
    undoable("a"),
  ]);
  await begun;
  const closing = close();
  finish.open();
  await closing;
  assert.equal(childOf(), undefined);
  assert.equal((await showScope(await boundary)).root.result, "kept");
});
