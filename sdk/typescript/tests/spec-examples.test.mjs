// The examples of the Effects spec, read from where it lies, with only their import changed.
import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { existsSync, mkdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { join } from "node:path";
import { test } from "node:test";
import { fileURLToPath } from "node:url";
import { current } from "./support/ledger.mjs";

const PACKAGE = fileURLToPath(new URL("..", import.meta.url));
const SPEC = join(process.env.EBB_SHARED ?? join(PACKAGE, "../../../shared"), "specs/crux-effects.txt");
const TSC = createRequire(import.meta.url).resolve("typescript/bin/tsc");

/** What the examples use and do not define. */
const SURROUNDINGS = `
  const note = (what: string) => async (id: string, options: { idempotencyKey: string }) => console.log(what, id);
  const accounts = { archive: note("archive"), restore: note("restore") };
  const scope = await rollbackOnError((boundary) => boundary.ref);
  const run = async () => {
    await effect("stubborn", () => 1, { recover: () => Promise.reject(new Error("down")) })();
    throw new Error("declined");
  };`;

function programOf(spec) {
  const imports = spec.match(/^import \{[^}]*\} from "@use-crux\/core\/effect";/m)[0];
  const statements = spec.match(/^(?:const |await |try \{)[^]*?^(?:\}\);|\);|\})$/gm);
  // Several examples declare a `result`.
  const apart = statements.map((text) =>
    text.startsWith("const result") ? `{${text} console.log(result.status)}` : text,
  );
  return [imports.replace("@use-crux/core/effect", "ebb-sdk"), SURROUNDINGS, ...apart].join("\n");
}

function node(...words) {
  const { status, stdout, stderr } = spawnSync(process.execPath, words, { cwd: current.folder, encoding: "utf8" });
  assert.equal(status, 0, stdout + stderr);
  return { stdout, stderr };
}

test("the spec's examples type-check and run", { skip: !existsSync(SPEC) && "the spec is absent" }, () => {
  mkdirSync(join(current.folder, "node_modules"));
  symlinkSync(PACKAGE, join(current.folder, "node_modules", "ebb-sdk"));
  writeFileSync(join(current.folder, "examples.mts"), programOf(readFileSync(SPEC, "utf8")));
  node(TSC, "--strict", "--skipDefaultLibCheck", "--target", "es2022", "--module", "node16", "examples.mts");
  const { stdout, stderr } = node("examples.mjs");
  assert.match(stdout, /^archive (\w+)\nrestore \1\nrecovered\narchive \1\ncompleted\n$/);
  assert.match(stderr, /^failed$/m);
});
