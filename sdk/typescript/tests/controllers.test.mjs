// What is particular to a controller in JavaScript. tests/controllers has what holds in every language.
import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { current, EBB } from "./support/ledger.mjs";

const SDK = JSON.stringify(new URL("../dist/controller.mjs", import.meta.url));
const GREETER = `class Greeter { constructor(config) { this.config = config; } invoke() { return this.config.word; } }`;

const manifest = (url) => `
kind: Telo.Application
metadata: { name: App }
logging: { level: warn }
imports: { Console: ebb:console, JS: ebb:javascript }
targets:
  - { name: call, invoke: !ref thing }
  - { invoke: !ref Console.writeLine, inputs: { output: !cel json(steps.call.result) } }
---
kind: Telo.Definition
metadata: { name: Thing }
capability: Telo.Invocable
controllers: ["pkg:telo/local/${url}"]
schema:
  type: object
  properties:
    word: { type: string }
    body: { x-telo-ref: { kind: Telo.Invocable, use: call }, x-telo-provides-zone: true }
---
kind: App.Thing
metadata: { name: thing }
word: hello
body: !ref endless
---
kind: JS.Script
metadata: { name: endless }
code: function* main() { try { for (;;) yield 1; } finally { require("fs").writeFileSync("closed", ""); } }
`;

/** Invokes the controller that `name`, such as "a.mjs#A", finds in `source`. */
function run(name, source, runtime = "js") {
  const cwd = current.folder;
  writeFileSync(join(cwd, name.split("#")[0]), source, { mode: 0o755 });
  writeFileSync(join(cwd, "telo.yaml"), manifest(`${runtime}?path=./${name}`));
  return spawnSync(EBB, ["run", "telo.yaml"], { cwd, encoding: "utf8", timeout: 60_000 });
}

function resultOf(...controller) {
  const { status, stdout, stderr } = run(...controller);
  assert.equal(status, 0, stderr);
  return JSON.parse(stdout);
}

function assertFails(name, source, message) {
  const { status, stderr } = run(name, source);
  assert.equal(status, 1, stderr);
  assert.match(stderr, message);
}

test("a controller is a class or a create, by name or by default, in an ES module or in CommonJS", () => {
  const cases = [
    ["a.mjs#Greeter", `export ${GREETER}`],
    ["a.mjs", `\ufeffexport default ${GREETER}\r\n`],
    ["a.mjs", `${GREETER} export const create = async (config) => new Greeter(config);`],
    ["a.mjs#Made", `${GREETER} export const Made = { Greeter, create(config) { return new this.Greeter(config); } };`],
    ["a.cjs", `module.exports = ${GREETER}`],
    ["a.cjs", `exports.default = ${GREETER}`],
    ["a.js#Greeter", `Object.assign(module.exports, { Greeter: ${GREETER} })`],
  ];
  for (const [name, source] of cases) assert.equal(resultOf(name, source), "hello", source);
});

test("an export that is missing or is no controller is an error that says so", () => {
  assertFails("a.mjs#toString", `export ${GREETER}; export const other = 1;`, /no export "toString".*Greeter, other/);
  assertFails("a.mjs", `export ${GREETER}`, /no default export.*Greeter/);
  assertFails("a.mjs#Made", "export const Made = () => ({});", /"Made" must be a class/);
  assertFails("a.mjs", "export function create() {}", /must return an object/);
});

test("a syntax error shows its line", () => {
  assertFails("a.mjs", "export class A {}\nconst b = ;\n", /Unexpected token[^]*a\.mjs:2/);
  assertFails("a.cjs", "class A {}\nconst b = ;\n", /Unexpected token[^]*a\.cjs:2/);
});

test("an inverse in the wrong place is an error, and is never dropped", () => {
  const cases = [
    ["() => {}", /init\(\) must return a chain/],
    ["ctx.effect('open', () => () => {})", /"open" must return/],
    ["ctx.effect('open', () => ({ undo() {} }))", /"open" must return/],
    ["ctx.effect('open', async () => new Map())", /"open" must return/],
    ["ctx.effect('open', function* () { yield { inverse() {} }; })", /"open" must yield an inverse/],
  ];
  for (const [returned, message] of cases) {
    assertFails("a.mjs", `export const create = () => ({ init: (ctx) => ${returned}, invoke() {} });`, message);
  }
});

test("the package's classes and the host's are interchangeable", () => {
  const source = `
    import { InvokeError, Stream } from ${SDK};
    export const create = (config, ctx) => ({
      async invoke() {
        const missing = await ctx.requireZone("word").catch((error) => error);
        throw new InvokeError("MINE", String([missing instanceof InvokeError, new Error() instanceof InvokeError]), {
          stream: new Stream([]),
        });
      },
    });`;
  assertFails("a.mjs", source, /MINE.*true,false/);
});

test("an executable serves its exports, and an error shows its own line", () => {
  const program = (controller) => `#!${process.execPath}\nimport { serve } from ${SDK};\nserve({ A: ${controller} });`;
  assert.equal(resultOf("a.mjs#A", program(GREETER), "exec"), "hello");
  const { stderr } = run("a.mjs#A", program("{ create: (config, ctx) => ({ invoke: () => ctx.effect() }) }"), "exec");
  assert.match(stderr, /an effect takes a reason[^]*a\.mjs:3/);
});

test("a zone's body keeps its caller's storage, and its very result or exception", () => {
  const source = `
    import { AsyncLocalStorage } from "node:async_hooks";
    const storage = new AsyncLocalStorage();
    const token = Symbol();
    export const create = (config, ctx) => ({
      invoke: () => storage.run("mine", async () => [
        await ctx.withZone("body", (context) => [storage.getStore(), context === ctx.context]),
        token === (await ctx.withZone("body", () => token)),
        token === (await ctx.withZone("body", () => Promise.reject(token)).catch((error) => error)),
      ]),
    });`;
  assert.deepEqual(resultOf("a.mjs", source), [["mine", true], true, true]);
});

test("a stream that is dropped is closed once it is collected", () => {
  const source = `
    import { existsSync } from "node:fs";
    import { setTimeout as sleep } from "node:timers/promises";
    import { setFlagsFromString } from "node:v8";
    import { runInNewContext } from "node:vm";
    setFlagsFromString("--expose-gc");
    export const create = ({ body }) => ({
      async invoke() {
        const first = await body.invoke().then((stream) => stream.next());
        while (!existsSync("closed")) await sleep(10, runInNewContext("gc")());
        return first.value;
      },
    });`;
  assert.equal(resultOf("a.mjs", source), 1);
});
