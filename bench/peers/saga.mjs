// The saga that Ebb's SDK, DBOS and Restate all run.

/** @typedef {{id: string, cents: number}} Order */
/** @typedef {(step: string, order: Order) => Promise<unknown>} Change makes one step durably */
/** @typedef {(body: (change: Change) => Promise<void>) => Promise<void>} Boundary undoes a body that throws */

export const STEPS = ["reserve", "charge", "ship"];

/** The work of every step, and of its undo. */
export const nothing = async () => ({ done: true });

class Rejected extends Error {}

/**
 * Three steps. If `fail` is set it then throws, and they are undone, last first.
 * @param {Boundary} boundary
 * @param {boolean} fail
 * @returns {Promise<string>} what became of it
 */
export async function saga(boundary, fail) {
  const order = { id: "A-1", cents: 500 };
  try {
    await boundary(async (change) => {
      for (const step of STEPS) await change(step, order);
      if (fail) throw new Rejected();
    });
    return "commit";
  } catch (error) {
    if (error instanceof Rejected) return "rollback";
    throw error;
  }
}

/**
 * A boundary for an engine that has only durable steps, in which an undo is one more step.
 * @param {(name: string, work: typeof nothing) => Promise<unknown>} runStep
 * @returns {Boundary}
 */
export function compensating(runStep) {
  return async (body) => {
    /** @type {string[]} */
    const done = [];
    try {
      await body(async (step) => {
        await runStep(step, nothing);
        done.push(step);
      });
    } catch (error) {
      for (const step of done.reverse()) await runStep(`undo ${step}`, nothing);
      throw error;
    }
  };
}
