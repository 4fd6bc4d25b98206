// Compiled and never run. Each `@ts-expect-error` marks a use that the types must refuse.
import {
  CruxEffectError,
  drain,
  effect,
  EffectOutcomeUnknownError,
  reconcileEffect,
  recover,
  rollback,
  RollbackError,
  rollbackOnError,
  scope,
  startWorker,
} from "ebb-sdk";
import type {
  EffectDefinition,
  EffectErrorCode,
  EffectReceipt,
  EffectReceiptRef,
  EffectResource,
  EffectScopeRef,
  RecoverableEffectDefinition,
  RecoveryUnitResult,
  RollbackResult,
} from "ebb-sdk";
import { failure } from "./required.cjs";

type Same<A, B> = (<T>() => T extends A ? 1 : 2) extends <T>() => T extends B ? 1 : 2 ? true : false;
declare function exactly<Expected>(): <Actual>(
  value: Actual & (Same<Actual, Expected> extends true ? unknown : never),
) => void;

interface Order {
  id: string;
  cents: bigint;
}
interface Charge {
  chargeId: string;
}
declare const order: Order;
declare function pay(order: Order, key: string): Promise<Charge>;

const tick = effect("tick", () => 1);
exactly<EffectDefinition<void, number>>()(tick);
exactly<number>()(await tick());
// @ts-expect-error it has no undo
void tick.recover;

const mail = effect("mail", (to: string) => to.length, {
  resource: (to): EffectResource => ({ type: "mail", id: to }),
});
exactly<EffectDefinition<string, number>>()(mail);

const charge = effect("charge", (input: Order, { idempotencyKey }) => pay(input, idempotencyKey), {
  resource: ({ id }) => [{ type: "order", id }],
  idempotent: "keyed",
  verify: async (input, { idempotencyKey }) =>
    input.id ? { outcome: "succeeded", output: await pay(input, idempotencyKey) } : { outcome: "failed" },
  refused: (error) => error instanceof RangeError,
  recover: async ({ input, output, signal }) => {
    exactly<Order>()(input);
    exactly<Charge>()(output);
    exactly<AbortSignal>()(signal);
  },
});
exactly<RecoverableEffectDefinition<Order, Charge>>()(charge);
// @ts-expect-error it needs an order
await charge();

const guarded = effect("guarded", (input: Order) => pay(input, ""), {
  recover: {
    execute: ({ output }) => exactly<Charge>()(output),
    verify: { check: ({ output }) => ({ outcome: output.chargeId ? "succeeded" : "unknown" }), after: "5s" },
    onConflict: "list",
  },
});
exactly<RecoverableEffectDefinition<Order, Charge>>()(guarded);

const rename = effect("rename", async (input: { title: string }) => input.title.length, {
  recover: {
    capture: async ({ input }) => ({ before: input.title }),
    execute: ({ captured, output }) => {
      exactly<{ before: string }>()(captured);
      return exactly<number>()(output);
    },
  },
});
exactly<RecoverableEffectDefinition<{ title: string }, number>>()(rename);

exactly<RecoverableEffectDefinition<void, number>>()(effect("hold", () => 1, { recover: { unneeded: "it expires" } }));
// @ts-expect-error a capture goes inside `recover`
effect("misplaced", () => 1, { capture: () => 1 });
// @ts-expect-error `idempotent` is a reason
effect("unreasoned", () => 1, { idempotent: true });

const { output, receipt } = await charge.run(order);
exactly<Charge>()(output);
exactly<EffectReceiptRef>()(receipt);
exactly<RecoveryUnitResult>()(await charge.recover(receipt, { conflict: "force" }));

const ref = await rollbackOnError(async (boundary) => boundary.ref, {
  recovery: "best-effort",
  key: "k",
  inputs: order,
});
exactly<EffectScopeRef>()(ref);
exactly<RollbackResult>()(await rollback(ref, { signal: AbortSignal.abort() }));
exactly<RollbackResult>()(await scope((flow) => flow.rollback({ reason: "asked" })));
// @ts-expect-error a scope is no receipt
await recover(ref);

exactly<EffectReceipt>()(await reconcileEffect(receipt, { outcome: "succeeded", output: { id: 1 }, reason: "seen" }));
// @ts-expect-error a success has an output
await reconcileEffect(receipt, { outcome: "succeeded", reason: "seen" });

exactly<RollbackError>()(failure);
exactly<RollbackResult | undefined>()(failure.result);
const unknown: CruxEffectError = new EffectOutcomeUnknownError("no answer", { request: 1 }, { cause: failure });
exactly<EffectErrorCode>()(unknown.code);

exactly<string[]>()((await drain()).map((listed) => listed.id));
await (await startWorker({ keepAlive: true })).stop();
