// Keeps the two panes in step with the address, the ledger and the journals.
import { messageOf, readAbout, readRun, readRuns, readScope, readScopes, Refusal } from "./api.js";
import { CHANGED } from "./dialogs.js";
import { byId, element, placeholder, redraw } from "./dom.js";
import { Folds } from "./folds.js";
import { onKey } from "./keyboard.js";
import { drawRuns, drawScopes } from "./list.js";
import { goTo, here, rootOf } from "./place.js";
import { drawRun, drawUnreadableRun } from "./run.js";
import { drawScope, drawUnreadable } from "./scope.js";
import { age, RUN_STATUSES, STATUSES } from "./words.js";

/** @typedef {import("./place.js").Place} Place */
/** @typedef {import("./api.js").Page | import("./api.js").RunPage | Refusal} ListAnswer */
/** @typedef {import("./api.js").Report | import("./api.js").RunReport | Refusal | undefined} DetailAnswer */

const POLL_MS = 1500;
/** However large a scope is, an open page keeps the server busy for at most a tenth of the time. */
const REST_PER_READ = 10;
const NOTICE_MS = 6000;

const listPane = byId("scopes", HTMLElement);
const detailPane = byId("scope", HTMLElement);
const filter = byId("filter", HTMLFormElement);
const search = byId("search", HTMLInputElement);
const status = byId("status", HTMLSelectElement);
const about = await readAbout();

/** @type {Map<HTMLElement, {source: string, draw: () => Node}>} */
const drawn = new Map();
const newFolds = () => new Folds(() => redraw(detailPane, drawn.get(detailPane)?.draw() ?? new Text()));
let folds = newFolds();
let shownDetail = "";
let latestRefresh = 0;
let nextPoll = 0;
let noticeEnd = 0;

/**
 * Redraws only on a change, so that polling does not disturb a selection.
 * @param {HTMLElement} pane @param {unknown} shown all that the drawing depends on @param {() => Node} draw
 */
function update(pane, shown, draw) {
  const source = JSON.stringify(shown);
  if (drawn.get(pane)?.source === source) return;
  drawn.set(pane, { source, draw });
  redraw(pane, draw());
}

/** @param {unknown} error is passed on unless it is about one request alone */
function asRefusal(error) {
  if (error instanceof Refusal && [400, 404, 409].includes(error.status)) return error;
  throw error;
}

/** @param {Place} place */
function readList({ view, search, status, after }) {
  return view === "runs" ? readRuns({ search, status, after }) : readScopes({ view, search, status, after });
}

/** @param {Place} place */
async function readDetail({ id, run }) {
  if (run) return readRun(run);
  return id ? readScope(rootOf(id)) : undefined;
}

/** @param {ListAnswer} page @param {Place} place */
function showList(page, place) {
  if (page instanceof Refusal) {
    update(listPane, page.message, () => placeholder("Cannot search", page.message));
    return;
  }
  const rows = "runs" in page ? page.runs : [...page.scopes, ...(page.held?.runs ?? [])];
  update(listPane, [page, place, rows.map((row) => age(row.createdAt))],
    () => ("runs" in page ? drawRuns(page, place) : drawScopes(page, place)));
}

/** @param {DetailAnswer} report @param {Place} place */
function drawDetail(report, place) {
  if (!report) {
    return place.view === "runs"
      ? placeholder("Choose a run", "See its steps, what it waits for, and what it changed.")
      : placeholder("Choose a scope", "See what it changed, what was undone, and what is left.");
  }
  if (report instanceof Refusal) {
    return place.run ? drawUnreadableRun(report) : drawUnreadable(rootOf(place.id), report);
  }
  return "steps" in report ? drawRun(report, folds) : drawScope(report, folds, about.canRollBack);
}

/** @param {string} text @param {string} tone */
function showPulse(text, tone) {
  const pulse = byId("pulse", HTMLElement);
  pulse.className = tone;
  if (pulse.textContent !== text) pulse.textContent = text;
}

async function refresh() {
  const turn = ++latestRefresh;
  const started = performance.now();
  const place = here();
  clearTimeout(nextPoll);
  try {
    const [page, report] = await Promise.all([readList(place).catch(asRefusal), readDetail(place).catch(asRefusal)]);
    if (turn !== latestRefresh) return;
    showList(page, place);
    update(detailPane, [report, place], () => drawDetail(report, place));
    showPulse("Live", "good");
  } catch (error) {
    if (turn !== latestRefresh) return;
    showPulse(messageOf(error), "bad");
    if (!(error instanceof Refusal)) reportError(error);
  }
  const rest = Math.max(POLL_MS, (performance.now() - started) * REST_PER_READ);
  if (!document.hidden) nextPoll = setTimeout(refresh, rest);
}

/** @param {Place} place */
function showFilter(place) {
  const ofRuns = place.view === "runs";
  filter.hidden = !ofRuns && !about.ledger;
  search.placeholder = ofRuns ? "An id, or a token" : "order:17, or an id";
  search.ariaLabel = ofRuns ? "Id or token" : "Resource or id";
  search.value = place.search;
  status.replaceChildren(element("option", { value: "" }, "Any status"),
    ...Object.entries(ofRuns ? RUN_STATUSES : STATUSES).map(([value, [label]]) => element("option", { value }, label)));
  status.value = place.status;
}

function followAddress() {
  const place = here();
  const detail = place.run ? `run ${place.run}` : place.id;
  showFilter(place);
  for (const view of ["attention", "all", "runs"]) {
    byId(`view-${view}`, HTMLElement).ariaCurrent = view === place.view ? "page" : null;
  }
  document.body.classList.toggle("reading", detail !== "");
  if (detail !== shownDetail) {
    shownDetail = detail;
    folds = newFolds();
    folds.open.add(place.id.split("-", 2).join("-"));
    detailPane.replaceChildren();
    drawn.delete(detailPane);
    if (detail) detailPane.focus();
  }
  refresh();
}

/** @param {Event} event */
function announce(event) {
  const notice = byId("notice", HTMLElement);
  notice.textContent = /** @type {CustomEvent<string>} */ (event).detail;
  clearTimeout(noticeEnd);
  noticeEnd = setTimeout(() => notice.replaceChildren(), NOTICE_MS);
  refresh();
}

/** @param {Event} event */
function applyFilter(event) {
  event.preventDefault();
  const wanted = { search: search.value.trim(), status: status.value, after: "", id: "", run: "" };
  goTo(wanted.search && here().view === "attention" ? { ...wanted, view: "all" } : wanted);
  if (event.type === "submit") search.blur();
}

byId("ledger", HTMLElement).textContent =
  [about.namespace, about.ledger, ...about.journals].filter(Boolean).join(" · ");
byId("view-all", HTMLElement).hidden = !about.ledger;
filter.addEventListener("submit", applyFilter);
status.addEventListener("change", applyFilter);
document.addEventListener("keydown", onKey);
document.addEventListener("visibilitychange", refresh);
document.addEventListener(CHANGED, announce);
addEventListener("hashchange", followAddress);
followAddress();
