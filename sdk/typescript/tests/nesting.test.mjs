// Nested boundaries, and passive scopes. A number is that of a scenario of the ledger's semantics.
import assert from "node:assert/strict";
import { test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { close, rollback, rollbackOnError, scope } from "ebb-sdk";
import { current, gate, irreversible, kept, raise, statuses, thrownBy, undoable, undone } from "./support/ledger.mjs";

const BEST_EFFORT = { recovery: "best-effort" };
const TERMINAL = { code: "EFFECT_SCOPE_TERMINAL" };
const failure = new Error("the body failed");

const child = (effects, options) => () => kept(effects, options);

test("28: a child is one row of its parent, and is undone in its place", async () => {
  const [b, c] = [undoable("b"), undoable("c")];
  const result = await rollback(await kept([undoable("a"), child([b, c]), undoable("d")]));
  assert.deepEqual(undone(), ["d", "c", "b", "a"]);
  assert.equal(result.units.length, 3);
  assert.deepEqual(result.units[1].effectIds, [b.id, c.id]);
});

test("29: a child that undid itself is not undone again", async () => {
  const ref = await kept([() => thrownBy(kept([undoable("a"), raise(failure)]))]);
  assert.deepEqual([statuses(await rollback(ref)), undone()], [["already_recovered"], ["a"]]);
});

test("30: nor is a child that was undone by its ref", async () => {
  const ref = await kept([async () => rollback(await kept([undoable("a")]))]);
  assert.deepEqual([statuses(await rollback(ref)), undone()], [["already_recovered"], ["a"]]);
});

test("31: an effect is undone before those that its executor called", async () => {
  const [x, y] = [undoable("x"), undoable("y")];
  await rollback(await kept([undoable("p", { execute: () => x().then(() => y()) })]));
  assert.deepEqual(undone(), ["p", "y", "x"]);
});

test("32: a parent's rollback stops a live child, which undoes itself", async () => {
  const [begun, rolling] = [gate(), gate()];
  const result = await rollbackOnError(async (parent) => {
    const live = assert.rejects(
      kept([
        undoable("a"),
        () => {
          begun.open();
          return rolling;
        },
        undoable("b"),
      ]),
      TERMINAL,
    );
    await begun;
    const pass = parent.rollback();
    rolling.open();
    await live;
    return pass;
  });
  assert.deepEqual([statuses(result), current.log], [["already_recovered"], ["do a", "undo a"]]);
});

test("33: a signal that fires inside a child cancels its row and the parent", async () => {
  const controller = new AbortController();
  const ref = await kept([child([undoable("a"), undoable("b", { undo: () => controller.abort() })])]);
  const result = await rollback(ref, { signal: controller.signal });
  assert.deepEqual([result.status, statuses(result), undone()], ["cancelled", ["cancelled"], ["b"]]);
});

test("34: a child with only an irreversible effect is an irreversible row", async () => {
  const result = await rollback(await kept([child([irreversible("a")], BEST_EFFORT)]));
  assert.deepEqual([result.status, statuses(result)], ["not_possible", ["irreversible"]]);
});

test("35: a failed undo outweighs an irreversible effect in a child's row", async () => {
  const effects = [undoable("a", { undo: raise(failure) }), irreversible("b")];
  const result = await rollback(await kept([child(effects, BEST_EFFORT)]));
  assert.deepEqual([result.status, statuses(result)], ["failed", ["failed"]]);
});

test("36: a parent waits for a child that it did not await", async () => {
  await rollbackOnError(() => void kept([() => sleep(20), undoable("a")]));
  assert.deepEqual(current.log, ["do a"]);
});

test("37: a child cannot roll back its ancestor", async () => {
  await rollbackOnError(async (parent) => {
    await undoable("a")();
    await rollbackOnError(async () => {
      await assert.rejects(parent.rollback(), TERMINAL);
      await assert.rejects(rollback(parent.ref), TERMINAL);
    });
    await undoable("b")();
  });
  assert.deepEqual(current.log, ["do a", "do b"]);
});

test("44: a passive scope is undone when that is asked for", async () => {
  const effects = await scope(async ({ ref }) => {
    await undoable("a")();
    return ref;
  });
  assert.deepEqual(undone(), []);
  assert.deepEqual([(await rollback(effects)).status, undone()], ["completed", ["a"]]);
});

test("45: a passive scope that throws undoes nothing", async () => {
  let effects;
  const body = async ({ ref }) => {
    effects = ref;
    await irreversible("a")();
    await undoable("b")();
    throw failure;
  };
  assert.equal(await thrownBy(scope(body)), failure);
  assert.deepEqual(undone(), []);
  assert.equal((await rollback(effects)).status, "partial");
});

test("46: a passive scope that rolled itself back refuses effects, and still returns", async () => {
  const value = await scope(async (flow) => {
    await undoable("a")();
    await flow.rollback();
    await assert.rejects(undoable("b")(), TERMINAL);
    return "done";
  });
  assert.deepEqual([value, current.log], ["done", ["do a", "undo a"]]);
});

test("47: a passive scope that is joined by its key can undo what came before", async () => {
  const first = await scope(
    async ({ ref }) => {
      await undoable("a")();
      return ref;
    },
    { key: "turn" },
  );
  await close();
  const second = await scope(
    async (flow) => {
      await undoable("b")();
      await flow.rollback();
      return flow.ref;
    },
    { key: "turn" },
  );
  assert.deepEqual([second, undone()], [first, ["b", "a"]]);
});

test("48: once it is rolled back, it takes no more effects", async () => {
  await rollback(
    await scope(
      async ({ ref }) => {
        await undoable("a")();
        return ref;
      },
      { key: "turn" },
    ),
  );
  await assert.rejects(
    scope(() => undoable("b")(), { key: "turn" }),
    TERMINAL,
  );
  assert.deepEqual(current.log, ["do a", "undo a"]);
});

test("49: a passive scope that is cancelled undoes nothing, and its ref still works", async () => {
  let effects;
  const body = async ({ ref }) => {
    effects = ref;
    await undoable("a")();
    return AbortSignal.abort().throwIfAborted();
  };
  await assert.rejects(scope(body), { name: "AbortError" });
  assert.deepEqual(undone(), []);
  assert.deepEqual([(await rollback(effects)).status, undone()], ["completed", ["a"]]);
});

test("the exception of an undo in a child reaches the parent's caller", async () => {
  const own = new Error("the undo failed");
  const error = await thrownBy(kept([child([undoable("a", { undo: raise(own) })]), raise(failure)]));
  assert.equal(error.cause, failure);
  assert.equal(error.recoveryError, own);
});
