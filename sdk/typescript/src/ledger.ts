// The program's one ledger: its settings, and the way of a request to the right child.
import { isDeepStrictEqual } from "node:util";
import { enclosingCallback, type Callback } from "./callback.js";
import { CruxEffectError, invalid } from "./errors.js";
import { resultOf } from "./outcomes.js";
import type { Params, Reply } from "./protocol.js";
import type { Loss, Request } from "./request.js";
import { Supervisor } from "./supervisor.js";

let settings: Params = {};
let supervisor: Supervisor | undefined;

export function changeSettings(changes: Params): void {
  const given = Object.entries(changes).filter(([, value]) => value !== undefined);
  const changed = { ...settings, ...Object.fromEntries(given) };
  if (supervisor?.isInUse && !isDeepStrictEqual(changed, settings)) {
    throw invalid("the ledger is already open: call configure() before its first use, or after close()");
  }
  settings = changed;
}

export function openSupervisor(): Supervisor {
  if (!supervisor?.isInUse) supervisor = new Supervisor(settings);
  return supervisor;
}

export async function closeSupervisor(): Promise<void> {
  const closing = supervisor;
  supervisor = undefined;
  await closing?.close();
}

/** A running worker must learn of a new effect without waiting for a request. */
export function announceDefinitions(): void {
  supervisor?.child?.sendDefinitions();
}

/** Sends a request, and gives its result. */
export async function perform(request: Request): Promise<unknown> {
  return resultOf(request, await submit(request));
}

/** Its first half, which spares the commonest calls two promises: under an AsyncLocalStorage each is costly. */
export function submit(request: Request): Promise<Reply | Loss> {
  const within = enclosingCallback();
  // Sent to a child whose death has not been heard of yet, it would be in doubt for nothing.
  const child = within?.child.isServing ? within.child : supervisor?.child;
  if (child && !child.connection.isAlive()) return child.waitForEnd().then(() => begin(request, within));
  return begin(request, within);
}

function begin(request: Request, within: Callback | undefined): Promise<Reply | Loss> {
  if (within?.child.isServing) {
    request.within = within;
    request.exceptions = within.exceptions;
    request.params.within = within.id;
    within.child.begin(request);
  } else if (within && ["effect.run", "effect.queue", "scope.run"].includes(request.method)) {
    const message = "the enclosing scope takes no more effects, since the child process ebb that held it has ended";
    throw new CruxEffectError("EFFECT_SCOPE_TERMINAL", message);
  } else {
    openSupervisor().runningChild().begin(request);
  }
  return request.reply;
}
