// The Actor in TypeScript: it plays the scripts and chains of its config. ../acts.py says what each act means.
import type { Controller, ControllerExport, ResourceContext } from "ebb-sdk/controller";

import { type Config, Scene } from "./scene.js";

export const Actor: ControllerExport<Config> = {
  async create(config, ctx) {
    const scene = new Scene(config, ctx);
    await scene.play(config.create);
    return {
      teardownPriority: config.priority,
      // Promises, so that a chain that was a thenable would never reach Ebb.
      init: () => scene.play(config.beforeInit).then(() => scene.chain(config.init)),
      run: () => scene.play(config.beforeRun).then(() => scene.chain(config.run)),
      invoke: (inputs, context) => scene.knowing({ invoke: context }).play(config.invoke, inputs),
      provide: () => scene.play(config.provide),
      snapshot: () => config.published ?? {},
    };
  },
};

export class Outdated implements Controller {
  readonly teardownPriority = 0;

  constructor(
    _config: unknown,
    private readonly ctx: ResourceContext,
  ) {}

  teardown(): void {
    this.ctx.log.info("note", { json: '"teardown"' });
  }
}
