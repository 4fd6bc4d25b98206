// What callers do without meaning to.
import assert from "node:assert/strict";
import { once } from "node:events";
import { rmSync } from "node:fs";
import { test } from "node:test";
import { drain, effect, listScopes, recover, rollback, rollbackOnError } from "ebb-sdk";
import { current, fresh, kept, killChild, raise, thrownBy, undoable, undone } from "./support/ledger.mjs";

const codeOf = async (promise) => (await thrownBy(promise)).code;

test("an input that is changed after the call is sent as it was stored", async () => {
  const seen = [];
  const charge = effect(fresh(), ({ id }) => void seen.push(`do ${id}`), {
    resource: ({ id }) => ({ type: "order", id }),
    recover: {
      capture: ({ input }) => input.id,
      execute: ({ input, captured, resource }) => void seen.push(`undo ${input.id} ${captured} ${resource.id}`),
    },
  });
  const order = {};
  const ref = await kept([() => Promise.all(["a", "b"].map((id) => charge(Object.assign(order, { id }))))]);
  await rollback(ref);
  assert.deepEqual(seen.sort(), ["do a", "do b", "undo a a a", "undo b b b"]);
});

test("a child that replaces a dead one makes no new ledger", async () => {
  const charge = undoable("charge");
  await rollbackOnError(() => charge(), { key: "k" });
  killChild();
  for (const file of ["", "-wal", "-shm"]) rmSync(current.ledger + file);
  assert.equal(await codeOf(rollbackOnError(() => charge(), { key: "k" })), "EFFECT_STORE_MISSING");
  assert.deepEqual(current.log, ["do charge"]);
});

test("an executor's signal fires when the child dies", async () => {
  const waiting = undoable("a", { execute: async (_, { signal }) => void (killChild(), await once(signal, "abort")) });
  assert.equal(await codeOf(waiting()), "EFFECT_OUTCOME_AMBIGUOUS");
});

test("an answer that would have to be awaited is refused, or proves nothing", async () => {
  for (const name of ["resource", "refused", "unknown"]) {
    assert.throws(() => undoable("a", { [name]: async () => true }), /must not be async/);
  }
  const rejecting = () => Promise.reject(new Error("too late"));
  const execute = raise(Object.assign(new Error("it failed"), { code: "OWN" }));
  assert.equal(await codeOf(undoable("a", { resource: rejecting })()), "EFFECT_RESOURCE_FAILED");
  assert.equal(await codeOf(undoable("a", { execute, refused: rejecting })()), "OWN");
  assert.equal(await codeOf(undoable("a", { execute, unknown: rejecting })()), "EFFECT_OUTCOME_AMBIGUOUS");
  assert.equal(await codeOf(undoable("a", { execute, refused: (e) => e.message.match(/failed/) })()), "EFFECT_REFUSED");
});

test("a status by any name is doubt, and so is a refusal after a client's own retry", async () => {
  const outcomeOf = (fields) => codeOf(undoable("a", { execute: raise(Object.assign(new Error(), fields)) })());
  const afterRetries = { code: "ECONNREFUSED", $metadata: { attempts: 3 } };
  for (const fields of [{ status_code: 503 }, { http_status: 408 }, { httpStatus: 500 }, { code: 502 }, afterRetries]) {
    assert.equal(await outcomeOf(fields), "EFFECT_OUTCOME_AMBIGUOUS", JSON.stringify(fields));
  }
  assert.equal(await outcomeOf({ code: "ECONNREFUSED", $metadata: { attempts: 1 } }), "ECONNREFUSED");
  assert.equal(await outcomeOf({ code: "EFFECT_REFUSED", cause: { status: 500 } }), "EFFECT_REFUSED");
});

test("an undo that is a method keeps its object, and a decimal is stored as its text", async () => {
  class Decimal {
    toJSON = () => "1.50";
  }
  class Refunds {
    #made = [];
    execute({ output }) {
      this.#made.push(output);
    }
    get made() {
      return this.#made;
    }
  }
  const refunds = new Refunds();
  const { receipt } = await effect(fresh(), () => ({ amount: new Decimal() }), { recover: refunds }).run();
  await recover(receipt);
  assert.deepEqual(refunds.made, [{ amount: "1.50" }]);
});

test("a listed scope has the ref that undoes it", async () => {
  await kept([undoable("a")]);
  await rollback((await listScopes())[0].ref);
  assert.deepEqual([undone(), await drain()], [["a"], []]);
});

test("a key that is undefined is none, and one that is not Unicode is refused", async () => {
  const options = { key: undefined, inputs: { order: 1 } };
  assert.deepEqual([await rollbackOnError(() => 1, options), await rollbackOnError(() => 2, options)], [1, 2]);
  assert.equal(await codeOf(rollbackOnError(() => 1, { key: "\ud800" })), "EFFECT_INVALID");
});
