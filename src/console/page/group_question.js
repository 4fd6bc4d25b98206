// One remedy for a whole group: a preview of what it covers, then the progress and a result for each.
import { exampleOutput, jsonBox, outcomeChoices, outputField } from "./answers.js";
import { changeGroup, readPreview, splitOutputs } from "./api.js";
import { ask, readThenAsk } from "./dialog.js";
import { badge, button, byId, element, mono } from "./dom.js";
import { Folds } from "./folds.js";
import { redraw } from "./redraw.js";
import { counted, countedMembers, groupName, sentence, waitingLines } from "./words.js";

/** @typedef {import("./api.js").Group} Group */
/** @typedef {import("./api.js").Member} Member */
/** @typedef {import("./api.js").Remedy} Remedy */

const PORTION = 50;

/** @param {Group} group */
const isOfQueuedActions = ({ cause }) => cause.startsWith("send");

/** @param {Group} group @param {Remedy} remedy */
const doneWord = (group, remedy) =>
  ({ retry: isOfQueuedActions(group) ? "sent" : "undone", reconcile: "reconciled", dismiss: "dismissed" })[remedy];

/** In the order in which they are shown. @type {Record<string, string>} */
const TONES = { failed: "bad", changed: "doubt", skipped: "plain", queued: "busy", done: "good" };

/** @param {Member[]} members */
const subjectsOf = (members) => members.map(({ subject }) => subject).join(" ");

/** @param {Member[]} members @param {import("./api.js").Fields} texts gives their share, as one JSON object */
function outputsOf(members, texts) {
  const entries = members.flatMap(({ receipt = "" }) =>
    (receipt in texts ? [`${JSON.stringify(receipt)}: ${texts[receipt]}`] : []));
  return `{${entries.join(", ")}}`;
}

/** The members that were previewed, and what has come of each so far. */
class Progress {
  view = element("div", { id: "progress" });
  /** In the order of the members. @type {import("./api.js").MemberResult[]} */
  #results = [];
  #isRunning = false;
  #folds = new Folds(() => this.#draw());

  /** @param {import("./api.js").Preview} preview @param {Remedy} remedy */
  constructor({ group, members }, remedy) {
    this.group = group;
    this.members = members;
    this.remedy = remedy;
    this.#draw();
  }

  /** After an error, it can be run again for the rest. @param {import("./api.js").Fields} fields */
  async run({ outputs = "", ...fields }) {
    const texts = outputs.trim() && await splitOutputs(subjectsOf(this.members), outputs);
    const leaving = new AbortController();
    addEventListener("beforeunload", (event) => event.preventDefault(), { signal: leaving.signal });
    this.#isRunning = true;
    try {
      while (this.#isRunning && this.#results.length < this.members.length) {
        this.#draw();
        const portion = this.members.slice(this.#results.length, this.#results.length + PORTION);
        const share = { subjects: subjectsOf(portion), outputs: texts ? outputsOf(portion, texts) : "" };
        this.#results.push(...await changeGroup({ id: this.group.id, remedy: this.remedy, ...share, ...fields }));
      }
    } finally {
      leaving.abort();
      this.#isRunning = false;
      this.#draw();
    }
    return `${this.#tally()}.`;
  }

  /** @param {string} result */
  #wordFor = (result) => (result === "done" ? doneWord(this.group, this.remedy) : result);

  #tally() {
    const counts = Object.keys(TONES).reverse()
      .map((kind) => ({ kind, count: this.#results.filter(({ result }) => result === kind).length }));
    counts.push({ kind: this.#isRunning ? "to go" : "not tried", count: this.members.length - this.#results.length });
    return counts.filter(({ count }) => count > 0)
      .map(({ kind, count }) => `${count.toLocaleString("en")} ${this.#wordFor(kind)}`).join(", ");
  }

  /** @param {number} index */
  #row(index) {
    const { subject, receipt = subject, resources, detail } = this.members[index];
    const { result, message } = this.#results.at(index) ?? {};
    return element("div", { class: "item", "data-key": subject },
      element("span", { class: "line" }, element("strong", {}, resources.join(", ")), mono(receipt),
        result && badge(sentence(this.#wordFor(result)), TONES[result])),
      element("span", { class: "timing" }, detail), ...waitingLines(this.members[index]),
      element("span", {}, message));
  }

  #draw() {
    const hasBegun = this.#isRunning || this.#results.length > 0;
    /** @param {number} index */
    const rank = (index) => [...Object.keys(TONES), undefined].indexOf(this.#results.at(index)?.result);
    const order = [...this.members.keys()].sort((first, second) => rank(first) - rank(second));
    const stop = this.#isRunning && button("Stop", { id: "stop" }, () => (this.#isRunning = false));
    redraw(this.view, element("div", {},
      hasBegun && element("div", { class: "line" },
        element("progress", { max: String(this.members.length), value: String(this.#results.length) }), stop),
      hasBegun && element("p", { id: "tally", role: "status" }, this.#tally()),
      element("div", { id: "covered", class: "log" },
        ...this.#folds.portion("covered", order, (index) => this.#row(index)))));
  }
}

/** @param {Group} group */
function reconciliationFields({ cause, undoReads }) {
  const box = jsonBox("outputs", `{"RECEIPT": ${exampleOutput(undoReads)}}`);
  const hint = "As one JSON object: what each action would have returned, under its receipt's id from the export.";
  return [outcomeChoices(box), cause === "outcome_unknown" && outputField("Outputs", hint, undoReads, box)];
}

/** @param {Group} group @param {Remedy} remedy @param {boolean} hasHandlers @param {number} workers */
function explanation(group, remedy, hasHandlers, workers) {
  if (remedy === "dismiss") return "This records that you dealt with each. Nothing is sent for them unless someone asks.";
  if (remedy === "reconcile") return "One answer is recorded for them all, and it is final.";
  const what = isOfQueuedActions(group) ? "action" : "undo";
  if (hasHandlers) return `The console sends each ${what} now.`;
  return `Each ${what} is queued for a worker. ${workers === 0 ? "None is running." : ""}`;
}

/** @param {Member[]} members */
function waitingNotice(members) {
  const count = members.flatMap(({ waiting }) => waiting).length;
  return count > 0 && element("p", { id: "waiting" }, element("strong", {},
    `A worker will then undo what waits on them: ${counted(count, "earlier change")}, listed below.`));
}

/** @param {Group} group @param {Remedy} remedy @param {boolean} hasHandlers */
export function askAboutGroup(group, remedy, hasHandlers) {
  const [subject, verb] = [groupName(group), sentence(remedy)];
  readThenAsk(subject, readPreview(group.id), (preview) => {
    const progress = new Progress(preview, remedy);
    const body = [
      element("p", {}, explanation(group, remedy, hasHandlers, preview.workers),
        " It covers only those listed below, and passes over any that has changed by then."),
      waitingNotice(preview.members),
      ...(remedy === "reconcile" ? reconciliationFields(preview.group) : []),
    ];
    const ofUndos = (remedy === "retry" && !isOfQueuedActions(group)) || group.cause === "undo_unknown";
    const title = `${verb} ${ofUndos ? counted(preview.group.count, "undo") : countedMembers(preview.group)}?`;
    ask({ title, subject, verb, body, stays: true }, (fields) => progress.run(fields));
    byId("dialog-results", HTMLElement).append(progress.view);
  });
}
