import assert from "node:assert/strict";
import { test } from "node:test";
import { runInNewContext } from "node:vm";
import { close, effect, EffectOutcomeUnknownError, getReceipt, recover } from "ebb-sdk";
import { current, fresh, thrownBy, undoable } from "./support/ledger.mjs";

const nested = (depth, wrap = (inner) => [inner]) => (depth === 0 ? 1 : wrap(nested(depth - 1, wrap)));

/** Each value as an undo gets it from a later child, as input, output and capture. */
async function afterRestart(values) {
  const told = [];
  const echo = effect(fresh(), (input) => input, {
    recover: {
      capture: ({ input }) => input,
      execute: ({ input, output, captured }) => told.push([input, output, captured]),
    },
  });
  const executions = await Promise.all(values.map((value) => echo.run(value)));
  await close();
  for (const { receipt } of executions) assert.equal((await recover(receipt)).status, "recovered");
  return told;
}

async function assertExact(values) {
  assert.deepEqual(
    await afterRestart(values),
    values.map((value) => [value, value, value]),
  );
}

const LEAVES = [
  ...[undefined, null, true, false, 0, -0, 1.5, 0.1 + 0.2, NaN, Infinity, -Infinity, 2 ** 53 - 1, 2 ** 53, -(2 ** 63)],
  ...[1e21, 1e-7, Number.MAX_VALUE, Number.MIN_VALUE, 0n, -5n, 2n ** 63n, -(10n ** 40n)],
  ...["", 'a\0b\r\n\u2028"\\', "\ufeffé😀", "\ud800", "x\udc00y", "$ebb"],
  ...[Buffer.alloc(0), Buffer.from([0, 255, 10]), new Uint8Array([1, 2, 3]).subarray(1)],
  ...[new Date(0), new Date(-1), new Date(1700000000123), new Date(8.64e15), new Date(-8.64e15)],
  ...[new Date("0001-01-01T00:00:00Z"), new Date("9999-12-31T23:59:59.999Z")],
];
const KEYS = ["a", "", "v", "$ebb", "__proto__", "constructor", "toJSON", "\ud800", "0"];

test("each kind of value comes back exactly", async () => {
  const lookalikes = [{ $ebb: "local", v: 1 }, { $ebb: "bytes" }, { constructor: { name: "Map" } }];
  await assertExact([...LEAVES, ...lookalikes, nested(100), "x😀".repeat(300_000)]);
});

test("random structures of them come back exactly", async () => {
  let seed = 20240607;
  const below = (bound) => (seed = (seed * 48271) % 2147483647) % bound;
  const pick = (choices) => choices[below(choices.length)];
  const several = (make) => Array.from({ length: below(4) }, make);
  const random = (depth) =>
    depth === 0
      ? pick(LEAVES)
      : pick([
          () => pick(LEAVES),
          () => several(() => random(depth - 1)),
          () => new Set(several(() => random(depth - 1))),
          () => new Map(several(() => [pick(LEAVES), random(depth - 1)])),
          () => Object.fromEntries(several(() => [pick(KEYS), random(depth - 1)])),
        ])();
  await assertExact(Array.from({ length: 100 }, () => random(4)));
});

test("so do an invalid date, a URL, an object without a prototype and the values of a sandbox", async () => {
  const bare = Object.assign(Object.create(null), { a: 1 });
  const sandboxed = runInNewContext("({ list: [new Date(3)], map: new Map([[1, 2]]) })");
  const told = await afterRestart([new Date(NaN), new URL("https://shop.test/a?b"), bare, sandboxed]);
  const [date, url, ...records] = told.map(([input]) => input);
  assert.ok(date instanceof Date && Number.isNaN(date.getTime()));
  assert.equal(url.href, "https://shop.test/a?b");
  assert.deepEqual(records, [{ a: 1 }, { list: [new Date(3)], map: new Map([[1, 2]]) }]);
});

test("an executor and its caller share their own objects, and the undo gets what was stored", async () => {
  const [input, output] = [{ items: 1 }, { id: 1 }];
  let told;
  const change = undoable("a", {
    execute: (given) => {
      assert.equal(given, input);
      given.items++;
      return output;
    },
    undo: (context) => (told = context),
  });
  const execution = await change.run(input);
  assert.equal(execution.output, output);
  output.id++;
  await recover(execution.receipt);
  assert.deepEqual([told.input, told.output], [{ items: 1 }, { id: 1 }]);
});

test("a value that cannot be stored warns once, and a later child cannot undo with it", async () => {
  class Order {}
  const warnings = [];
  const listen = (warning) => warnings.push(warning);
  process.on("warning", listen);
  const change = undoable("a");
  const { receipt } = await change.run({ order: new Order() });
  await change(Symbol("s"));
  process.off("warning", listen);
  assert.deepEqual(
    warnings.map((warning) => warning.code),
    ["EFFECT_RECOVERY_NOT_DURABLE"],
  );
  assert.match(warnings[0].message, new RegExp(`input of effect "${change.id}" holds an instance of Order`));
  await close();
  assert.equal((await recover(receipt)).status, "unavailable");
});

test("an input past a limit is refused before anything is sent", async () => {
  const change = undoable("a");
  const shared = nested(40, (inner) => [inner, inner, "x".repeat(1000)]);
  const deep = [nested(101), nested(40, (inner) => new Map([[1, inner]])), nested(60, (inner) => new Set([inner]))];
  for (const input of [...deep, shared, "x".repeat(17 * 2 ** 20)]) {
    await assert.rejects(change(input), { code: "EFFECT_LIMIT_EXCEEDED" });
  }
  assert.deepEqual(current.log, []);
  await change(nested(100));
});

test("an output past a limit leaves the outcome unknown", async () => {
  const error = await thrownBy(undoable("a", { execute: () => nested(101) })());
  assert.ok(error instanceof EffectOutcomeUnknownError);
  assert.equal(error.cause.code, "EFFECT_LIMIT_EXCEEDED");
  assert.equal((await getReceipt(error.receipt)).outcome, "unknown");
});

test("a ref or a resource that the child could not read is refused, and the child goes on", async () => {
  const deep = nested(200, (inner) => ({ inner }));
  await assert.rejects(recover(deep), { code: "EFFECT_LIMIT_EXCEEDED" });
  for (const resource of [deep, { type: "order", id: 5n }]) {
    await assert.rejects(undoable("a", { resource: () => resource })(), { code: "EFFECT_RESOURCE_FAILED" });
  }
  const { receipt } = await undoable("b", { resource: () => ({ type: "order", id: "\ud800" }) }).run();
  assert.equal((await getReceipt(receipt)).resource.id, "\ufffd");
});
