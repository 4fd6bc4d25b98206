import assert from "node:assert/strict";
import { test } from "node:test";
import { drain, getReceipt, listScopes, rollback, rollbackOnError } from "ebb-sdk";
import { current, irreversible, kept, raise, thrownBy, undoable } from "./support/ledger.mjs";

test("it is sent once the outermost boundary is kept, with its input as it was", async () => {
  const inputs = [];
  const resource = ({ to }) => ({ type: "inbox", id: to });
  const mail = irreversible("mail", { execute: (input) => inputs.push(input), resource });
  const result = await rollbackOnError(async () => {
    const letter = { to: "ada", total: 2n ** 70n };
    const receipt = await rollbackOnError(() => mail.afterKept(letter));
    letter.to = "someone else";
    await undoable("charge")();
    assert.equal((await getReceipt(receipt)).outcome, "queued");
    return "booked";
  });
  assert.equal(result, "booked");
  assert.deepEqual(current.log, ["do charge", "do mail"]);
  assert.deepEqual(inputs, [{ to: "ada", total: 2n ** 70n }]);
  assert.equal((await listScopes({ resource: "inbox:ada" })).length, 1);
});

test("a rollback drops it, and a later one ignores it", async () => {
  const mail = undoable("mail");
  const declined = new Error("declined");
  let receipt;
  const queue = async () => (receipt = await mail.afterKept());
  assert.equal(await thrownBy(kept([queue, raise(declined)])), declined);
  assert.equal((await getReceipt(receipt)).outcome, "dropped");
  assert.equal((await rollback(await kept([queue]))).status, "completed");
  assert.deepEqual(current.log, ["do mail"]);
});

test("its failure is listed instead of thrown, and a drain sends it again", async () => {
  const failures = [new Error("the mail server is down")];
  const mail = irreversible("mail", { execute: () => (failures.length > 0 ? raise(failures.pop())() : "sent") });
  await kept([mail.afterKept]);
  assert.deepEqual((await listScopes({ attention: true }))[0].attention, ["unsent_action"]);
  assert.deepEqual(await drain(), []);
  assert.deepEqual(current.log, ["do mail", "do mail"]);
});

test("outside a boundary it is sent at once", async () => {
  const receipt = await irreversible("mail").afterKept();
  assert.equal((await getReceipt(receipt)).outcome, "succeeded");
});

test("an input that cannot be stored is refused", async () => {
  const error = await thrownBy(irreversible("mail").afterKept({ render: () => "" }));
  assert.equal(error.code, "EFFECT_RECOVERY_NOT_DURABLE");
  assert.deepEqual(current.log, []);
});
