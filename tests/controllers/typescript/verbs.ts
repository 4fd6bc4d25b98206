// Each verb of ../acts.py, on the API of ebb-sdk/controller.
import { existsSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";

import { type Field, type InvokeContext, InvokeError, type LogLevel, type Ref } from "ebb-sdk/controller";

import type { Scene, Steps } from "./scene.js";

/** Each verb has a few of these fields. */
interface Act {
  verb: string;
  always: Script;
  chain: Steps;
  code?: string;
  data?: unknown;
  each: Script;
  event: string;
  field: string;
  items: unknown[];
  level: LogLevel;
  limit?: number;
  meanwhile: Script;
  message: string;
  milliseconds: number;
  name: string;
  on?: string;
  path: string[];
  script: Script;
  text?: string;
  value: unknown;
}

export type Script = Act[];

/** One act, about to be played. */
class Cue {
  readonly ctx;

  constructor(
    readonly scene: Scene,
    readonly act: Act,
    readonly value: unknown,
  ) {
    this.ctx = scene.ctx;
  }

  get field(): unknown {
    return this.scene.config[this.act.field];
  }

  get target(): Ref {
    return this.field as Ref;
  }

  get signalFile(): string {
    return join(this.ctx.directory, this.act.name);
  }

  /** Undefined for the ambient one. */
  get context(): InvokeContext | undefined {
    const { on } = this.act;
    if (on === undefined) return undefined;
    return on === "root" ? this.ctx.rootContext() : this.scene.contexts[on];
  }

  playScript(): Promise<unknown> {
    return this.scene.play(this.act.script, this.value);
  }
}

function pick({ act, value }: Cue): unknown {
  return act.path.reduce((member, key) => (member as Record<string, unknown>)[key], value);
}

function fail({ act }: Cue): never {
  throw act.code === undefined ? new Error(act.message) : new InvokeError(act.code, act.message, act.data);
}

async function caught(cue: Cue): Promise<unknown> {
  try {
    return await cue.playScript();
  } catch (error) {
    if (!(error instanceof InvokeError)) throw error;
    return { code: error.code, message: error.message, data: error.data ?? null };
  }
}

async function waitFor({ ctx, signalFile }: Cue): Promise<void> {
  while (!existsSync(signalFile)) {
    ctx.context.signal.throwIfAborted();
    await sleep(5);
  }
}

async function queued(cue: Cue): Promise<unknown> {
  const { scene, act, value } = cue;
  const [result] = await Promise.all([scene.queue.add(() => cue.playScript()), scene.play(act.meanwhile, value)]);
  return result;
}

function callUntil(cue: Cue): Promise<unknown> {
  const source = new AbortController();
  cue.ctx.runDetached(async () => {
    await waitFor(cue);
    source.abort();
  });
  return cue.target.invoke(cue.value, cue.ctx.rootContext({ signal: source.signal }));
}

async function perform({ scene, act }: Cue): Promise<unknown> {
  const { result, dispose } = await scene.chain(act.chain)!.perform();
  scene.memory.disposals.set(act.name, dispose);
  return result;
}

function zone({ ctx, scene, act, context }: Cue): Promise<unknown> {
  return ctx.withZone(act.field, (inside, entry) => scene.knowing({ zone: inside }).play(act.script, entry), context);
}

async function ownZone({ ctx }: Cue): Promise<string> {
  const [innermost] = await ctx.zonesFor(ctx.self);
  return innermost.id;
}

async function* produce({ scene, act }: Cue): AsyncGenerator {
  try {
    for (const item of act.items) yield await scene.play(act.each, item);
  } finally {
    await scene.play(act.always);
  }
}

async function* forward({ value }: Cue): AsyncGenerator {
  for await (const item of (value as { input: AsyncIterable<unknown> }).input) yield item;
}

async function consume({ scene, act, value }: Cue): Promise<void> {
  let count = 0;
  for await (const item of (value as { input: AsyncIterable<unknown> }).input) {
    await scene.play(act.each, item);
    if (++count === act.limit) break;
  }
}

const verbsThatGive: Record<string, (cue: Cue) => unknown> = {
  give: ({ act }) => act.value,
  pick,
  caught,
  ensure: (cue) => cue.playScript().finally(() => cue.scene.play(cue.act.always)),
  queued,
  config: ({ field }) => field,
  evaluate: ({ field, value }) => (field as Field)({ inputs: value }),
  runSteps: ({ field, value }) => (field as Field)({ inputs: value }),
  self: ({ ctx }) => ctx.self,
  handle: ({ target }) => target.handle(),
  call: ({ target, value, context }) => target.invoke(value, context),
  callUntil,
  provided: ({ target }) => target.provide(),
  snapshot: ({ target }) => target.snapshot(),
  perform,
  zone,
  require: ({ ctx, act, context }) => ctx.requireZone(act.field, context),
  find: async ({ ctx, act, context }) => (await ctx.findZone(act.field, context)) ?? null,
  zonesFor: ({ ctx, target, context }) => ctx.zonesFor(target, context),
  zoneAttributes: ({ ctx, context }) => ctx.zoneAttributes(context),
  recall: async (cue) => cue.scene.memory.sessions.get(await ownZone(cue)),
  insideChange: ({ ctx }) => ctx.context.insideChange,
  produce: (cue) => ({ output: produce(cue) }),
  forward: (cue) => ({ output: forward(cue) }),
};

const otherVerbs: Record<string, (cue: Cue) => unknown> = {
  note: ({ ctx, act, value }) => ctx.log.info("note", { json: JSON.stringify(act.text ?? value) }),
  fail,
  signal: ({ signalFile }) => writeFileSync(signalFile, ""),
  waitFor,
  unless: (cue) => (existsSync(cue.signalFile) ? undefined : cue.playScript()),
  pause: ({ act }) => sleep(act.milliseconds),
  log: ({ ctx, act, value }) => ctx.log[act.level](act.message, value as object),
  emit: ({ ctx, act, value }) => ctx.emit(act.event, value),
  setStatus: ({ ctx, value }) => ctx.setStatus(value as object),
  start: ({ target }) => target.run(),
  describe: ({ scene, act }) => scene.chain(act.chain), // which playAct awaits
  hold: ({ ctx, scene, act }) => scene.memory.disposals.set(act.name, ctx.acquireHold()),
  dispose: ({ scene, act }) => scene.memory.disposals.get(act.name)!(),
  detach: (cue) => cue.ctx.runDetached(() => cue.playScript()),
  remember: async (cue) => cue.scene.memory.sessions.set(await ownZone(cue), cue.value),
  markApplied: ({ ctx, context }) => (context ?? ctx.context).markApplied(),
  consume,
};

/** Gives the value for the next act. */
export async function playAct(scene: Scene, act: Act, value: unknown): Promise<unknown> {
  const cue = new Cue(scene, act, value);
  if (act.verb in verbsThatGive) return verbsThatGive[act.verb](cue);
  await otherVerbs[act.verb](cue);
  return value;
}
