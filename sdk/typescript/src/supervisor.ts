// Keeps a child running on one ledger, from its first use until it is closed.
import { AsyncResource } from "node:async_hooks";
import { join } from "node:path";
import type { Callback } from "./callback.js";
import { Child, type Owner } from "./child.js";
import { clearInterval, clearTimeout, setInterval, setTimeout } from "./clocks.js";
import type { Launch } from "./connection.js";
import { CruxEffectError, warn } from "./errors.js";
import { PROTOCOL, type News, type Params } from "./protocol.js";
import { serve } from "./serve.js";
import { summarize } from "./summarize.js";

const FIRST_PAUSE_MS = 50;
const LONGEST_PAUSE_MS = 5000;
const LONGEST_TIMER_MS = 2 ** 31 - 1;
/** After this many tries in vain, news alone no longer keeps the program alive. */
const TRIES_FOR_NEWS = 6;

/** The worker's callbacks run here, and not in the async context of whichever call started the child. */
const rootContext = new AsyncResource("EBB_CHILD");

interface Worker {
  readonly params: Params;
  readonly keepAlive: boolean;
}

export class Supervisor implements Owner {
  readonly serve = serve;
  /** The child that takes new calls, if one has been started. */
  child: Child | undefined;

  /** Fixed now, so that every later child opens the same ledger. */
  readonly #launch: Launch = {
    binary: process.env.EBB_BINARY || join(__dirname, "..", "bin", "ebb"),
    cwd: process.cwd(),
    env: { ...process.env },
  };
  readonly #settings: Params;
  readonly #news = new Set<News>();
  /** The worker that there should be, whichever child runs it. */
  #worker: Worker | undefined;
  /** That of the ledger, once a child has opened it. A later child takes no other. */
  #identity: string | undefined;
  #isClosed = false;
  /** Since a child last caught up. */
  #tries = 0;
  #hasWarned = false;
  #retry: NodeJS.Timeout | undefined;
  /** Keeps the program alive for its worker, also between two children. */
  #keeper: NodeJS.Timeout | undefined;

  constructor(settings: Params) {
    this.#settings = settings;
  }

  /** False if no child has opened the ledger, and none is trying to. */
  get isInUse(): boolean {
    return this.#identity !== undefined || this.child !== undefined;
  }

  runningChild(): Child {
    return this.child ?? rootContext.runInAsyncScope(() => this.#start());
  }

  async startWorker(params: Params, keepAlive: boolean): Promise<void> {
    if (this.child && !this.child.connection.isAlive()) await this.child.waitForEnd();
    await this.runningChild().ask("worker.start", params);
    if (this.#isClosed) return;
    const running = this.#worker ?? { params, keepAlive };
    this.#setWorker({ params: running.params, keepAlive: running.keepAlive || keepAlive });
  }

  async stopWorker(within?: Callback): Promise<void> {
    const { child } = this;
    const worker = this.#worker;
    this.#setWorker(undefined);
    try {
      await child?.ask("worker.stop", within?.child === child ? { within: within.id } : {});
    } catch (error) {
      if (!child?.isServing) return; // its worker has ended with it
      this.#setWorker(worker);
      throw error;
    }
  }

  async close(): Promise<void> {
    this.#isClosed = true;
    clearTimeout(this.#retry);
    this.#retry = undefined;
    if (this.#news.size > 0) this.runningChild();
    await Promise.all([this.stopWorker(), this.child && this.#retire(this.child)]);
  }

  onNews(news: News): void {
    this.#news.add(news);
    const { child } = this;
    if (child) this.#give(child, news).catch(this.#onFailure);
    else this.#scheduleRetry();
  }

  onEnd(child: Child): void {
    if (this.child !== child) return;
    this.child = undefined;
    this.#scheduleRetry();
  }

  #setWorker(worker: Worker | undefined): void {
    this.#worker = worker;
    process.off("beforeExit", this.#stopWorkerAtExit);
    if (worker) process.on("beforeExit", this.#stopWorkerAtExit);
    clearInterval(this.#keeper);
    this.#keeper = worker?.keepAlive ? setInterval(() => undefined, LONGEST_TIMER_MS) : undefined;
  }

  #start(): Child {
    const child = (this.child = new Child(this.#launch, this));
    child.ask("initialize", { protocol: PROTOCOL, identity: this.#identity, ...this.#settings }).then(
      (opened) => (this.#identity = (opened as { identity: string }).identity),
      () => this.#retire(child), // every request that was sent to it fails with the reason
    );
    this.#catchUp(child).catch(this.#onFailure);
    return child;
  }

  async #retire(child: Child): Promise<void> {
    if (this.child === child) this.child = undefined;
    await child.retire();
  }

  /** Gives a child the news that the ledger lacks, and then starts its worker if there should be one. */
  async #catchUp(child: Child): Promise<void> {
    if (this.#news.size === 0 && !this.#worker) return;
    await Promise.all([...this.#news].map((news) => this.#give(child, news)));
    if (this.#worker) await child.ask("worker.start", this.#worker.params);
    this.#tries = 0;
    this.#hasWarned = false;
    if (this.#isClosed) await this.#retire(child);
  }

  async #give(child: Child, news: News): Promise<void> {
    try {
      await child.ask("news", { ...news });
    } catch (error) {
      const isRefusal = error instanceof CruxEffectError && child.isOpen && error.code !== "EFFECT_STORE_UNAVAILABLE";
      if (!isRefusal) throw error;
      warn(error.code, `the ledger refused what a send came to: ${error.message}`);
    }
    this.#news.delete(news);
  }

  readonly #onFailure = (error: unknown): void => {
    if (!this.#hasWarned) {
      warn("EFFECT_STORE_UNAVAILABLE", `the ledger is out of reach, and is tried again: ${summarize(error).message}`);
    }
    this.#hasWarned = true;
    this.#scheduleRetry();
  };

  #scheduleRetry(): void {
    if (this.#news.size === 0 && !this.#worker) return;
    const pause = Math.min(FIRST_PAUSE_MS * 2 ** this.#tries, LONGEST_PAUSE_MS);
    this.#retry ??= rootContext.runInAsyncScope(() => setTimeout(this.#tryAgain, pause));
    if (this.#news.size > 0 && this.#tries < TRIES_FOR_NEWS) this.#retry.ref();
    else this.#retry.unref();
  }

  readonly #tryAgain = (): void => {
    this.#retry = undefined;
    this.#tries++;
    try {
      if (this.child) this.#catchUp(this.child).catch(this.#onFailure);
      else if (this.#news.size > 0 || this.#worker) this.#start();
    } catch (error) {
      this.#onFailure(error);
    }
  };

  /** A script that has come to its end lets the worker's units in hand finish. */
  readonly #stopWorkerAtExit = (): void => {
    this.stopWorker().catch(this.#onFailure);
  };
}
