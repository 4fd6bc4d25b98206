// The server's calls and the shapes of their answers. Times count milliseconds from the epoch.

/**
 * `ledger` is empty if there is none.
 * @typedef {{ledger: string, journals: string[], namespace: string, hasHandlers: boolean}} About
 */
/**
 * An outermost scope, as it is listed.
 * @typedef {{id: string, namespace: string, name: string, kind: string, status: string, attention: string[],
 *   reason: string, createdAt: number, dueAt?: number, owner?: string, traceId?: string, pruned: boolean,
 *   resources: string[], result?: string}} Head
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
/** @typedef {"retry" | "reconcile" | "dismiss"} Remedy */
/**
 * What is stuck at one action for one cause. `action` is empty if the trouble is with whole scopes.
 * @typedef {{id: string, namespace: string, action: string, cause: string, summary: string, pattern: string,
 *   remedies: Remedy[], count: number, scopes: number, leftToWorker: number, oldestAt: number,
 *   undoReads: string[]}} Group
 */
/** @typedef {{scopes: number, groups: Group[]}} Totals */
/** @typedef {{receipt: string, action: string, resources: string[]}} Waiting */
/**
 * The undos in `waiting` are sent by a worker once the member is settled or dismissed.
 * @typedef {{subject: string, scope: string, receipt?: string, resources: string[], detail: string,
 *   waiting: Waiting[], startedAt: number}} Member
 */
/** @typedef {{group: Group, workers: number, members: Member[]}} Preview */
/** @typedef {Preview & {page: number, first: number}} GroupPage */
/** @typedef {{subject: string, result: string, message: string}} MemberResult */
/** @typedef {{type: string, id?: string}} Resource */
/**
 * @typedef {{at: number, action: string, owner: string, lostOwner?: string, outcome: string,
 *   reason: string}} AuditLine
 */
/**
 * @typedef {{id: string, parent?: string, name: string, kind: string, status: string, exitedAt?: number,
 *   result?: string, whyRolledBack?: string, audit: AuditLine[]}} Scope
 */
/**
 * @typedef {{id: string, phase: string, outcome: string, startedAt: number, endedAt?: number, owner: string,
 *   sends: number, wasInDoubt: boolean, error?: {code: string, message: string}}} Attempt
 */
/**
 * Its first attempt is the execution, and the others are undos.
 * @typedef {{id: string, effectId: string, effectVersion: number | string, boundaryId: string,
 *   queuedAt?: number,
 *   outcome: string, recovery: string, resource?: Resource | Resource[] | null, executionKey: string,
 *   recoveryKey: string, attempts: Attempt[], audit: AuditLine[], attention?: string,
 *   dismissed: boolean, sendsExecutionKey?: boolean, sendsRecoveryKey?: boolean, undoReads: string[]}} Receipt
 */
/** @typedef {{at: number, subject: string, name: string, event: string, detail: string}} Happening */
/** @typedef {{subject: string, why: string, leftTo: string, next: string, attempt?: string}} Advice */
/**
 * @typedef {{root: Head, scopes: Scope[], receipts: Receipt[], timeline: Happening[], advice: Advice[],
 *   fingerprint: string, workers: number, run?: Run}} Report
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
/** @typedef {Report | RunReport | GroupPage | Refusal} Detail */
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
/** @returns {Promise<{workers?: number}>} */
export const readWorkers = () => read("workers", {});
/** @returns {Promise<Totals>} */
export const readTotals = () => read("totals", {});
/** @param {string} id @param {string} page @returns {Promise<GroupPage>} */
export const readGroup = (id, page) => read("group", { id, page });
/** @param {string} id @returns {Promise<Preview>} with all of the group */
export const readPreview = (id) => read("preview", { id });
/** @param {string} group empty for all that is stuck */
export const exportLink = (group) => `api/export?${new URLSearchParams({ group })}`;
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

/** @param {string} call @param {Fields} fields */
function post(call, fields) {
  const headers = { "content-type": "application/json" };
  return fetch(`api/${call}`, { method: "POST", headers, body: JSON.stringify(fields) }).then(answerOf);
}

/**
 * @param {"reconcile" | "dismiss" | "rollback" | "cancel" | "retry"} call
 * @param {Fields} fields
 * @returns {Promise<{status?: string}>}
 */
export const change = (call, fields) => post(call, fields);
/** @param {Fields} fields @returns {Promise<MemberResult[]>} */
export const changeGroup = (fields) => post("group", fields);
/**
 * Refuses a key that is no receipt of these subjects. The server parses the outputs, as it rounds no integer.
 * @param {string} subjects @param {string} outputs @returns {Promise<Fields | null>} each as JSON text
 */
export const splitOutputs = (subjects, outputs) => post("outputs", { subjects, outputs });

/** @param {unknown} error is also logged, unless the server gave it */
export function messageOf(error) {
  if (error instanceof Refusal) return error.message;
  reportError(error);
  return "The console does not answer. Is `ebb console` running?";
}
