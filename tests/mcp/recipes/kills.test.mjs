// Seeded sequences of calls, in each of which the proxy or the server is killed. After ebb_undo, all must be as it began,
// except what it lists. SEQUENCES=N runs more, and FIRST_SEED=N others. A seed fixes the calls, but not what a kill meets.
import assert from "node:assert/strict";
import { test } from "node:test";
import { setImmediate } from "node:timers/promises";
import { isDeepStrictEqual } from "node:util";
import { Random, filesystem, memory } from "./workloads.mjs";

const SEQUENCES = Number(process.env.SEQUENCES ?? 200);
const FIRST_SEED = Number(process.env.FIRST_SEED ?? 1);
/** Starting a server is most of the cost, so one serves several sequences, until its history is this long. */
const SEQUENCES_IN_A_HISTORY = 10;

class Sequence {
  /** How long a request took lately, so that kills fall inside requests on any machine. */
  static #usualMs = 5;

  constructor(workload, stage, seed, tally) {
    Object.assign(this, { workload, stage, tally, random: new Random(seed) });
  }

  /** Gives the changes that are left. */
  async run() {
    const { random, stage, workload } = this;
    const began = stage.seed(workload.start(random));
    const batches = random.several(4, 10, () =>
      random.several(1, random.pick([1, 1, 4]), () => workload.call(random, stage)),
    );
    const killed = random.pick(["call", "call", "undo", "both"]);
    const doomed = killed === "undo" ? undefined : random.pick(batches);
    for (const batch of batches) await (batch === doomed ? this.#sendAndKill(batch, batch.length) : this.#send(batch));
    if (killed !== "call") await this.#sendAndKill([["ebb_undo", {}]], batches.length);

    const { changes, complete } = await stage.undo();
    const left = changes.filter(({ status }) => status !== "undone");
    assert.equal(complete, left.length === 0);
    const ids = left.flatMap(({ resources }) => resources.map(({ id }) => id));
    const ended = stage.state();
    const differing = Object.keys({ ...began, ...ended }).filter((key) => !isDeepStrictEqual(began[key], ended[key]));
    assert.deepEqual(
      differing.filter((key) => !ids.some((id) => workload.covers(id, key))),
      [],
      JSON.stringify(changes),
    );
    return left;
  }

  async #send(batch) {
    await this.stage.connect();
    const started = performance.now();
    await Promise.all(batch.map(([tool, input]) => this.stage.attempt(tool, input)));
    Sequence.#usualMs += ((performance.now() - started) / batch.length - Sequence.#usualMs) / 10;
  }

  /** `length` is about how many requests' time the batch takes. */
  async #sendAndKill(batch, length) {
    await this.stage.connect();
    const moment = performance.now() + this.random.fraction() * length * Sequence.#usualMs * 0.8;
    let isAnswered = false;
    const answers = Promise.allSettled(batch.map(([tool, input]) => this.stage.attempt(tool, input)));
    answers.then(() => (isAnswered = true));
    await setImmediate();
    Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, moment - performance.now()); // finer than a timer
    await setImmediate();
    this.tally.kills++;
    if (!isAnswered) this.tally.killsInFlight++;
    await this.stage.kill(this.random.pick(["proxy", "server"]));
    await answers;
  }
}

async function runAll(context, workload, seeds) {
  const tally = { exact: 0, listed: 0, kills: 0, killsInFlight: 0 };
  let stage;
  context.after(() => stage?.close());
  for (const [index, seed] of seeds.entries()) {
    stage ??= new workload.Stage();
    const left = await new Sequence(workload, stage, seed, tally).run().catch((cause) => {
      throw new Error(`seed ${seed} failed`, { cause });
    });
    tally[left.length === 0 ? "exact" : "listed"]++;
    for (const { tool, status, reason } of left) context.diagnostic(`seed ${seed}: ${tool} is ${status}: ${reason}`);
    if (left.length > 0 || (index + 1) % SEQUENCES_IN_A_HISTORY === 0) {
      await stage.close();
      stage = undefined;
    }
  }
  context.diagnostic(
    `${seeds.length} sequences: ${tally.exact} ended as they began, and ${tally.listed} listed what was left; ` +
      `${tally.killsInFlight} of ${tally.kills} kills came before an answer`,
  );
  assert.ok(tally.listed <= Math.ceil(seeds.length / 20), "too many sequences need a person");
}

test("sequences with kills end as they began, or list what is left", { concurrency: 2 }, async (context) => {
  const seeds = Array.from({ length: SEQUENCES }, (_, index) => FIRST_SEED + index);
  await Promise.all([
    context.test("filesystem", (inner) =>
      runAll(
        inner,
        filesystem,
        seeds.filter((seed) => seed % 2 === 1),
      ),
    ),
    context.test("memory", (inner) =>
      runAll(
        inner,
        memory,
        seeds.filter((seed) => seed % 2 === 0),
      ),
    ),
  ]);
});
