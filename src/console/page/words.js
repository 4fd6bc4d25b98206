// The names of the ledger and the journal, times and resources, as people read them.
import { badge, element, mono } from "./dom.js";

/** @typedef {Record<string, [label: string, tone: string]>} Labels */

/** @type {Labels} */
const CAUSES = {
  unreadable: ["Unreadable", "bad"],
  conflict: ["Conflict", "bad"],
  run_missing: ["Run missing", "bad"],
  run_held: ["Run held", "doubt"],
  unknown_outcome: ["Unknown outcome", "doubt"],
  handler_unavailable: ["No handler", "bad"],
  unfinished_rollback: ["Rollback stuck", "bad"],
  unsent_action: ["Not sent", "doubt"],
  owner_lost: ["Process lost", "doubt"],
  late_news: ["Late news", "doubt"],
};

/** @type {Labels} */
export const STATUSES = {
  open: ["Open", "busy"],
  closed: ["Closed", "plain"],
  rolling_back: ["Rolling back", "busy"],
  completed: ["Rollback ended", "plain"],
};

/** @type {Labels} */
const RESULTS = {
  kept: ["Kept", "good"],
  undone: ["Undone", "undone"],
  partly_undone: ["Partly undone", "doubt"],
  not_undone: ["Not undone", "bad"],
  dismissed: ["Dismissed", "plain"],
  unchanged: ["Changed nothing", "plain"],
};

export const NO_WORKER = "No worker is running: start the application.";

export const ENDED_RUNS = ["completed", "failed", "cancelled"];

/** @type {Labels} */
export const RUN_STATUSES = {
  scheduled: ["Scheduled", "plain"],
  queued: ["Queued", "plain"],
  running: ["Running", "busy"],
  parked: ["Parked", "busy"],
  held: ["Held", "doubt"],
  completed: ["Completed", "good"],
  failed: ["Failed", "bad"],
  cancelled: ["Cancelled", "undone"],
};

/** @type {Labels} */
const STEP_STATUSES = {
  done: ["Done", "good"],
  failed: ["Failed", "bad"],
  waiting: ["Waiting", "busy"],
  running: ["Running", "busy"],
  unfinished: ["Unfinished", "plain"],
};

/** @param {string} name "rollback_started" gives "Rollback started" */
export const sentence = (name) => name.charAt(0).toUpperCase() + name.slice(1).replaceAll("_", " ");

/** @param {{status: string, result?: string}} scope gives its result, or its status until it has one */
export const resultBadge = ({ status, result }) =>
  badge(...(result && status !== "rolling_back" ? RESULTS[result] : STATUSES[status]));
/** @param {string} status */
export const runBadge = (status) => badge(...RUN_STATUSES[status]);
/** @param {string} status */
export const stepBadge = (status) => badge(...STEP_STATUSES[status]);

/** @param {import("./api.js").Head} head gives its result, and its gravest cause for attention */
export function headBadges(head) {
  const cause = Object.keys(CAUSES).find((name) => head.attention.includes(name));
  if (!cause) return [resultBadge(head)];
  const isPartlyUndone = head.result === "partly_undone";
  return [badge(...CAUSES[cause]), isPartlyUndone && badge(...RESULTS.partly_undone)];
}

/** @param {number} count @param {string} noun */
export const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;

/** @param {number} millis */
export function length(millis) {
  if (millis < 1000) return `${millis}\u00a0ms`;
  if (millis < 60_000) return `${(millis / 1000).toFixed(1)} s`;
  if (millis < 3_600_000) return `${Math.floor(millis / 60_000)} min`;
  if (millis < 172_800_000) return `${Math.floor(millis / 3_600_000)} h`;
  return counted(Math.floor(millis / 86_400_000), "day");
}

/** @param {number} at in UTC, as the logs have it */
export const instant = (at) => new Date(at).toISOString().replace("T", " ").replace("Z", " UTC");

/** @param {number} at @param {number} characters of the time of day */
function dated(at, characters) {
  const [date, time] = instant(at).split(" ");
  return element("time", { title: instant(at) },
    element("span", {}, date), " ", element("span", {}, time.slice(0, characters)));
}

/** @param {number} at */
export const clock = (at) => dated(at, "00:00:00.000".length);
/** @param {number} at */
export const minute = (at) => dated(at, "00:00".length);

/** @param {import("./api.js").Group} group */
export const groupName = ({ id, action, namespace, summary }) => `${action || namespace} · ${summary} · ${id}`;
/** @param {import("./api.js").Group} group */
export const countedMembers = ({ action, count }) => counted(count, action ? "change" : "scope");

/** @param {import("./api.js").Member} member gives a line for each undo that waits on it */
export const waitingLines = ({ waiting }) => waiting.map(({ receipt, action, resources }) =>
  element("span", { class: "timing waiting" }, `Waits on it: ${[action, ...resources].join(" ")} `, mono(receipt)));

/**
 * The idempotency key of an action or of its undo, with no more said of it than is known.
 * @param {import("./api.js").Receipt} receipt @param {boolean} ofUndo @returns {[string, import("./dom.js").Child]}
 */
export function keyFact(receipt, ofUndo) {
  const [key, isSent] = ofUndo
    ? [receipt.recoveryKey, receipt.sendsRecoveryKey]
    : [receipt.executionKey, receipt.sendsExecutionKey];
  const name = `Key of the ${ofUndo ? "undo" : "action"}`;
  if (isSent === false) return [name, "It sends none"];
  return [isSent ? name : `${name}, if it sends one`, mono(key)];
}

/** @param {import("./api.js").Receipt["resource"]} resource gives each as the search takes it */
export const resourceKeys = (resource) => [resource ?? []].flat().map(({ type, id }) => `${type}:${id ?? ""}`);
