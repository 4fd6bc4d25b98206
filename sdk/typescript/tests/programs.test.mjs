// A program that is frozen, busy or signalled, or that just ends.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { randomUUID } from "node:crypto";
import { existsSync, rmSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { configure, drain, effect, getReceipt, listScopes, startWorker } from "ebb-sdk";
import { childOf, current, EBB, eventually, fresh, undone } from "./support/ledger.mjs";
import { launch } from "./support/programs.mjs";

const { EBB_TEST_POSTGRES: POSTGRES, EBB_TEST_POSTGRES_BIN: POSTGRES_BIN } = process.env;
const SHORT_LEASE = { EBB_LEASE: "500ms" };

const STORES = {
  SQLite: () => undefined,
  PostgreSQL() {
    const name = `sdk_${randomUUID().replaceAll("-", "")}`;
    execFileSync(join(POSTGRES_BIN, "psql"), ["-q", POSTGRES, "-c", `CREATE DATABASE ${name}`]);
    current.ledger = POSTGRES.replace("/postgres?", `/${name}?`);
    configure({ ledger: current.ledger });
  },
};

/** Makes this process a worker that can undo the effect `id`. */
async function standBy(id) {
  effect(id, () => undefined, { recover: ({ input }) => current.log.push(`undo ${input}`) });
  await startWorker();
}

for (const [store, use] of Object.entries(STORES)) {
  const options = { skip: store === "PostgreSQL" && !POSTGRES };

  test(`${store}: a frozen program loses its work, and does not send what was waiting`, options, async () => {
    use();
    const id = fresh();
    await standBy(id);
    const program = launch(
      async ({ effect, rollbackOnError, given, say }) => {
        const change = effect(given.id, (step) => say(`do ${step}`), { recover: ({ input }) => say(`undo ${input}`) });
        const error = await rollbackOnError(async () => {
          await change("a");
          const second = change("b");
          setImmediate(() => process.kill(process.pid, "SIGSTOP")); // just after the request is written
          await second;
        }).catch((thrown) => thrown);
        say(error.code);
        await change("c");
      },
      { id },
      SHORT_LEASE,
    );
    await eventually(() => undone().includes("a"));
    process.kill(program.pid, "SIGCONT");
    assert.deepEqual(await program.end(), ["do a", "EFFECT_OUTCOME_AMBIGUOUS", "do c"]);
    await eventually(async () => (await listScopes({ attention: true })).length === 0);
    assert.deepEqual(undone(), ["a"]);
  });

  test(`${store}: a busy program keeps its work past a lease`, options, async () => {
    use();
    const id = fresh();
    await standBy(id);
    const program = launch(
      async ({ effect, rollbackOnError, given, say }) => {
        const change = effect(given.id, (step) => say(step), { recover() {} });
        await rollbackOnError(async () => {
          await change("a");
          const second = change("b");
          await new Promise(setImmediate);
          for (const end = Date.now() + 1300; Date.now() < end;);
          await second;
        });
      },
      { id },
      { EBB_LEASE: "1s" },
    );
    assert.deepEqual([await program.end(), undone()], [["a", "b"], []]);
  });
}

test("an executor's signal fires when its scope is lost", async () => {
  const id = fresh();
  await standBy(id);
  const program = launch(
    async ({ effect, rollbackOnError, given, say }) => {
      const execute = async (step, { signal }) => {
        if (step === "a") return;
        process.kill(process.pid, "SIGSTOP");
        await new Promise((resolve) => signal.addEventListener("abort", resolve));
        signal.throwIfAborted();
      };
      const change = effect(given.id, execute, { recover() {} });
      await rollbackOnError(() => change("a").then(() => change("b"))).catch((error) => say(error.code));
    },
    { id },
    SHORT_LEASE,
  );
  await eventually(() => undone().includes("a"));
  process.kill(program.pid, "SIGCONT");
  assert.deepEqual(await program.end(), ["EFFECT_OUTCOME_AMBIGUOUS"]);
});

for (const signal of ["SIGINT", "SIGTERM"]) {
  test(`${signal} to the group leaves a program its chance to finish`, async () => {
    const program = launch(
      async ({ effect, rollbackOnError, given, say }) => {
        const change = effect("step", (step) => say(step), { recover() {} });
        const signalled = new Promise((resolve) => process.once(given.signal, resolve));
        await rollbackOnError(() =>
          change("a")
            .then(() => signalled)
            .then(() => change("b")),
        );
      },
      { signal },
    );
    await program.next();
    process.kill(-program.pid, signal);
    assert.deepEqual(await program.end(), ["b"]);
    assert.deepEqual(
      (await listScopes()).map((summary) => summary.result),
      ["kept"],
    );
  });
}

test("a program that has no handler for a signal dies of it, and its child ends", async () => {
  const program = launch(({ rollbackOnError, say }) => rollbackOnError(() => new Promise(() => say("open"))));
  await program.next();
  process.kill(-program.pid, "SIGINT");
  await program.end("SIGINT");
});

test("a script ends by itself although its worker runs, and its ledger is in its folder by default", async () => {
  const program = launch(
    async ({ effect, startWorker, say }) => {
      await startWorker();
      say(await effect("double", (number) => 2 * number)(4));
    },
    {},
    { EBB_LEDGER: undefined },
  );
  assert.deepEqual(await program.end(), [8]);
  assert.ok(existsSync(join(current.folder, ".ebb", "ledger.db")));
});

test("defining an effect starts no child", async () => {
  const program = launch(async ({ effect, say, hear }) => {
    effect("idle", () => 1);
    say("defined");
    return hear();
  });
  await program.next();
  assert.equal(childOf(program.pid), undefined);
  program.go();
  await program.end();
});

test("a worker with keepAlive keeps a program running until it is stopped, also across its child's death", async () => {
  const program = launch(async ({ startWorker, say }) => {
    const worker = await startWorker({ keepAlive: true });
    process.once("SIGUSR2", () => worker.stop().then(() => say("stopped")));
    say("started");
  });
  await program.next();
  const first = childOf(program.pid);
  process.kill(first, "SIGKILL");
  await eventually(() => (childOf(program.pid) ?? first) !== first);
  process.kill(program.pid, "SIGUSR2");
  assert.deepEqual(await program.end(), ["stopped"]);
});

test("a script that ends lets its worker finish the undo in hand", async () => {
  const program = launch(async ({ effect, rollbackOnError, startWorker }) => {
    const alive = setInterval(() => undefined, 1000);
    let tries = 0;
    const recover = () => {
      if (++tries === 1) throw new Error("down");
      clearInterval(alive);
      return new Promise((resolve) => setTimeout(resolve, 100).unref());
    };
    const change = effect("step", () => 1, { recover });
    await rollbackOnError(() => change().then(() => Promise.reject(new Error("declined")))).catch(() => undefined);
    await startWorker();
  });
  await program.end();
  assert.deepEqual(
    (await listScopes()).map((summary) => summary.result),
    ["undone"],
  );
});

test("a script that ends first gives the ledger its late news", async () => {
  const program = launch(async ({ effect, say, hear }) => {
    await effect("step", () => {
      say("sending");
      return hear();
    })().catch((error) => say(error.receipt));
  });
  await program.next();
  const child = childOf(program.pid);
  process.kill(child, "SIGKILL");
  await eventually(() => !existsSync(`/proc/${child}`));
  program.go();
  const [receipt] = await program.end();
  await drain();
  assert.equal((await getReceipt(receipt)).outcome, "succeeded");
});

test("it still ends if no child can be started to take that news", async () => {
  const binary = join(current.folder, "ebb");
  symlinkSync(EBB, binary);
  const program = launch(
    async ({ effect, say, hear }) => {
      process.on("warning", (warning) => say(warning.code));
      await effect("step", () => {
        say("sending");
        return hear();
      })().catch((error) => say(error.code));
    },
    {},
    { EBB_BINARY: binary },
  );
  await program.next();
  rmSync(binary);
  process.kill(childOf(program.pid), "SIGKILL");
  await eventually(() => childOf(program.pid) === undefined);
  program.go();
  assert.deepEqual(await program.end(), ["EFFECT_OUTCOME_AMBIGUOUS", "EFFECT_STORE_UNAVAILABLE"]);
});
