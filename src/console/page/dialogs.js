// The changes that a person can make. Each says what it will do, and asks for a reason.
import { change, messageOf, readPlan } from "./api.js";
import { badge, byId, element, facts, mono } from "./dom.js";
import { resourceKeys, sentence } from "./words.js";

/** Sent to the document after a change. Its `detail` says what was done. */
export const CHANGED = "ebb-changed";

const dialog = byId("dialog", HTMLDialogElement);
const form = byId("dialog-form", HTMLFormElement);
const confirm = byId("confirm", HTMLButtonElement);
const problem = byId("dialog-error", HTMLElement);
byId("cancel", HTMLButtonElement).addEventListener("click", () => dialog.close());

/**
 * A refusal leaves the dialog open, with all that was typed.
 * @param {{title: string, verb: string, body: import("./dom.js").Child[]}} question
 * @param {(fields: import("./api.js").Fields) => Promise<string>} act returns what to tell the person
 */
function ask({ title, verb, body }, act) {
  form.reset();
  byId("dialog-title", HTMLElement).textContent = title;
  byId("dialog-body", HTMLElement).replaceChildren(element("div", {}, ...body));
  problem.textContent = "";
  confirm.textContent = verb;
  confirm.disabled = false;
  form.onsubmit = async (event) => {
    event.preventDefault();
    confirm.disabled = true;
    try {
      const fields = [...new FormData(form)].map(([name, value]) => [name, String(value)]);
      const detail = await act(Object.fromEntries(fields));
      dialog.close();
      document.dispatchEvent(new CustomEvent(CHANGED, { detail }));
    } catch (error) {
      problem.textContent = messageOf(error);
      confirm.disabled = false;
    }
  };
  dialog.showModal();
}

const outputBox = () => element("textarea", { id: "output", name: "output", rows: "3", spellcheck: "false" });

/** @param {HTMLElement} box */
const outputField = (box) => element("label", { class: "field" }, "Output ",
  element("small", {}, "As JSON: what the action would have returned. Its undo reads this."), box);

/** @param {import("./api.js").Receipt} receipt @param {string} attempt */
export function askToCorrectOutput(receipt, attempt) {
  const title = `What did ${receipt.effectId} return?`;
  ask({ title, verb: "Correct", body: [outputField(outputBox())] }, async (fields) => {
    await change("reconcile", { id: attempt, outcome: "succeeded", ...fields });
    return "Recorded. A worker tries the undo again.";
  });
}

/**
 * The answer names the attempt that was asked about, so it is refused if that has been settled since.
 * @param {import("./api.js").Receipt} receipt @param {string} attempt
 */
export function askToReconcile(receipt, attempt) {
  const ofUndo = receipt.outcome !== "unknown";
  const output = outputBox();
  /** @param {string} value @param {string} label */
  const choice = (value, label) => {
    const radio = element("input", { id: value, type: "radio", name: "outcome", value, required: true });
    radio.addEventListener("change", () => (output.disabled = value === "failed"));
    return element("label", { class: "choice" }, radio, label);
  };
  const body = [
    facts([
      ["Resource", mono(resourceKeys(receipt.resource).join(", "))],
      ["Sent with the key", mono(ofUndo ? receipt.recoveryKey : receipt.executionKey)],
    ]),
    element("div", { class: "choices", role: "radiogroup", "aria-label": "Outcome" },
      choice("succeeded", "It happened"), choice("failed", "It did not, and will not")),
    !ofUndo && outputField(output),
  ];
  const title = `Did ${ofUndo ? "the undo of " : ""}${receipt.effectId} happen?`;
  ask({ title, verb: "Reconcile", body }, async (fields) => {
    await change("reconcile", { id: attempt, ...fields });
    return "Recorded. If anything is left to undo, a worker goes on with it.";
  });
}

/** @param {string} id */
export function askToDismiss(id) {
  const body = [element("p", {},
    "This records that you dealt with what is left. Nothing is undone, and the worker leaves it alone.")];
  ask({ title: "Dismiss this scope?", verb: "Dismiss", body }, async ({ reason }) => {
    await change("dismiss", { id, reason });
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

/** @param {import("./api.js").Report} report */
export async function askToRollBack({ root: { id, name, kind }, scopes }) {
  const ofLiveRun = kind === "run" && scopes.some((scope) => scope.id === id && scope.exitedAt === undefined);
  let steps;
  try {
    steps = await readPlan(id);
  } catch (error) {
    document.dispatchEvent(new CustomEvent(CHANGED, { detail: messageOf(error) }));
    return;
  }
  const body = [element("p", {}, "The undos run now, in this order."), drawPlan(steps),
    ofLiveRun && element("p", {}, "Its run has not ended, and is cancelled too.")];
  ask({ title: `Roll back ${name || "this scope"}?`, verb: "Roll back", body }, async ({ reason }) => {
    const { status = "" } = await change("rollback", { id, reason });
    return status === "completed" ? "Rolled back." : `${sentence(status)}: not everything was undone.`;
  });
}

/** @param {import("./api.js").Run} run */
export function askToCancel({ id, status }) {
  const body = [element("p", {},
    "The run stops before its next call. Its open boundaries are rolled back, and its other changes are kept. ",
    status === "held" ? "As it is held, it may have to skip its finally steps." : "Its finally steps still run.")];
  ask({ title: `Cancel the run ${id}?`, verb: "Cancel the run", body }, async ({ reason }) => {
    await change("cancel", { id, reason });
    return "Cancelled.";
  });
}

/** @param {string} id */
export function askToRetry(id) {
  const body = [element("p", {},
    "The run goes on from its failed step. A boundary that was rolled back starts again at its first step.")];
  ask({ title: `Retry the run ${id}?`, verb: "Retry", body }, async ({ reason }) => {
    await change("retry", { id, reason });
    return "Queued. A resumer goes on with it.";
  });
}
