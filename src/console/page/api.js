// The server's calls and the shapes of their answers. Times count milliseconds from the epoch.

/**
 * `ledger` is empty if there is none.
 * @typedef {{ledger: string, journals: string[], namespace: string, canRollBack: boolean}} About
 */
/**
 * An outermost scope, as it is listed.
 * @typedef {{id: string, namespace: string, name: string, kind: string, status: string, attention: string[],
 *   reason: string, createdAt: number, dueAt?: number, owner?: string, traceId?: string, pruned: boolean}} Head
 */
/**
 * @typedef {{id: string, workflow: string, status: string, reason: string, createdAt: number, endedAt?: number,
 *   dueAt?: number, scope?: string}} Run
 */
/** @typedef {{runs: Run[], more: boolean}} RunPage */
/**
 * `held` has the held runs that the ledger does not list, of those on their first page.
 * @typedef {{scopes: Head[], more: boolean, held?: RunPage}} Page
 */
/** @typedef {{type: string, id?: string}} Resource */
/** @typedef {{at: number, action: string, owner: string, outcome: string, reason: string}} AuditLine */
/**
 * @typedef {{id: string, parent?: string, name: string, kind: string, status: string, exitedAt?: number,
 *   audit: AuditLine[]}} Scope
 */
/**
 * @typedef {{id: string, phase: string, outcome: string, startedAt: number, endedAt?: number, owner: string,
 *   sends: number, error?: {code: string, message: string}}} Attempt
 */
/**
 * Its first attempt is the execution, and the others are undos.
 * @typedef {{id: string, effectId: string, effectVersion: number | string, boundaryId: string,
 *   outcome: string, recovery: string, resource?: Resource | Resource[] | null, executionKey: string,
 *   recoveryKey: string, attempts: Attempt[], audit: AuditLine[], attention?: string,
 *   dismissed: boolean}} Receipt
 */
/** @typedef {{at: number, subject: string, name: string, event: string, detail: string}} Happening */
/** @typedef {{subject: string, why: string, commands: string[], attempt?: string}} Advice */
/**
 * @typedef {{root: Head, scopes: Scope[], receipts: Receipt[], timeline: Happening[], advice: Advice[],
 *   run?: Run}} Report
 */
/**
 * @typedef {{number: number, path: string, status: string, attempt: number, calls?: string, decision?: string,
 *   startedAt?: number, endedAt?: number, error?: {code: string, message: string}}} Step
 */
/**
 * @typedef {Run & {waits: {path: string, token?: string, until?: number}[], steps: Step[],
 *   notes: {at?: number, action: string, reason: string}[], receipts?: Receipt[], whyNoReceipts?: string}} RunReport
 */
/**
 * @typedef {{unitId: string, depth: number, effectId?: string, name?: string,
 *   resource?: Resource | Resource[], status: string}} PlanStep
 */
/** @typedef {Record<string, string>} Fields */

/** The server answered, and said no. */
export class Refusal extends Error {
  /** @param {{statusCode: number, code?: string, message: string}} answer */
  constructor(answer) {
    super(answer.message);
    this.status = answer.statusCode;
    this.code = answer.code;
  }
}

/** @param {Response} response */
async function answerOf(response) {
  const answer = await response.json();
  if (!response.ok) throw new Refusal(answer);
  return answer;
}

/** @param {string} call @param {Fields} query */
const read = (call, query) => fetch(`api/${call}?${new URLSearchParams(query)}`).then(answerOf);

/** @returns {Promise<About>} */
export const readAbout = () => read("about", {});
/** @param {Fields} query @returns {Promise<Page>} */
export const readScopes = (query) => read("scopes", query);
/** @param {string} id @returns {Promise<Report>} */
export const readScope = (id) => read("scope", { id });
/** @param {string} id @returns {Promise<Fields>} each payload as JSON text */
export const readPayloads = (id) => read("payloads", { id });
/** @param {string} id @returns {Promise<PlanStep[]>} */
export const readPlan = (id) => read("plan", { id });
/** @param {Fields} query @returns {Promise<RunPage>} */
export const readRuns = (query) => read("runs", query);
/** @param {string} id @returns {Promise<RunReport>} */
export const readRun = (id) => read("run", { id });
/** @param {string} id @param {string} step its number, or empty for the run's own @returns {Promise<Fields>} */
export const readRunPayloads = (id, step) => read("run-payloads", { id, step });

/**
 * @param {"reconcile" | "dismiss" | "rollback" | "cancel" | "retry"} call
 * @param {Fields} fields
 * @returns {Promise<{status?: string}>}
 */
export function change(call, fields) {
  const headers = { "content-type": "application/json" };
  return fetch(`api/${call}`, { method: "POST", headers, body: JSON.stringify(fields) }).then(answerOf);
}

/** @param {unknown} error */
export function messageOf(error) {
  return error instanceof Refusal ? error.message : "The console does not answer. Is `ebb console` running?";
}
