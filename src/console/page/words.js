// The names of the ledger and the journal, times and resources, as people read them.
import { badge, element } from "./dom.js";

/** @typedef {Record<string, [label: string, tone: string]>} Labels */

/** @type {Labels} */
const CAUSES = {
  unreadable: ["Unreadable", "bad"],
  conflict: ["Conflict", "bad"],
  run_missing: ["Run missing", "bad"],
  run_held: ["Run held", "doubt"],
  unknown_outcome: ["Unknown outcome", "doubt"],
  handler_unavailable: ["No handler", "bad"],
  unfinished_rollback: ["Not undone", "bad"],
  owner_lost: ["Process lost", "doubt"],
  late_news: ["Late news", "doubt"],
};

/** @type {Labels} */
export const STATUSES = {
  open: ["Open", "busy"],
  closed: ["Closed", "good"],
  rolling_back: ["Rolling back", "busy"],
  completed: ["Rollback ended", "undone"],
};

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

/** @param {string} status */
export const statusBadge = (status) => badge(...STATUSES[status]);
/** @param {string} status */
export const runBadge = (status) => badge(...RUN_STATUSES[status]);
/** @param {string} status */
export const stepBadge = (status) => badge(...STEP_STATUSES[status]);

/** @param {import("./api.js").Head} head gives its gravest cause for attention, or else its status */
export function headBadge(head) {
  const cause = Object.keys(CAUSES).find((name) => head.attention.includes(name));
  return cause ? badge(...CAUSES[cause]) : statusBadge(head.status);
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

/** @param {number} at */
export const age = (at) => (Date.now() - at < 60_000 ? "just now" : `${length(Date.now() - at)} ago`);

/** @param {number} at in UTC, as the logs have it */
export const instant = (at) => new Date(at).toISOString().replace("T", " ").replace("Z", " UTC");

/** @param {number} at */
export const clock = (at) => element("time", { title: instant(at) }, new Date(at).toISOString().slice(11, 23));

/** @param {import("./api.js").Receipt["resource"]} resource gives each as the search takes it */
export const resourceKeys = (resource) => [resource ?? []].flat().map(({ type, id }) => `${type}:${id ?? ""}`);
