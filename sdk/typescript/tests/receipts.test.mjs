// One effect, its undo and its unknown outcomes. A number is that of a scenario of the ledger's semantics.
import assert from "node:assert/strict";
import { test } from "node:test";
import {
  effect,
  EffectOutcomeUnknownError,
  getReceipt,
  listScopes,
  reconcileEffect,
  recover,
  rollback,
  scope,
  showScope,
} from "ebb-sdk";
import {
  current,
  fresh,
  inDoubt,
  irreversible,
  kept,
  raise,
  statuses,
  thrownBy,
  undoable,
  undone,
} from "./support/ledger.mjs";

/** The refs of an execution whose outcome is unknown, and of its scope. */
const unknownExecution = (change) => scope(async ({ ref }) => ({ ref, receipt: (await thrownBy(change())).receipt }));

test("1: an undo is told what was done, under a key of its own", async () => {
  const seen = {};
  const change = undoable("a", {
    resource: ({ id }) => ({ type: "seat", id, attributes: { row: 4, aisle: true } }),
    execute: (input, context) => {
      seen.execution = context;
      return { ticket: 7 };
    },
    undo: (context) => (seen.undo = { ...context }),
  });
  const { output, receipt } = await change.run({ id: "4C" });
  const resource = { type: "seat", id: "4C", attributes: { row: 4, aisle: true } };
  const { unitId, ...unit } = await recover(receipt, { reason: "the trip is off" });
  const { idempotencyKey, signal, ...told } = seen.undo;
  assert.deepEqual(unit, { effectIds: [change.id], resource, status: "recovered" });
  assert.deepEqual(told, { input: { id: "4C" }, output, receipt, resource, conflict: "fail", attempt: 1 });
  assert.notEqual(idempotencyKey, seen.execution.idempotencyKey);
  assert.equal(signal.aborted, false);
  assert.equal(seen.execution.receiptId, receipt.id);
  assert.equal((await getReceipt(receipt)).recoveryUnitId, unitId);
});

test("2: a receipt is undone once", async () => {
  const change = undoable("a");
  const { receipt } = await change.run();
  assert.equal((await change.recover(receipt)).status, "recovered");
  assert.equal((await change.recover(receipt)).status, "already_recovered");
  assert.deepEqual(undone(), ["a"]);
});

test("3: a definition does not undo the receipt of another", async () => {
  const { receipt } = await undoable("a").run();
  await assert.rejects(undoable("b").recover(receipt), { code: "EFFECT_RECEIPT_NOT_FOUND" });
  assert.deepEqual(undone(), []);
});

test("4: recover refuses what is no receipt of the ledger", async () => {
  const missing = { kind: "effect.receipt", id: "none", effectId: "none" };
  for (const ref of [missing, {}, null, undefined, "text"]) {
    await assert.rejects(recover(ref), { code: "EFFECT_RECEIPT_NOT_FOUND" });
  }
  await assert.rejects(recover(await kept([undoable("a")])), { code: "EFFECT_SCOPE_NOT_FOUND" });
});

test("5: a capture runs first, and the undo gets it", async () => {
  const { log } = current;
  const change = effect(fresh(), () => void log.push("execute"), {
    recover: {
      capture: ({ input, receipt }) => {
        log.push(`capture ${input} ${receipt.kind}`);
        return "old title";
      },
      execute: ({ captured }) => log.push(`restore ${captured}`),
    },
  });
  await recover((await change.run("page")).receipt);
  assert.deepEqual(log, ["capture page effect.receipt", "execute", "restore old title"]);
});

test("6: a capture that throws stops the effect", async () => {
  const cause = new Error("cannot read");
  let ref;
  const capture = ({ receipt }) => {
    ref = receipt;
    throw cause;
  };
  const error = await thrownBy(irreversible("a", { recover: { capture, execute() {} } })());
  assert.equal(error.code, "EFFECT_CAPTURE_FAILED");
  assert.equal(error.cause, cause);
  assert.deepEqual(current.log, []);
  assert.equal((await recover(ref)).status, "unavailable");
});

test("7: a resource that throws stops the capture and the effect", async () => {
  const cause = new Error("no id");
  const capture = () => current.log.push("capture");
  const error = await thrownBy(irreversible("a", { resource: raise(cause), recover: { capture, execute() {} } })());
  assert.equal(error.code, "EFFECT_RESOURCE_FAILED");
  assert.equal(error.cause, cause);
  assert.deepEqual(current.log, []);
});

test("8: what cannot be stored is undone in its own process", async () => {
  const input = { call() {} };
  const cycle = {};
  cycle.self = cycle;
  let told;
  const change = effect(fresh(), () => 1, {
    recover: { capture: () => cycle, execute: (context) => (told = context) },
  });
  assert.equal((await recover((await change.run(input)).receipt)).status, "recovered");
  assert.equal(told.input, input);
  assert.equal(told.captured, cycle);
});

test("38: an unknown execution is not undone", async () => {
  const own = new EffectOutcomeUnknownError("no answer came", { request: "r1" });
  const { ref, receipt } = await unknownExecution(undoable("a", { execute: raise(own) }));
  assert.equal(own.receipt, receipt);
  assert.deepEqual(own.details, { request: "r1" });
  assert.equal((await recover(receipt)).status, "ambiguous");
  const result = await rollback(ref);
  assert.deepEqual([result.status, statuses(result), undone()], ["not_possible", ["ambiguous"], []]);
});

test("39: confirmed as done, it is undone with the output that was given", async () => {
  let told;
  const { ref, receipt } = await unknownExecution(undoable("a", { execute: inDoubt, undo: (c) => (told = c.output) }));
  await rollback(ref);
  const settled = await reconcileEffect(receipt, { outcome: "succeeded", output: { id: 9n }, reason: "seen" });
  assert.deepEqual([settled.outcome, settled.recovery], ["succeeded", "available"]);
  assert.equal((await rollback(ref)).status, "completed");
  assert.deepEqual(told, { id: 9n });
});

test("40: confirmed as failed, it leaves nothing to undo", async () => {
  const { ref, receipt } = await unknownExecution(undoable("a", { execute: inDoubt }));
  await reconcileEffect(receipt, { outcome: "failed", reason: "not there" });
  assert.equal((await recover(receipt)).status, "unavailable");
  const result = await rollback(ref);
  assert.deepEqual([result.status, result.units], ["completed", []]);
});

test("41: only the right ref of an unknown outcome is reconciled", async () => {
  const { receipt } = await unknownExecution(undoable("a", { execute: inDoubt }));
  const settled = (await undoable("b").run()).receipt;
  const ambiguous = { code: "EFFECT_OUTCOME_AMBIGUOUS" };
  for (const ref of [settled, { ...receipt, effectId: "other" }, { ...receipt, effectVersion: 2 }, {}, null]) {
    await assert.rejects(reconcileEffect(ref, { outcome: "failed", reason: "guess" }), ambiguous);
  }
  await assert.rejects(reconcileEffect(receipt, { outcome: "succeeded", output() {}, reason: "seen" }), ambiguous);
  assert.equal((await getReceipt(receipt)).outcome, "unknown");
});

test("42: an unknown undo is not sent again, and can be confirmed", async () => {
  const { receipt } = await undoable("a", { undo: inDoubt }).run();
  assert.equal((await recover(receipt)).status, "ambiguous");
  assert.equal((await recover(receipt)).status, "ambiguous");
  await reconcileEffect(receipt, { outcome: "succeeded", output: null, reason: "seen" });
  assert.equal((await recover(receipt)).status, "already_recovered");
  assert.deepEqual(undone(), ["a"]);
});

test("43: an unknown undo that is confirmed as failed can be tried again", async () => {
  const { receipt } = await undoable("a", {
    undo: () => {
      if (undone().length === 1) inDoubt();
    },
  }).run();
  await recover(receipt);
  const settled = await reconcileEffect(receipt, { outcome: "failed", reason: "not there" });
  assert.deepEqual([settled.id, settled.outcome, settled.recovery], [receipt.id, "succeeded", "available"]);
  assert.equal((await recover(receipt)).status, "recovered");
  assert.deepEqual(undone(), ["a", "a"]);
});

test("63: a reconciliation keeps its reason, and cannot be repeated", async () => {
  const { receipt } = await unknownExecution(undoable("a", { execute: inDoubt }));
  const resolution = { outcome: "succeeded", output: 1, reason: "the bank's statement has it" };
  await reconcileEffect(receipt, resolution);
  await assert.rejects(reconcileEffect(receipt, resolution), { code: "EFFECT_OUTCOME_AMBIGUOUS" });
  assert.match(JSON.stringify((await showScope(receipt)).receipts[0].audit), /the bank's statement has it/);
});

test("a receipt is a frozen snapshot, with a summary of the error", async () => {
  class Declined extends Error {}
  const cases = [
    [new Declined("no funds"), { code: "Declined", message: "no funds" }],
    [Object.assign(new Error("lone \ud800"), { code: "E_OWN" }), { code: "E_OWN", message: "lone \ufffd" }],
    ["only text", { code: "UnknownError", message: "only text" }],
    [undefined, { code: "UnknownError", message: "undefined" }],
    [Object.create(null), { code: "UnknownError", message: "an object without a message was thrown" }],
    [{ toString: assert.fail }, { code: "UnknownError", message: "the exception cannot be read" }],
  ];
  for (const [thrown, summary] of cases) {
    let id;
    const change = undoable("a", {
      execute: (input, context) => {
        id = context.receiptId;
        throw thrown;
      },
    });
    assert.equal(await thrownBy(change()), thrown);
    const receipt = await getReceipt({ kind: "effect.receipt", id, effectId: change.id });
    assert.deepEqual([receipt.outcome, receipt.error], ["failed", summary]);
    assert.ok(Object.isFrozen(receipt) && Object.isFrozen(receipt.error));
  }
  assert.deepEqual(await listScopes({ attention: true }), []);
});

test("an undo sees the caller's signal and conflict, and its error is data", async () => {
  const { signal } = new AbortController();
  let told;
  const change = undoable("a", {
    undo: (context) => {
      told = context;
      throw new RangeError("too late");
    },
  });
  const unit = await recover((await change.run()).receipt, { signal, conflict: "force" });
  assert.deepEqual([unit.status, unit.error], ["failed", { code: "RangeError", message: "too late" }]);
  assert.equal(told.signal, signal);
  assert.equal(told.conflict, "force");
});

test("an effect whose undo is unneeded is admitted, and counts as undone", async () => {
  const ref = await kept([irreversible("a", { recover: { unneeded: "it expires" } })]);
  assert.equal((await rollback(ref)).status, "completed");
});

test("onConflict keeps an undo from overwriting another scope's change", async () => {
  const resource = () => [{ type: "page", id: "home" }];
  const change = irreversible("a", { resource, recover: { execute() {}, onConflict: "list" } });
  const { receipt } = await change.run();
  await new Promise((resolve) => setTimeout(resolve, 5)); // the ledger orders scopes by its clock
  await change();
  assert.equal((await recover(receipt)).status, "conflict");
  assert.equal((await recover(receipt, { conflict: "force" })).status, "recovered");
});
