// Other processes on the test's ledger.
import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { createInterface } from "node:readline";
import { afterEach } from "node:test";
import { current, EBB } from "./ledger.mjs";

const SDK = new URL("../../dist/index.mjs", import.meta.url);
const running = new Set();

afterEach(() => {
  for (const program of running) program.kill("SIGKILL");
});

/**
 * Runs the source of `main` in a process group of its own, so it sees nothing of the test's. It gets the SDK's
 * exports, `given`, `say(value)`, and `hear()`, which waits for the test's `go()`.
 */
export function launch(main, given = {}, environment = {}) {
  const source = `
    import { writeSync } from "node:fs";
    import * as sdk from "${SDK}";
    const say = (value) => void writeSync(1, JSON.stringify(value) + "\\n");
    const hear = () => new Promise((resolve) => {
      process.stdin.ref().once("data", () => resolve(void process.stdin.unref()));
    });
    const die = () => process.kill(process.pid, "SIGKILL");
    await (${main})({ ...sdk, say, hear, die, given: ${JSON.stringify(given)} });`;
  const program = spawn(process.execPath, ["--input-type=module", "--eval", source], {
    cwd: current.folder,
    env: { ...process.env, EBB_LEDGER: current.ledger, ...environment },
    stdio: ["pipe", "pipe", "pipe"],
    detached: true,
  });
  running.add(program);
  return observe(program);
}

function observe(program) {
  const lines = createInterface({ input: program.stdout })[Symbol.asyncIterator]();
  let log = "";
  program.stderr.on("data", (chunk) => (log += chunk));
  // The child shares standard error, so this also waits for the child's end.
  const closed = once(program, "close").finally(() => running.delete(program));
  return {
    pid: program.pid,
    go: () => program.stdin.write("\n"),
    async next() {
      const { value, done } = await lines.next();
      assert.ok(!done, `the program ended and said no more: ${log}`);
      return JSON.parse(value);
    },
    /** Gives what else it said. `expected` is its exit code or its signal. */
    async end(expected = 0) {
      const said = [];
      for await (const line of lines) said.push(JSON.parse(line));
      const [code, signal] = await closed;
      assert.equal(signal ?? code, expected, log);
      return said;
    },
  };
}

/** Runs `ebb effects` on the test's ledger, and gives its JSON. */
export function operator(...words) {
  return JSON.parse(execFileSync(EBB, ["effects", ...words, "--ledger", current.ledger, "--json"]));
}
