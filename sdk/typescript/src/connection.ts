// The child's process, and the lines that go to and from it.
import { spawn, type ChildProcess } from "node:child_process";
import { writeSync } from "node:fs";
import type { Socket } from "node:net";
import { setImmediate } from "./clocks.js";
import { CruxEffectError } from "./errors.js";
import type { Incoming } from "./protocol.js";
import { lineReader, toLine } from "./wire.js";

const NO_BYTES = Buffer.alloc(0);
/** About a dozen messages, so that the child works on those while this process makes the next. */
const MAX_BATCH_LENGTH = 1536;

export interface Launch {
  readonly binary: string;
  readonly cwd: string;
  readonly env: NodeJS.ProcessEnv;
}

export interface Listener {
  onMessage(message: Incoming): void;
  /** The process has exited, and all that it sent has been heard. */
  onEnd(why: string, isClean: boolean): void;
}

export class Connection {
  readonly #process: ChildProcess;
  readonly #socket: Socket;
  #batch = "";
  #isFlushDue = false;
  #fault: string | undefined;

  constructor({ binary, cwd, env }: Launch, listener: Listener) {
    try {
      // For "pipe", Node.js makes a Unix stream socket pair that no other child inherits.
      this.#process = spawn(binary, ["sdk"], { cwd, env, detached: true, stdio: ["ignore", "ignore", 2, "pipe"] });
      this.#process.on("error", (error) => (this.#fault = `${error.message}, in the folder ${cwd}`));
      this.#socket = this.#process.stdio[3] as Socket;
    } catch (cause) {
      throw new CruxEffectError("EFFECT_STORE_UNAVAILABLE", `${binary} could not be started`, { cause });
    }
    this.#process.on("close", (code, signal) => {
      listener.onEnd(this.#fault ?? (signal ? `it got ${signal}` : `it exited with ${String(code)}`), code === 0);
    });
    this.#socket.on("error", () => undefined); // "close" follows, and says more
    const read = lineReader((line) => listener.onMessage(JSON.parse(line) as Incoming));
    this.#socket.setEncoding("utf8").on("data", read);
  }

  /**
   * Asks the kernel, so it holds although the event loop has not yet heard of a death. `socket.write` would not do:
   * behind a write that waits, it only queues. Nor would a signal of 0, which a dead child takes until it is reaped.
   */
  isAlive(): boolean {
    const handle = (this.#socket as Socket & { _handle: { fd: number } | null })._handle;
    if (!handle) return false;
    try {
      writeSync(handle.fd, NO_BYTES);
      return true;
    } catch {
      return false;
    }
  }

  /** What is sent in one turn of the event loop shares its writes. */
  send(message: object): void {
    const line = toLine(message);
    if (!line) throw new CruxEffectError("EFFECT_LIMIT_EXCEEDED", "a value takes more than 512 MiB as JSON");
    if (this.#batch.length + line.length > MAX_BATCH_LENGTH) this.#flush();
    if (!this.#isFlushDue) setImmediate(this.#flushAtEndOfTurn);
    this.#isFlushDue = true;
    this.#batch += line;
  }

  keepProgramAlive(wanted: boolean): void {
    for (const handle of [this.#process, this.#socket]) {
      if (wanted) handle.ref();
      else handle.unref();
    }
  }

  end(): void {
    this.#flush();
    this.#socket.end();
  }

  readonly #flushAtEndOfTurn = (): void => {
    this.#isFlushDue = false;
    this.#flush();
  };

  #flush(): void {
    // A write that fails would close the socket, and lose what a dead child had still sent.
    if (this.#batch !== "" && this.isAlive()) this.#socket.write(this.#batch);
    this.#batch = "";
  }
}
