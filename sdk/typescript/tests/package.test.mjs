// What the package offers, and how it answers a wrong use.
import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { join } from "node:path";
import { test } from "node:test";
import { fileURLToPath } from "node:url";
import * as sdk from "ebb-sdk";
import { current, EBB, fresh, kept, raise, thrownBy, undoable, undone } from "./support/ledger.mjs";

const require = createRequire(import.meta.url);
const { close, configure, drain, effect, listScopes, recover, rollback, rollbackOnError, scope, startWorker } = sdk;
const nothing = () => undefined;

test("import and require give the same functions and classes, and share their boundaries", async () => {
  const required = require("ebb-sdk");
  const names = `CruxEffectError EFFECT_ERROR_CODES EffectError EffectOutcomeUnknownError RollbackError close configure
    dismiss drain effect getReceipt listScopes reconcileEffect recover rollback rollbackOnError scope showScope
    startWorker`.split(/\s+/);
  assert.deepEqual(Object.keys(required).sort(), names);
  for (const name of names) assert.equal(sdk[name], required[name]);
  const change = required.effect(fresh(), nothing, { recover: () => current.log.push("undo a") });
  await thrownBy(kept([change, undoable("b"), raise(new Error("declined"))]));
  assert.deepEqual(undone(), ["b", "a"]);
});

test("the controller's side loads without Ebb, and serves only under it", async () => {
  const [imported, required] = [await import("ebb-sdk/controller"), require("ebb-sdk/controller")];
  assert.deepEqual(Object.keys(required).sort(), ["InvokeError", "Stream", "serve"]);
  for (const name of Object.keys(required)) assert.equal(imported[name], required[name]);
  const program = `require(${JSON.stringify(require.resolve("ebb-sdk/controller"))}).serve({})`;
  const { status, stderr } = spawnSync(process.execPath, ["--eval", program]);
  assert.equal(status, 1);
  assert.match(String(stderr), /only Ebb can start/);
});

test("the types fit their uses, from ES modules and from CommonJS", () => {
  const project = fileURLToPath(new URL("types", import.meta.url));
  const { status, stdout } = spawnSync(process.execPath, [require.resolve("typescript/bin/tsc"), "--project", project]);
  assert.equal(status, 0, String(stdout));
});

test("the error codes are those of the C++ library, in its order", () => {
  const header = readFileSync(new URL("../../../include/ebb/effects.hpp", import.meta.url), "utf8");
  const codes = header.match(/kEffectErrorCodes\{[^}]*/)[0].match(/EFFECT_\w+/g);
  assert.deepEqual(sdk.EFFECT_ERROR_CODES, codes);
});

test("a definition has its id, version and tag, and `recover` only if it has an undo", () => {
  const id = fresh();
  const [plain, newer] = [effect(id, nothing), effect(id, nothing, { version: 2, recover: nothing })];
  assert.deepEqual([plain.id, plain.version, plain._tag, "recover" in plain], [id, 1, "EffectDefinition", false]);
  assert.deepEqual([newer.version, typeof newer.recover], [2, "function"]);
});

test("56: an id and a version are defined once", () => {
  const { id } = effect(fresh(), nothing);
  assert.throws(() => effect(id, nothing, { version: 1 }), { code: "EFFECT_DUPLICATE_ID" });
});

test("a definition's unknown or unusable option is an error that names it", () => {
  const cases = [
    [{ capture: nothing }, /"capture"/],
    [{ recover: { execute: nothing, retry: 3 } }, /"retry"/],
    [{ recover: { unneeded: "it expires", execute: nothing } }, /"execute"/],
    [{ recover: { unneeded: true } }, /unneeded/],
    [{ recover: { capture: nothing } }, /executor of the recover/],
    [{ recover: null }, /recover/],
    [{ verify: { check: nothing, before: 1 } }, /"before"/],
    [{ verify: { after: 1 } }, /verify.check/],
    [{ resource: { type: "order" } }, /resource/],
    [{ refused: true }, /refused/],
    [{ idempotent: true }, /idempotent/],
    [{ version: "2" }, /version/],
  ];
  for (const [options, message] of cases) {
    assert.throws(() => effect(fresh(), nothing, options), { code: "EFFECT_INVALID", message });
  }
});

test("so is that of a call", async () => {
  const ref = await kept([undoable("a")]);
  const calls = [
    [() => rollbackOnError(nothing, { timeout: 1 }), /"timeout"/],
    [() => rollbackOnError(nothing, { recovery: "passive" }), /recovery/],
    [() => rollbackOnError(nothing, { order: "random" }), /order/],
    [() => rollbackOnError(Promise.resolve()), /body/],
    [() => scope(nothing, { inputs: 1 }), /"inputs"/],
    [() => rollback(ref, { force: true }), /"force"/],
    [() => rollback(ref, { conflict: "always" }), /conflict/],
    [() => recover(ref, { signal: true }), /signal/],
    [() => listScopes({ name: "x" }), /"name"/],
    [() => drain({ concurrency: 0 }), /concurrency/],
    [() => startWorker({ poll: 1 }), /"poll"/],
    [async () => configure({ database: "x" }), /"database"/],
    [() => rollbackOnError(close), /close/],
  ];
  for (const [call, message] of calls) await assert.rejects(call, { code: "EFFECT_INVALID", message });
  assert.deepEqual(undone(), []);
});

test("settings are fixed while the ledger is open", async () => {
  await undoable("a")();
  configure({ ledger: current.ledger });
  assert.throws(() => configure({ ledger: "memory" }), { code: "EFFECT_INVALID" });
  await close();
  configure({ ledger: "memory" });
  assert.deepEqual(await listScopes(), []);
});

test("a ledger that cannot be opened says why, and the next call tries again", async () => {
  const ledger = join(current.folder, "notes.txt");
  writeFileSync(ledger, "These are notes, and no database.".repeat(50));
  configure({ ledger });
  await assert.rejects(undoable("a")(), { code: "EFFECT_STORE_FORMAT" });
  configure({ ledger: current.ledger, lease: "soon" });
  await assert.rejects(undoable("b")(), { code: "EFFECT_INVALID", message: /lease/ });
  configure({ lease: 5000 });
  await undoable("c")();
  assert.deepEqual(current.log, ["do c"]);
});

test("so does a binary that cannot be started", async (t) => {
  t.after(() => (process.env.EBB_BINARY = EBB));
  const cases = [
    [join(current.folder, "none"), /none ENOENT/],
    [join(EBB, "x"), /started/],
    ["false", /exited with 1/],
  ];
  for (const [binary, message] of cases) {
    process.env.EBB_BINARY = binary;
    await assert.rejects(undoable("a")(), { code: "EFFECT_STORE_UNAVAILABLE", message });
  }
  process.env.EBB_BINARY = EBB;
  await undoable("b")();
  assert.deepEqual(current.log, ["do b"]);
});

test("a test runner's fake timers do not stop the ledger", async (t) => {
  t.mock.timers.enable({ now: Date.now() + 3_600_000 });
  await thrownBy(kept([undoable("a"), raise(new Error("declined"))]));
  assert.deepEqual(undone(), ["a"]);
});
