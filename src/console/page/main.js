// Keeps the two panes in step with the address, the ledger and the journals.
import { readAbout, readGroup, readRun, readRuns, readScope, readScopes, readTotals, Refusal } from "./api.js";
import { closeDialog, reviewDialog } from "./dialog.js";
import { byId, element, placeholder } from "./dom.js";
import { Folds } from "./folds.js";
import { drawEmptyGroup, drawGroup } from "./group.js";
import { onKey } from "./keyboard.js";
import { drawRuns, drawScopes } from "./list.js";
import { CHANGED } from "./notices.js";
import { goTo, here, NO_DETAIL, rootOf } from "./place.js";
import { beat, watch } from "./pulse.js";
import { redraw } from "./redraw.js";
import { drawRun, drawUnreadableRun } from "./run.js";
import { drawScope, drawUnreadable } from "./scope.js";
import { RUN_STATUSES, STATUSES } from "./words.js";

/** @typedef {import("./place.js").Place} Place */
/** @typedef {import("./api.js").Page | import("./api.js").RunPage | Refusal} ListAnswer */

const POLL_MS = 1500;
/** The slower a read is, the longer the page rests after it. */
const REST_PER_READ = 10;
/** But what it calls live is never much older than this. */
const LONGEST_REST_MS = 8000;

const listPane = byId("scopes", HTMLElement);
const detailPane = byId("scope", HTMLElement);
const filter = byId("filter", HTMLFormElement);
const search = byId("search", HTMLInputElement);
const status = byId("status", HTMLSelectElement);
beat();
const about = await readAbout();

/** @type {Map<HTMLElement, {source: string, draw: () => Node}>} */
const drawn = new Map();
/** @param {HTMLElement} pane */
const newFolds = (pane) => new Folds(() => redraw(pane, drawn.get(pane)?.draw() ?? new Text()));
const listFolds = newFolds(listPane);
let folds = newFolds(detailPane);
let shownDetail = "";
let latestRefresh = 0;
let nextPoll = 0;

/**
 * Draws only on a change.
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
async function readDetail({ id, run, group, page }) {
  if (run) return readRun(run);
  if (id) return readScope(rootOf(id));
  return group ? readGroup(group, page) : undefined;
}

/** @param {ListAnswer} page @param {import("./api.js").Totals} totals @param {Place} place */
function drawList(page, totals, place) {
  if (page instanceof Refusal) return placeholder("Cannot search", page.message);
  return "runs" in page ? drawRuns(page, place) : drawScopes(page, totals, place, listFolds);
}

/** @param {import("./api.js").Detail | undefined} report @param {Place} place */
function drawDetail(report, place) {
  if (!report) {
    return place.view === "runs"
      ? placeholder("Choose a run", "See its steps, what it waits for, and what it changed.")
      : placeholder("Choose a scope", "See what it changed, what was undone, and what is left.");
  }
  if (report instanceof Refusal) {
    if (place.run) return drawUnreadableRun(report);
    return place.id ? drawUnreadable(rootOf(place.id), report) : drawEmptyGroup(report);
  }
  if ("members" in report) return drawGroup(report, about.hasHandlers);
  return "steps" in report ? drawRun(report, folds) : drawScope(report, folds, about.hasHandlers);
}

/** @param {number} turn is dropped if a later one has begun */
async function readAndShow(turn) {
  const place = here();
  const [page, totals, report] =
    await Promise.all([readList(place).catch(asRefusal), readTotals(), readDetail(place).catch(asRefusal)]);
  if (turn !== latestRefresh) return;
  byId("total", HTMLElement).textContent = totals.scopes > 0 ? totals.scopes.toLocaleString("en") : "";
  update(listPane, [page, totals, place], () => drawList(page, totals, place));
  update(detailPane, [report, place], () => drawDetail(report, place));
  if (report) reviewDialog(report);
}

async function refresh() {
  const turn = ++latestRefresh;
  const started = performance.now();
  clearTimeout(nextPoll);
  await watch("panes", readAndShow(turn));
  const rest = Math.min(Math.max(POLL_MS, (performance.now() - started) * REST_PER_READ), LONGEST_REST_MS);
  if (turn === latestRefresh && !document.hidden) nextPoll = setTimeout(refresh, rest);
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
  const detail = place.run ? `run ${place.run}` : place.id || place.group;
  showFilter(place);
  for (const view of ["attention", "all", "runs"]) {
    byId(`view-${view}`, HTMLElement).ariaCurrent = view === place.view ? "page" : null;
  }
  document.body.classList.toggle("reading", detail !== "");
  if (detail !== shownDetail) {
    shownDetail = detail;
    closeDialog();
    folds = newFolds(detailPane);
    folds.open.add(place.id.split("-", 2).join("-"));
    detailPane.replaceChildren();
    drawn.delete(detailPane);
    if (detail) detailPane.focus();
  }
  refresh();
}

/** @param {Event} event */
function applyFilter(event) {
  event.preventDefault();
  const wanted = { search: search.value.trim(), status: status.value, after: "", ...NO_DETAIL };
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
document.addEventListener(CHANGED, refresh);
addEventListener("hashchange", followAddress);
followAddress();
