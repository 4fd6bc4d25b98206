import assert from "node:assert/strict";
import { test } from "node:test";
import { close, dismiss, listScopes, rollbackOnError } from "ebb-sdk";
import { current, gate, inDoubt, kept, raise, thrownBy, undoable } from "./support/ledger.mjs";

const KEY = { name: "checkout", key: "order-1" };
const never = () => assert.fail("the body of a repeat ran");

test("a repeat gets the kept result exactly, also from another child", async () => {
  const result = { total: 2n ** 70n, at: new Date(5), nothing: undefined };
  assert.equal(
    await rollbackOnError(async () => {
      await undoable("a")();
      return result;
    }, KEY),
    result,
  );
  await close();
  assert.deepEqual(await rollbackOnError(never, KEY), result);
  assert.equal(await rollbackOnError(() => "its own", { ...KEY, name: "refund" }), "its own");
});

test("a result of nothing is repeated as nothing", async () => {
  await rollbackOnError(() => undoable("a")(), KEY);
  assert.equal(await rollbackOnError(never, KEY), undefined);
});

test("a key whose first run was wholly undone runs anew", async () => {
  await thrownBy(kept([undoable("a"), raise(new Error("declined"))], KEY));
  await kept([undoable("b")], KEY);
  assert.deepEqual(current.log, ["do a", "undo a", "do b"]);
});

test("a key is busy while its first run lasts", async () => {
  const [begun, finish] = [gate(), gate()];
  const first = kept(
    [
      undoable("a"),
      () => {
        begun.open();
        return finish;
      },
    ],
    KEY,
  );
  await begun;
  await assert.rejects(rollbackOnError(never, KEY), { code: "EFFECT_KEY_BUSY" });
  finish.open();
  await first;
});

test("a key is refused while its first run is unsettled, and after that is dismissed", async () => {
  await thrownBy(kept([undoable("a", { execute: inDoubt })], KEY));
  await assert.rejects(rollbackOnError(never, KEY), { code: "EFFECT_KEY_UNSETTLED" });
  const [listed] = await listScopes({ attention: true });
  assert.equal(await dismiss(listed, "put right by hand"), true);
  assert.deepEqual(await listScopes({ attention: true }), []);
  await assert.rejects(rollbackOnError(never, KEY), { code: "EFFECT_KEY_UNSETTLED" });
});

test("a repeat must have the same inputs", async () => {
  await rollbackOnError(() => 1, { ...KEY, inputs: { cents: 5n, sku: "A" } });
  assert.equal(await rollbackOnError(never, { ...KEY, inputs: { sku: "A", cents: 5n } }), 1);
  const other = { ...KEY, inputs: { cents: 6n, sku: "A" } };
  await assert.rejects(rollbackOnError(never, other), { code: "EFFECT_KEY_MISMATCH" });
  await assert.rejects(rollbackOnError(never, { ...KEY, inputs: { call() {} } }), { code: "EFFECT_INVALID" });
});

test("a result that cannot be stored for a repeat fails the boundary", async () => {
  const body = async () => {
    await undoable("a")();
    return { call() {} };
  };
  await assert.rejects(rollbackOnError(body, KEY), { code: "EFFECT_RECOVERY_NOT_DURABLE", message: /a function/ });
  assert.deepEqual(current.log, ["do a", "undo a"]);
});
