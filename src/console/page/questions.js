// The changes that a person can make to one scope or run. Each says what it will do, and asks for a reason.
import { exampleOutput, jsonBox, outcomeChoices, outputField } from "./answers.js";
import { change, readPlan } from "./api.js";
import { ask, readThenAsk } from "./dialog.js";
import { badge, element, facts, mono } from "./dom.js";
import { ENDED_RUNS, keyFact, resourceKeys, sentence } from "./words.js";

/** @typedef {import("./api.js").Detail} Detail */
/** @typedef {import("./api.js").Receipt} Receipt */
/** @typedef {import("./api.js").Report} Report */

/** @param {Report} report */
const nameOf = ({ root }) => [root.name, root.resources[0], root.id].filter(Boolean).join(" · ");

/** @param {Report} report @returns {(latest: Detail) => boolean} */
const isUnchanged = ({ fingerprint }) => (latest) => "fingerprint" in latest && latest.fingerprint === fingerprint;

/** @param {string} attempt @returns {(latest: Detail) => boolean} however often it has been sent since */
const isStillAsked = (attempt) => (latest) =>
  "advice" in latest && latest.advice.some((advice) => advice.attempt?.split(".")[0] === attempt.split(".")[0]);

/** @param {Receipt} receipt */
function askedOutput({ undoReads }) {
  const box = jsonBox("output", exampleOutput(undoReads));
  return { box, field: outputField("Output", "As JSON: what the action would have returned.", undoReads, box) };
}

/** @param {Report} report @param {Receipt} receipt @param {string} attempt */
export function askToCorrectOutput(report, receipt, attempt) {
  const title = `What did ${receipt.effectId} return?`;
  const body = [askedOutput(receipt).field];
  ask({ title, subject: nameOf(report), verb: "Correct", body, holds: isStillAsked(attempt) }, async (fields) => {
    await change("reconcile", { id: attempt, outcome: "succeeded", ...fields });
    return "Recorded. A worker tries the undo again.";
  });
}

/**
 * The answer names the attempt that was asked about, so it is refused if that has been settled since.
 * @param {Report} report @param {Receipt} receipt @param {string} attempt
 */
export function askToReconcile(report, receipt, attempt) {
  const ofUndo = receipt.attempts.length > 1;
  const { box, field } = askedOutput(receipt);
  const body = [
    facts([["Resource", mono(resourceKeys(receipt.resource).join(", "))], keyFact(receipt, ofUndo)]),
    outcomeChoices(box),
    !ofUndo && field,
  ];
  const title = `Did ${ofUndo ? "the undo of " : ""}${receipt.effectId} happen?`;
  ask({ title, subject: nameOf(report), verb: "Reconcile", body, holds: isStillAsked(attempt) }, async (fields) => {
    await change("reconcile", { id: attempt, ...fields });
    return "Recorded. If anything is left to undo, a worker goes on with it.";
  });
}

/** @param {string} id @param {Report} [report] absent if the scope cannot be read */
export function askToDismiss(id, report) {
  const body = [element("p", {},
    "This records that you dealt with what is left. Nothing is undone, and the worker leaves it alone.")];
  const subject = report ? nameOf(report) : id;
  const holds = report && isUnchanged(report);
  ask({ title: "Dismiss this scope?", subject, verb: "Dismiss", body, holds }, async ({ reason }) => {
    await change("dismiss", { id, reason, fingerprint: report?.fingerprint ?? "" });
    return "Dismissed.";
  });
}

/** @param {import("./api.js").PlanStep} step */
function planRow({ depth, effectId, name, resource, status }) {
  const settled = status === "nested" || status === "already_recovered";
  const row = element("li", { class: "line" },
    element("strong", {}, effectId ?? name),
    mono(resourceKeys(resource).join(", ")),
    status === "runnable" ? badge("Will be undone", "undone") : badge(sentence(status), settled ? "plain" : "bad"));
  row.style.setProperty("--depth", String(depth));
  return row;
}

/** @param {import("./api.js").PlanStep[]} steps */
function drawPlan(steps) {
  if (steps.length === 0) return element("p", { id: "plan" }, "There is nothing to undo.");
  const list = element("ol", { id: "plan", "aria-label": "The plan" });
  for (const step of steps) list.append(planRow(step));
  return list;
}

function forceChoice() {
  return element("label", { class: "choice" },
    element("input", { id: "force", type: "checkbox", name: "conflict", value: "force" }),
    "Force it: undo also what has been changed since, and lose that change");
}

/** @param {Report} report @param {boolean} hasHandlers */
export function askToRollBack(report, hasHandlers) {
  const { root: { id, name, kind, attention }, scopes, fingerprint } = report;
  const ofLiveRun = kind === "run" && scopes.some((scope) => scope.id === id && scope.exitedAt === undefined);
  const [title, subject] = [`Roll back ${name || "this scope"}?`, nameOf(report)];
  readThenAsk(subject, readPlan(id), (steps) => {
    const who = hasHandlers ? "The undos run now" : "A worker that has the handlers runs the undos";
    const body = [element("p", {}, `${who}, in this order.`), drawPlan(steps),
      attention.length > 0 && forceChoice(),
      ofLiveRun && element("p", {}, "Its run has not ended, and is cancelled too.")];
    ask({ title, subject, verb: "Roll back", body, holds: isUnchanged(report) }, async (fields) => {
      const { status = "" } = await change("rollback", { id, fingerprint, ...fields });
      if (status === "left_to_worker") return "Recorded. A worker goes on with it.";
      return status === "completed" ? "Rolled back." : `${sentence(status)}: not everything was undone.`;
    });
  });
}

/** @param {import("./api.js").Run} run */
export function askToCancel({ id, status }) {
  const body = [element("p", {},
    "The run stops before its next call. Its open boundaries are rolled back, and its other changes are kept. ",
    status === "held" ? "As it is held, it may have to skip its finally steps." : "Its finally steps still run.")];
  /** @param {Detail} latest */
  const holds = (latest) => "steps" in latest && !ENDED_RUNS.includes(latest.status);
  ask({ title: "Cancel this run?", subject: id, verb: "Cancel the run", body, holds }, async ({ reason }) => {
    await change("cancel", { id, reason });
    return "Cancelled.";
  });
}

/** @param {string} id */
export function askToRetry(id) {
  const body = [element("p", {},
    "The run goes on from its failed step. A boundary that was rolled back starts again at its first step.")];
  /** @param {Detail} latest */
  const holds = (latest) => "steps" in latest && latest.status === "failed";
  ask({ title: "Retry this run?", subject: id, verb: "Retry", body, holds }, async ({ reason }) => {
    await change("retry", { id, reason });
    return "Queued. A resumer goes on with it.";
  });
}
