// A scope as a drawing: its actions run down the left rail, and their undos back up the right one.
import { readPayloads } from "./api.js";
import { badge, button, element, facts, mono } from "./dom.js";
import { drawPayloads } from "./payloads.js";
import { clock, counted, keyFact, length, resourceKeys, resultBadge } from "./words.js";

/** @typedef {import("./api.js").Attempt} Attempt */
/** @typedef {import("./api.js").Receipt} Receipt */
/** @typedef {import("./api.js").Scope} Scope */
/** @typedef {import("./folds.js").Folds} Folds */

/** By phase and outcome. @type {Record<string, Record<string, [label: string, tone: string]>>} */
const OUTCOMES = {
  execute: {
    running: ["Running", "busy"],
    succeeded: ["Done", "good"],
    failed: ["Failed", "bad"],
    unknown: ["Unknown", "doubt"],
    queued: ["Queued", "plain"],
    dropped: ["Dropped", "undone"],
  },
  recover: {
    running: ["Undoing", "busy"],
    succeeded: ["Undone", "undone"],
    failed: ["Undo failed", "bad"],
    unknown: ["Undo unknown", "doubt"],
  },
};

/** Why a receipt has no undo, by its `recovery`. @type {Record<string, string>} */
const WITHOUT_UNDO = {
  available: "Can be undone",
  ambiguous: "Waits until the outcome is known",
  irreversible: "Cannot be undone",
  handler_unavailable: "Its handler is not deployed",
  conflict: "Its undo would overwrite another change",
  recovered: "Needs no undo",
  expired: "Too old to undo",
  unavailable: "No undo is available",
};

/** @param {Attempt} attempt */
const labelOf = (attempt) => OUTCOMES[attempt.phase][attempt.outcome];

/** @param {Receipt} receipt gives one for its action, and one for its latest undo */
export const receiptBadges = ({ attempts: [execution, ...undos] }) =>
  [execution, ...undos.slice(-1)].map((attempt) => badge(...labelOf(attempt)));

/** @param {Attempt} attempt @param {string} [remark] */
function timing({ startedAt, endedAt, owner }, remark) {
  const took = endedAt === undefined ? undefined : length(endedAt - startedAt);
  return element("span", { class: "timing", title: `By process ${owner}` },
    clock(startedAt), ...[took, remark].map((part) => part && ` · ${part}`));
}

/** @param {Receipt} receipt */
function forward(receipt) {
  const [label, tone] = labelOf(receipt.attempts[0]);
  return element("span", { class: `stop forward ${tone}` },
    element("span", { class: "line" }, element("strong", {}, receipt.effectId), badge(label, tone)),
    mono(resourceKeys(receipt.resource).join(", ")),
    timing(receipt.attempts[0]));
}

/** @param {Receipt} receipt */
function whyWithoutUndo({ queuedAt, outcome, recovery }) {
  if (queuedAt !== undefined) return "Sent only once kept, and never undone";
  return outcome === "failed" ? "Nothing to undo" : WITHOUT_UNDO[recovery];
}

/** @param {Receipt} receipt */
function back(receipt) {
  const undos = receipt.attempts.slice(1);
  const latest = undos.at(-1);
  const dismissed = receipt.dismissed && badge("Dismissed", "plain");
  if (!latest) {
    return element("span", { class: "stop back idle" },
      element("span", { class: "line" }, whyWithoutUndo(receipt), dismissed));
  }
  const [label, tone] = labelOf(latest);
  return element("span", { class: `stop back ${tone}` },
    element("span", { class: "line" }, badge(label, tone), dismissed),
    timing(latest, undos.length > 1 ? counted(undos.length, "attempt") : undefined));
}

/** @param {Attempt} attempt */
function attemptRow(attempt) {
  const unsent = attempt.outcome === "failed" && !attempt.wasInDoubt ? "not sent" : undefined;
  const sent = attempt.sends ? `sent ${counted(attempt.sends, "time")}` : unsent;
  return element("div", { class: "attempt", "data-key": attempt.id },
    element("span", { class: "line" }, badge(...labelOf(attempt)), timing(attempt, sent),
      element("span", { class: "timing" }, "by ", mono(attempt.owner))),
    attempt.error && element("p", {}, mono(attempt.error.code), ` ${attempt.error.message}`));
}

/** @param {Receipt} receipt @param {Folds} folds */
function action(receipt, folds) {
  const open = folds.open.has(receipt.id);
  const rails = button("", { id: `action-${receipt.id}`, class: "rails", "aria-expanded": String(open) },
    () => folds.toggle(receipt.id));
  rails.append(forward(receipt), back(receipt));
  return element("div", { class: "action" }, rails, open && element("div", { class: "inside" },
    facts([
      ["Receipt", mono(receipt.id)],
      ["Version", String(receipt.effectVersion)],
      keyFact(receipt, false),
      keyFact(receipt, true),
    ]),
    ...folds.portion(receipt.id, receipt.attempts, attemptRow),
    drawPayloads(receipt.id, folds, () => readPayloads(receipt.id))));
}

/** @param {import("./api.js").Report} report gives what each scope holds, in the order in which it began */
function contentsOf({ scopes, receipts, timeline }) {
  const units = new Map([...scopes, ...receipts].map((unit) => [unit.id, unit]));
  /** @type {Map<string | undefined, (Scope | Receipt)[]>} */
  const contents = new Map(scopes.map((scope) => [scope.id, []]));
  for (const id of new Set(timeline.map(({ subject }) => subject))) {
    const unit = units.get(id);
    if (unit) contents.get("effectId" in unit ? unit.boundaryId : unit.parent)?.push(unit);
  }
  return contents;
}

/** @param {import("./api.js").Report} report @param {Folds} folds */
export function drawTimeline(report, folds) {
  const contents = contentsOf(report);
  /** @param {string} id @returns {HTMLElement[]} */
  const inside = (id) =>
    folds.portion(id, contents.get(id) ?? [], (unit) => ("effectId" in unit ? action(unit, folds) : nested(unit)));
  /** @param {Scope} scope */
  const nested = (scope) => element("section", { class: "nested" },
    element("h3", { class: "line" }, scope.name || "(unnamed)", element("small", {}, scope.kind),
      resultBadge(scope)),
    ...inside(scope.id));

  return element("div", {},
    element("div", { class: "timeline" },
      element("div", { class: "rails heads" }, element("span", {}, "↓ Actions"), element("span", {}, "↑ Undos")),
      ...inside(report.root.id)),
    element("p", { id: "about-payloads", class: "timing" },
      "Only actions keep their inputs and outputs, so a boundary shows none. Choose an action to see them."));
}
