// One scope: what is wrong and how to settle it, then what happened.
import { messageOf } from "./api.js";
import { askToCorrectOutput, askToDismiss, askToReconcile, askToRollBack } from "./dialogs.js";
import { button, element, facts, mono, part, placeholder } from "./dom.js";
import { drawAudit, drawHistory } from "./history.js";
import { linkTo } from "./place.js";
import { drawTimeline } from "./timeline.js";
import { headBadge, instant, resourceKeys, runBadge } from "./words.js";

/** @typedef {import("./api.js").Report} Report */

const RESOURCES_NAMED = 5;

/** @param {Report} report */
function resourceLinks({ receipts }) {
  const keys = [...new Set(receipts.flatMap((receipt) => resourceKeys(receipt.resource)))];
  const links = keys.slice(0, RESOURCES_NAMED).map((search) =>
    element("a", { href: linkTo({ view: "all", search, status: "", after: "", id: "" }) }, mono(search)));
  const others = keys.length > links.length && `and ${keys.length - links.length} more`;
  return links.length > 0 && element("span", { id: "resources", class: "line" }, ...links, others);
}

/** @param {import("./api.js").Run} run */
const runLink = ({ id, status }) => element("span", { class: "line" },
  element("a", { id: "run-link", href: linkTo({ id: "", run: id }) }, mono(id)), runBadge(status));

/** @param {string} id */
const dismissButton = (id) => button("Dismiss…", { id: "dismiss" }, () => askToDismiss(id));

const backLink = () => element("a", { id: "back", href: linkTo({ id: "" }) }, "← List");

/** @param {Report} report @param {boolean} canRollBack */
function heading(report, canRollBack) {
  const { root } = report;
  const rollBack = button("Roll back…", { id: "rollback", disabled: !canRollBack }, () => askToRollBack(report));
  if (!canRollBack) rollBack.title = "Start the console with --app PATH to roll back";
  return element("header", {},
    element("div", { class: "line" },
      element("h1", {}, root.name || "(unnamed)"),
      headBadge(root),
      element("span", { class: "commands" }, root.attention.length > 0 && dismissButton(root.id), rollBack)),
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

/** @param {import("./api.js").Advice} advice @param {Report} report */
function trouble({ subject, why, attempt = "" }, report) {
  const receipt = report.receipts.find(({ id }) => id === subject);
  const unknown = attempt !== "" && receipt?.recovery === "ambiguous";
  const correctable = receipt && !unknown && attempt !== "";
  const held = !receipt && report.root.attention.includes("run_held");
  let wayOut = report.root.dueAt === undefined
    ? "No worker will try again. Roll it back, or deal with it yourself and dismiss it."
    : "A running worker tries again by itself. Remove the cause, or deal with it yourself and dismiss it.";
  if (unknown) wayOut = "Ask the other side what happened, then record the answer.";
  if (held) wayOut = "Deploy such a manifest, or cancel the run.";
  return element("div", { class: `trouble ${unknown || held ? "doubt" : "bad"}` },
    element("div", {}, element("strong", {}, why), element("p", {}, wayOut)),
    unknown && button("Reconcile…", { id: `reconcile-${subject}`, class: "primary" },
      () => askToReconcile(receipt, attempt)),
    correctable && button("Correct the output…", { id: `correct-${subject}` },
      () => askToCorrectOutput(receipt, attempt)));
}

/** @param {Report} report @param {import("./folds.js").Folds} folds @param {boolean} canRollBack */
export function drawScope(report, folds, canRollBack) {
  return element("article", {},
    backLink(),
    heading(report, canRollBack),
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
