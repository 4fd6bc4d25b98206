// Opening and closing the ledger, and finishing what other processes left in it.
import { checkOptions, plainParams } from "./arguments.js";
import { enclosingCallback } from "./callback.js";
import { invalid } from "./errors.js";
import { changeSettings, closeSupervisor, openSupervisor } from "./ledger.js";
import { summaries } from "./operations.js";
import type { DrainOptions, EffectWorker, Settings, WorkerOptions } from "./types/options.js";
import type { ScopeSummary } from "./types/records.js";

const SETTINGS = ["ledger", "namespace", "lease", "retention", "history", "capacity", "metrics", "logLevel"];

/** Changes the settings that are given. Call it before the ledger's first use, or after `close()`. */
export function configure(settings: Settings): void {
  checkOptions("configure", settings, SETTINGS);
  changeSettings(plainParams(settings));
}

/** Does what is due now, such as undoing what a killed process left. Gives the scopes that are still listed. */
export async function drain(options: DrainOptions = {}): Promise<readonly ScopeSummary[]> {
  checkOptions("drain", options, ["concurrency"]);
  return summaries("drain", plainParams(options));
}

/** Goes on doing what `drain` does, in the background. A program has one worker. */
export async function startWorker(options: WorkerOptions = {}): Promise<EffectWorker> {
  checkOptions("startWorker", options, ["concurrency", "keepAlive"]);
  const { concurrency, keepAlive = false } = options;
  if (typeof keepAlive !== "boolean") throw invalid("the keepAlive of startWorker must be true or false");
  const supervisor = openSupervisor();
  await supervisor.startWorker(plainParams({ concurrency }), keepAlive);
  return { stop: () => supervisor.stopWorker(enclosingCallback()) };
}

/** Stops the worker, waits for the calls under way, and ends the child. A later call opens the ledger anew. */
export async function close(): Promise<void> {
  if (enclosingCallback()?.isAnswered === false) {
    throw invalid("close() would wait for the scope or the effect that it is called in: call it outside");
  }
  await closeSupervisor();
}
