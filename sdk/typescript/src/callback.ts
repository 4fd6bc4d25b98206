import { AsyncLocalStorage } from "node:async_hooks";
import type { Child } from "./child.js";
import { APPLICATION_ERROR, type Answer, type Verdict } from "./protocol.js";
import type { Request } from "./request.js";
import { summarize } from "./summarize.js";

const running = new AsyncLocalStorage<Callback>();

/** The callback that a request made here is within. A body counts even after it has ended. */
export function enclosingCallback(): Callback | undefined {
  let callback = running.getStore();
  while (callback?.isAnswered && callback.method !== "scope.body") callback = callback.outer;
  return callback;
}

/** One call of the child. */
export class Callback {
  readonly outer: Callback | undefined;
  readonly exceptions: Map<number, unknown> | undefined;
  /** The request that it serves, until it is answered: a timer that its code set may hold it for long. */
  request: Request | undefined;
  isAnswered = false;
  #controller: AbortController | undefined;

  constructor(
    readonly child: Child,
    readonly id: number,
    readonly method: string,
    readonly send: string | undefined,
    request: Request | undefined,
  ) {
    this.request = request;
    this.outer = request?.within;
    if (request) this.exceptions = request.exceptions ??= new Map();
    request?.onCallbackBegun();
  }

  /** Made on first use, since it costs more than all the rest of a callback. */
  get signal(): AbortSignal {
    return (this.#controller ??= new AbortController()).signal;
  }

  cancel(): void {
    (this.#controller ??= new AbortController()).abort();
  }

  /** Runs `code` so that the requests which it makes, however indirectly, are within this callback. */
  enter(code: () => void): void {
    if (this.request)
      this.request.runInAsyncScope(() => {
        running.run(this, code);
      });
    else running.run(this, code);
  }

  /** Throws, and answers nothing, if `result` is too large to send. */
  succeed(result: unknown): void {
    this.answer({ result });
  }

  fail(error: unknown, verdict: Verdict = {}): void {
    const { code, message } = summarize(error);
    this.exceptions?.set(this.id, error);
    this.answer({ error: { code: APPLICATION_ERROR, message, data: { code, ...verdict } } });
  }

  answer(answer: Answer): void {
    this.child.answer(this, answer);
    this.isAnswered = true;
    this.request?.onCallbackEnded();
    this.request = undefined;
  }
}
