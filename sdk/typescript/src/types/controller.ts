// What a controller is, and what Ebb gives it.
import type { InvokeError } from "../host/invoke-error.js";
import type { Stream } from "../host/stream.js";

type MaybePromise<T> = T | PromiseLike<T>;

/** What a function may give that has nothing to return, without needing a `return`. */
type Nothing = ReturnType<() => void>;

/** The code of a kind. It has no `teardown`: each effect gives its own inverse. */
export interface Controller<Inputs = unknown, Result = unknown> {
  /** Resources with a higher one are torn down later. */
  readonly teardownPriority?: number;
  init?(ctx: ResourceContext): MaybePromise<Chain | Nothing>;
  run?(ctx: ResourceContext): MaybePromise<Chain | Nothing>;
  invoke?(inputs: Inputs, context: InvokeContext): MaybePromise<Result>;
  provide?(): unknown;
  /** What CEL sees of the resource. */
  snapshot?(): MaybePromise<object>;
}

/** The code of a kind that extends `Ai.Model`. */
export interface ModelController<Inputs = unknown, Result = unknown> extends Controller<Inputs, Result> {
  /** The answer of `invoke`, in parts. */
  stream?(inputs: Inputs, context: InvokeContext): MaybePromise<AsyncIterable<unknown> | Iterable<unknown>>;
}

/** The code of a kind that extends `Ai.ToolProvider`. */
export interface ToolProviderController extends Controller {
  listTools(): MaybePromise<{ name: string; description?: string; parameters: object }[]>;
  callTool(name: string, args: Record<string, unknown>, context: InvokeContext): unknown;
}

type AnyController = Controller | ModelController | ToolProviderController;

/** What a file exports for a kind: a class, or an object with `create`. */
export type ControllerExport<Config = never> =
  | (new (config: Config, ctx: ResourceContext) => AnyController)
  | { create(config: Config, ctx: ResourceContext): MaybePromise<AnyController> };

/** One call's cancellation, zones, boundary and durable run. */
export interface InvokeContext {
  readonly signal: AbortSignal;
  /** True inside an action's `execute` or `recover`. */
  readonly insideChange: boolean;
  /** Says that this call has changed the outside world, so that a later error leaves the change in doubt. */
  markApplied(): void;
}

/** Undoes one effect. It may be async. */
export type Inverse = () => unknown;

export interface Done<Result> {
  readonly result?: Result;
  readonly inverse?: Inverse;
}

/** A generator yields an inverse after each thing that it has done, and returns the result. */
export type EffectBody<Previous, Result> = (
  previous: Previous,
) =>
  | MaybePromise<Done<Result> | Nothing>
  | Generator<Inverse, Result, undefined>
  | AsyncGenerator<Inverse, Result, undefined>;

/** Effects that have not run yet. Return it from `init` or `run`, or perform it. */
export interface Chain<Result = unknown> {
  /** A longer chain. This one stays as it is. */
  effect<Next = undefined>(reason: string, body: EffectBody<Result, Next>): Chain<Next>;
  perform(): Promise<Performed<Result>>;
}

export interface Performed<Result> {
  readonly result: Result;
  /** Runs the inverses now, and not at teardown. A second call does nothing. */
  readonly dispose: () => Promise<void>;
}

/** Two handles are of the same resource if their `id` is the same. */
export interface ResourceHandle {
  readonly id: string;
  readonly ref: { readonly kind: string; readonly name: string };
}

/** An open zone. Keep what you know of it under its `id`. */
export interface ZoneEntry {
  readonly id: string;
  readonly kind: string;
  readonly provider: ResourceHandle;
  readonly key?: ResourceHandle;
}

export interface OpenZone {
  readonly entry: ZoneEntry;
  /** Each guarantee of the zone, with its author's reason. */
  readonly attributes: Readonly<Record<string, string>>;
}

/** In a config: another resource. */
export interface Ref<Inputs = unknown, Result = unknown> {
  readonly name: string;
  readonly kind: string;
  invoke(inputs?: Inputs, context?: InvokeContext): Promise<Result>;
  run(context?: InvokeContext): Promise<void>;
  provide(): Promise<unknown>;
  snapshot(): Promise<unknown>;
  handle(): Promise<ResourceHandle>;
}

/** In a config: a list of steps, or a field whose expressions are evaluated for each call, and see `names`. */
export type Field<Value = unknown> = (names?: object, context?: InvokeContext) => Promise<Value>;

/** A length of time from CEL. As a number it is in milliseconds. */
export interface Duration {
  readonly seconds: number;
  readonly nanoseconds: number;
  valueOf(): number;
}

export type LogLevel = "trace" | "debug" | "info" | "warn" | "error";
export type Logger = Readonly<Record<LogLevel, (message: string, attributes?: object) => void>>;

/** A resource's way to Ebb. Where a `context` is left out, it is the ambient one. */
export interface ResourceContext {
  readonly name: string;
  readonly self: ResourceHandle;
  /** The folder of the resource's manifest. */
  readonly directory: string;
  readonly log: Logger;
  /** The ambient context: that of the call whose code is running. */
  readonly context: InvokeContext;
  readonly InvokeError: typeof InvokeError;
  readonly Stream: typeof Stream;

  effect<Result = undefined>(reason: string, body: EffectBody<undefined, Result>): Chain<Result>;
  /** Keeps the application up until the inverse is called. Put that in a chain. */
  acquireHold(): () => void;
  /** Runs `work` in the root context. Ebb logs its error, and waits for it at shutdown for a limited time. */
  runDetached(work: (context: InvokeContext) => unknown): void;
  /** A context that inherits nothing, for a call that comes from outside. */
  rootContext(options?: { signal?: AbortSignal }): InvokeContext;

  /** Runs `body` inside the zone that the field `slot` provides. */
  withZone<Result>(
    slot: string,
    body: (context: InvokeContext, entry: ZoneEntry) => Result,
    context?: InvokeContext,
  ): Promise<Awaited<Result>>;
  /** The zone that `field` requires, or without one the kind itself. Throws ERR_ZONE_REQUIRED if none is open. */
  requireZone(field?: string, context?: InvokeContext): Promise<ZoneEntry>;
  findZone(field?: string, context?: InvokeContext): Promise<ZoneEntry | undefined>;
  /** The open zones that are correlated on `resource`, innermost first. */
  zonesFor(resource: Ref | ResourceHandle, context?: InvokeContext): Promise<readonly ZoneEntry[]>;
  /** Every open zone, innermost first. */
  zoneAttributes(context?: InvokeContext): Promise<readonly OpenZone[]>;

  setStatus(status: object): Promise<void>;
  emit(event: string, payload?: unknown): void;
}
