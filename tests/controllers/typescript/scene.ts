import type { Chain, EffectBody, Inverse, InvokeContext, ResourceContext } from "ebb-sdk/controller";

import { Queue } from "./queue.js";
import { type Script, playAct } from "./verbs.js";

export interface Step {
  reason: string;
  script: Script;
  undo?: Script;
}

export interface IteratorStep {
  reason: string;
  steps: Step[];
  always: Script;
}

export type Steps = (Step | IteratorStep)[];

export interface Config {
  create?: Script;
  beforeInit?: Script;
  init?: Steps;
  beforeRun?: Script;
  run?: Steps;
  invoke?: Script;
  provide?: Script;
  published?: object;
  priority?: number;
  [field: string]: unknown;
}

/** By the names that an act's `on` has for them. */
type Contexts = Record<string, InvokeContext>;

/** Where a script is played. */
export class Scene {
  constructor(
    readonly config: Config,
    readonly ctx: ResourceContext,
    readonly memory = { disposals: new Map<string, Inverse>(), sessions: new Map<string, unknown>() },
    readonly contexts: Contexts = {},
    readonly queue = new Queue(),
  ) {}

  knowing(contexts: Contexts): Scene {
    return new Scene(this.config, this.ctx, this.memory, { ...this.contexts, ...contexts }, this.queue);
  }

  async play(script: Script = [], value: unknown = null): Promise<unknown> {
    for (const act of script) value = await playAct(this, act, value);
    return value;
  }

  chain(steps: Steps = []): Chain | undefined {
    let chain: Chain | undefined;
    for (const step of steps) {
      const body = "steps" in step ? this.iteratorForm(step) : this.singleForm(step);
      chain = chain ? chain.effect(step.reason, body) : this.ctx.effect(step.reason, body);
    }
    return chain;
  }

  private inverseOf({ undo }: Step, result: unknown): Inverse | undefined {
    return undo && (() => this.play(undo, result));
  }

  private singleForm(step: Step): EffectBody<unknown, unknown> {
    return async (previous) => {
      const result = await this.play(step.script, previous);
      return { result, inverse: this.inverseOf(step, result) };
    };
  }

  private iteratorForm(iterator: IteratorStep): EffectBody<unknown, unknown> {
    return (previous) => this.iterate(iterator, previous);
  }

  private async *iterate({ steps, always }: IteratorStep, value: unknown): AsyncGenerator<Inverse, unknown, undefined> {
    try {
      for (const step of steps) {
        value = await this.play(step.script, value);
        const inverse = this.inverseOf(step, value);
        if (inverse) yield inverse;
      }
      return value;
    } finally {
      await this.play(always);
    }
  }
}
