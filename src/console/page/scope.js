// One scope: what is wrong and how to settle it, then what happened.
import { messageOf } from "./api.js";
import { button, element, facts, mono, part, placeholder } from "./dom.js";
import { drawAudit, drawHistory } from "./history.js";
import { here, linkTo, NO_DETAIL } from "./place.js";
import { askToCorrectOutput, askToDismiss, askToReconcile, askToRollBack } from "./questions.js";
import { drawTimeline } from "./timeline.js";
import { headBadges, instant, NO_WORKER, resourceKeys, runBadge } from "./words.js";

/** @typedef {import("./api.js").Report} Report */

const RESOURCES_NAMED = 5;

/** @param {Report} report */
function resourceLinks({ receipts }) {
  const keys = [...new Set(receipts.flatMap((receipt) => resourceKeys(receipt.resource)))];
  const links = keys.slice(0, RESOURCES_NAMED).map((search) =>
    element("a", { href: linkTo({ view: "all", search, status: "", after: "", ...NO_DETAIL }) }, mono(search)));
  const others = keys.length > links.length && `and ${keys.length - links.length} more`;
  return links.length > 0 && element("span", { id: "resources", class: "line" }, ...links, others);
}

/** @param {import("./api.js").Run} run */
const runLink = ({ id, status }) => element("span", { class: "line" },
  element("a", { id: "run-link", href: linkTo({ id: "", run: id }) }, mono(id)), runBadge(status));

/** @param {string} id @param {Report} [report] */
const dismissButton = (id, report) => button("Dismiss…", { id: "dismiss" }, () => askToDismiss(id, report));

function backLink() {
  const inGroup = here().group !== "";
  return element("a", { id: "back", class: inGroup && "always", href: linkTo({ id: "" }) },
    inGroup ? "← Group" : "← List");
}

/** @param {Report} report @param {boolean} hasHandlers */
function heading(report, hasHandlers) {
  const { root } = report;
  const isUndone = root.status === "completed" && root.result === "undone";
  const rollBack = !isUndone && button("Roll back…", { id: "rollback" }, () => askToRollBack(report, hasHandlers));
  return element("header", {},
    element("div", { class: "line" },
      element("h1", {}, root.name || "(unnamed)"),
      ...headBadges(root),
      element("span", { class: "commands" }, root.attention.length > 0 && dismissButton(root.id, report), rollBack)),
    facts([
      ["Resource", resourceLinks(report)],
      ["Scope", mono(root.id)],
      ["Run", report.run && runLink(report.run)],
      ["Application", root.namespace],
      ["Started", instant(root.createdAt)],
      ["Owner", mono(root.owner)],
      ["Next try", root.dueAt !== undefined && instant(root.dueAt)],
      ["Trace", mono(root.traceId)],
      ["Payloads", root.pruned && "Expired"],
    ]));
}

/** @param {Report} report @param {import("./folds.js").Folds} folds */
function drawWhyRolledBack({ root, scopes }, folds) {
  const rolledBack = scopes.filter((scope) => scope.whyRolledBack);
  return rolledBack.length > 0 && element("div", { id: "why" },
    ...folds.portion("why", rolledBack, ({ id, name, whyRolledBack }) =>
      element("p", {}, element("strong", {}, `Why the rollback ${id === root.id ? "" : `of ${name} `}began: `),
        whyRolledBack)));
}

/** @param {import("./api.js").Advice} advice @param {Report} report */
function trouble({ subject, why, leftTo, next, attempt = "" }, report) {
  const receipt = report.receipts.find(({ id }) => id === subject);
  const correctable = receipt?.outcome === "succeeded" && attempt.endsWith("-a0");
  const unknown = receipt && !correctable && attempt !== "";
  const held = !receipt && report.root.attention.includes("run_held");
  const lacksWorker = leftTo === "worker" && report.workers === 0;
  return element("div", { class: `trouble ${unknown || held ? "doubt" : "bad"}`, "data-key": subject },
    element("div", {}, element("strong", {}, why), element("p", {}, next, lacksWorker && ` ${NO_WORKER}`)),
    unknown && button("Reconcile…", { id: `reconcile-${subject}`, class: "primary" },
      () => askToReconcile(report, receipt, attempt)),
    correctable && button("Correct the output…", { id: `correct-${subject}` },
      () => askToCorrectOutput(report, receipt, attempt)));
}

/** @param {Report} report @param {import("./folds.js").Folds} folds @param {boolean} hasHandlers */
export function drawScope(report, folds, hasHandlers) {
  return element("article", {},
    backLink(),
    heading(report, hasHandlers),
    drawWhyRolledBack(report, folds),
    ...folds.portion("advice", report.advice, (advice) => trouble(advice, report)),
    part("Timeline", drawTimeline(report, folds)),
    part("Audit", drawAudit(report, folds)),
    part("History", drawHistory(report, folds)));
}

/** @param {string} id @param {import("./api.js").Refusal} refusal */
export function drawUnreadable(id, refusal) {
  const damaged = refusal.code === "EFFECT_STORE_CORRUPT";
  return element("article", {}, backLink(),
    placeholder("This scope cannot be shown", messageOf(refusal), damaged && dismissButton(id)));
}
