// Compiled and never run. Each `@ts-expect-error` marks a use that the types must refuse.
import { InvokeError, serve, Stream } from "ebb-sdk/controller";
import type { Controller, Field, InvokeContext, Ref, ResourceContext, ToolProviderController } from "ebb-sdk/controller";

interface Config {
  price: Ref<{ item: string }, number>;
  steps: Field;
}

class Till implements Controller<{ item: string }, Stream<number>> {
  constructor(
    readonly config: Config,
    readonly ctx: ResourceContext,
  ) {}

  init(ctx: ResourceContext) {
    return ctx
      .effect("open", async () => ({ result: { drawer: 1 }, inverse: async () => {} }))
      .effect("count", async function* ({ drawer }) {
        yield () => ctx.log.info("uncounted", { drawer });
        return drawer.toFixed();
      })
      .effect("tell", (count) => {
        ctx.log.info(count.toUpperCase());
      })
      .effect("stay", () => ({ inverse: ctx.acquireHold() }));
  }

  async invoke({ item }: { item: string }, { signal }: InvokeContext) {
    const { result, dispose } = await this.ctx.effect("lock", () => ({ result: 2 })).perform();
    const cents: number = await this.ctx.withZone("steps", (context) => this.config.price.invoke({ item }, context));
    await dispose();
    if (signal.aborted) throw new InvokeError("CLOSED", "the till is closed", { item });
    return new Stream([cents * result]);
  }
}

serve({ Till, Plain: { create: (config: { greeting: string }) => ({ provide: () => config.greeting }) } });

// The names of a model's methods are free in any other controller.
class Log implements Controller {
  private stream: string[] = [];
  invoke() { return this.stream; }
}

class Tools implements ToolProviderController {
  listTools() { return [{ name: "echo", parameters: {} }]; }
  callTool(name: string) { return name; }
}

serve({ Log, Tools, Model: { create: () => ({ *stream() { yield { type: "finish" }; } }) } });

export function mistakes(ctx: ResourceContext, { price }: Config): Controller {
  // @ts-expect-error an inverse is not returned bare
  ctx.effect("bare", () => () => {});
  // @ts-expect-error nor misspelt
  ctx.effect("misspelt", () => ({ undo: () => {} }));
  // @ts-expect-error a generator yields inverses
  ctx.effect("counting", function* () { yield 1; });
  // @ts-expect-error the input is the ref's
  void price.invoke({ name: "tea" });
  // @ts-expect-error init returns a chain
  return { init: () => () => {} };
}
