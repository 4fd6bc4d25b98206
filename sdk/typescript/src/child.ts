// JSON-RPC with one child, from its start to its end.
import { Callback } from "./callback.js";
import { Connection, type Launch, type Listener } from "./connection.js";
import { definitions } from "./definitions.js";
import { Local } from "./encode.js";
import { warn } from "./errors.js";
import { resultOf } from "./outcomes.js";
import type {
  Answer,
  CallbackMessage,
  CallbackParams,
  Incoming,
  Method,
  News,
  Notification,
  Params,
  Reply,
} from "./protocol.js";
import { Request } from "./request.js";
import { Table } from "./table.js";

export interface Owner {
  serve(callback: Callback, params: CallbackParams): void;
  /** What a send came to, which the child that asked for it did not record. */
  onNews(news: News): void;
  onEnd(child: Child): void;
}

export class Child implements Listener {
  /** The values that it holds by number. */
  readonly locals = new Map<number, unknown>();
  readonly connection: Connection;
  /** False once it takes no more requests. */
  isServing = true;
  /** True once it has opened the ledger. */
  isOpen = false;

  readonly #owner: Owner;
  readonly #requests = new Table<Request>();
  readonly #callbacks = new Table<Callback>();
  readonly #unrecorded = new Table<News>();
  readonly #endWaiters: (() => void)[] = [];
  #lastRequestId = 0;
  #definitionsSent = 0;
  #holds = 0;
  #isRetiring = false;
  #hasEnded = false;

  constructor(launch: Launch, owner: Owner) {
    this.#owner = owner;
    this.connection = new Connection(launch, this);
  }

  begin(request: Request): void {
    const id = ++this.#lastRequestId;
    const { method, params } = request;
    if (!this.isServing) {
      request.abandon({ lost: "it had ended", wasOpen: false });
      return;
    }
    if (method !== "initialize") this.sendDefinitions();
    this.connection.send({ jsonrpc: "2.0", id, method, params });
    this.keep(params.input);
    this.#requests.set(id, request);
    request.sent = { child: this, id };
    this.hold();
  }

  /** A request of the SDK's own, which is within no callback. */
  async ask(method: Method, params: Params = {}): Promise<unknown> {
    const request = new Request(method, params);
    this.begin(request);
    return resultOf(request, await request.reply);
  }

  notify(method: string, params: Params): void {
    if (this.isServing) this.connection.send({ jsonrpc: "2.0", method, params });
  }

  sendDefinitions(): void {
    for (let next; (next = definitions[this.#definitionsSent]); this.#definitionsSent++) {
      this.notify("effect.define", next.declaration);
    }
  }

  answer({ id, send }: Callback, { result, error }: Answer): void {
    if (this.isServing) this.connection.send({ jsonrpc: "2.0", id, result, error });
    this.#callbacks.delete(id);
    if (send === undefined) return;
    if (this.#hasEnded) this.#owner.onNews({ send, result, error });
    else this.#unrecorded.set(id, { send, result, error });
  }

  /** If `encoded` stands for a local value, keeps that until the child releases it. */
  keep(encoded: unknown): unknown {
    if (encoded instanceof Local) this.locals.set(encoded.id, encoded.value);
    return encoded;
  }

  /** The program stays alive while there are more holds than releases. */
  hold(): void {
    if (this.#holds++ === 0) this.connection.keepProgramAlive(true);
  }

  release(): void {
    if (--this.#holds === 0) this.connection.keepProgramAlive(false);
  }

  async waitForEnd(): Promise<void> {
    if (this.#hasEnded) return;
    this.hold();
    await new Promise<void>((resolve) => this.#endWaiters.push(resolve));
  }

  /** Ends it once it has answered every request. */
  async retire(): Promise<void> {
    this.#isRetiring = true;
    this.#endIfIdle();
    await this.waitForEnd();
  }

  onMessage(message: Incoming): void {
    if (message.method === undefined) this.#onReply(message);
    else if (message.id === undefined) this.#onNotification(message);
    else this.#onCallback(message);
  }

  onEnd(why: string, isClean: boolean): void {
    const hasSavedAll = isClean && !this.isServing; // told to end, it saves what it has heard
    this.isServing = false;
    this.#hasEnded = true;
    this.#owner.onEnd(this);
    for (const callback of this.#callbacks.takeAll()) callback.cancel();
    for (const news of this.#unrecorded.takeAll()) if (!hasSavedAll) this.#owner.onNews(news);
    for (const request of this.#requests.takeAll()) request.abandon({ lost: why, wasOpen: this.isOpen });
    for (const wake of this.#endWaiters) wake();
  }

  #onReply(reply: Reply): void {
    const request = reply.id === null ? undefined : this.#requests.get(reply.id);
    if (reply.id === null || !request) {
      warn("EFFECT_INVALID", `ebb could not read a message: ${reply.error?.message ?? "it gave no reason"}`);
      return;
    }
    if (request.method === "initialize") this.isOpen = !reply.error;
    this.#requests.delete(reply.id);
    this.release();
    request.settle(reply);
    this.#endIfIdle();
  }

  #onCallback({ id, method, params = {} as CallbackParams }: CallbackMessage): void {
    const request = params.for === undefined ? undefined : this.#requests.get(params.for);
    const callback = new Callback(this, id, method, params.send, request);
    this.#callbacks.set(id, callback);
    this.#owner.serve(callback, params);
  }

  #onNotification({ method, params }: Notification): void {
    switch (method) {
      case "recorded":
        for (const id of params.calls) this.#unrecorded.delete(id);
        break;
      case "released":
        for (const id of params.locals) this.locals.delete(id);
        break;
      case "cancel":
        this.#callbacks.get(params.id)?.cancel();
        break;
      default:
        warn("EFFECT_INVALID", `ebb sent the notification ${String(method)}, which this SDK does not know`);
    }
  }

  #endIfIdle(): void {
    if (!this.#isRetiring || !this.isServing || this.#requests.size > 0) return;
    this.isServing = false;
    this.connection.end();
  }
}
