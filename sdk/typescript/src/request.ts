import { AsyncResource } from "node:async_hooks";
import type { Callback } from "./callback.js";
import type { Child } from "./child.js";
import type { Method, Params, Reply, Verdict } from "./protocol.js";
import type { EffectReceiptRef, EffectScopeRef } from "./types/records.js";

/** Stands for the reply that a child never gave. */
export interface Loss {
  readonly lost: string;
  /** False if the child never opened the ledger, so that nothing is in doubt. */
  readonly wasOpen: boolean;
}

/** One call of the program. Its callbacks run in the async context of its caller. */
export class Request extends AsyncResource {
  readonly reply: Promise<Reply | Loss>;
  /** The child that it was sent to, and its number there. */
  sent: { readonly child: Child; readonly id: number } | undefined;
  /** The callback whose code made it. */
  within: Callback | undefined;
  /** What callbacks threw, by their ids. All requests within an outermost one share it. */
  exceptions: Map<number, unknown> | undefined;

  // What the callbacks that serve it need.
  input: unknown;
  body: ((scope: EffectScopeRef, callback: Callback) => unknown) | undefined;
  signal: AbortSignal | undefined;

  // What its executor or body came to.
  hasBegun = false;
  receipt: EffectReceiptRef | undefined;
  output: unknown;
  failure: { readonly error: unknown; readonly verdict: Verdict } | undefined;

  #resolve!: (reply: Reply | Loss) => void;
  #runningCallbacks = 0;
  #loss: Loss | undefined;

  constructor(
    readonly method: Method,
    readonly params: Params,
  ) {
    super("EBB_REQUEST");
    this.reply = new Promise((resolve) => (this.#resolve = resolve));
  }

  settle(reply: Reply): void {
    this.#resolve(reply);
  }

  /** Ends it without a reply, once its callbacks have ended. */
  abandon(loss: Loss): void {
    this.#loss = loss;
    if (this.#runningCallbacks === 0) this.#resolve(loss);
  }

  onCallbackBegun(): void {
    this.#runningCallbacks++;
  }

  onCallbackEnded(): void {
    this.#runningCallbacks--;
    if (this.#loss) this.abandon(this.#loss);
  }
}
