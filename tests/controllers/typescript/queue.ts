import { EventEmitter, on } from "node:events";

/** Runs jobs in a loop of its own, so they do not have the asynchronous context of who adds them. */
export class Queue {
  private readonly jobs = new EventEmitter();

  constructor() {
    void this.pump();
  }

  add(job: () => Promise<unknown>): Promise<unknown> {
    return new Promise((resolve, reject) => this.jobs.emit("job", () => job().then(resolve, reject)));
  }

  private async pump(): Promise<void> {
    for await (const [job] of on(this.jobs, "job")) await job();
  }
}
