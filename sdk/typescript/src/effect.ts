import { define, type Definition, type DefinitionOptions, type Handler } from "./definitions.js";
import { encode, encodeOrKeep } from "./encode.js";
import { CruxEffectError } from "./errors.js";
import { announceDefinitions, perform, submit } from "./ledger.js";
import { recoverUnit } from "./operations.js";
import { resultOf } from "./outcomes.js";
import { Request } from "./request.js";
import type {
  CapturedRecoverableEffectOptions,
  EffectDefinition,
  EffectExecutor,
  EffectOptions,
  RecoverableEffectDefinition,
  RecoverableEffectOptions,
} from "./types/definitions.js";
import type { RecoverOptions } from "./types/options.js";
import type { EffectReceiptRef } from "./types/records.js";

/** Defines a change to the outside world, whose undo restores what `capture` read before it. */
export function effect<TOutput, TCaptured, TInput = void>(
  id: string,
  execute: EffectExecutor<TInput, TOutput>,
  options: CapturedRecoverableEffectOptions<TInput, TOutput, TCaptured>,
): RecoverableEffectDefinition<TInput, TOutput>;
/** Defines a change to the outside world, and its undo. */
export function effect<TOutput, TInput = void>(
  id: string,
  execute: EffectExecutor<TInput, TOutput>,
  options: RecoverableEffectOptions<TInput, TOutput>,
): RecoverableEffectDefinition<TInput, TOutput>;
/** Defines a change to the outside world that cannot be undone. */
export function effect<TOutput, TInput = void>(
  id: string,
  execute: EffectExecutor<TInput, TOutput>,
  options?: EffectOptions<TInput, TOutput>,
): EffectDefinition<TInput, TOutput>;
export function effect(id: string, execute: unknown, options: object = {}): EffectDefinition<unknown, unknown> {
  const definition = define(id, execute as Handler, options);
  announceDefinitions();

  async function call(input: unknown): Promise<unknown> {
    const request = executionRequest(definition, input);
    resultOf(request, await submit(request));
    return request.output;
  }

  async function run(input: unknown) {
    const request = executionRequest(definition, input);
    const receipt = Object.freeze((await perform(request)) as EffectReceiptRef);
    return { output: request.output, receipt };
  }

  async function afterKept(input: unknown) {
    return Object.freeze((await perform(queueingRequest(definition, input))) as EffectReceiptRef);
  }

  function recover(receipt: EffectReceiptRef, recoverOptions?: RecoverOptions) {
    return recoverUnit({ receipt, effect: definition.number }, recoverOptions);
  }

  const members = { _tag: "EffectDefinition", id, version: definition.version, run, afterKept } as const;
  return Object.assign(call, members, (options as DefinitionOptions).recover && { recover });
}

function executionRequest(definition: Definition, input: unknown): Request {
  const params = { effect: definition.number, input: encodeOrKeep(input, definition, "input") };
  const request = new Request("effect.run", params);
  request.input = input;
  return request;
}

function queueingRequest(definition: Definition, input: unknown): Request {
  const stored = encode(input, (obstacle) => {
    const message = `${definition.label} cannot be queued, because its input holds ${obstacle}`;
    throw new CruxEffectError("EFFECT_RECOVERY_NOT_DURABLE", message);
  });
  const request = new Request("effect.queue", { effect: definition.number, input: stored });
  request.input = input;
  return request;
}
