// Keeps the two panes in step with the address and with the ledger.
import { messageOf, readAbout, readScope, readScopes, Refusal } from "./api.js";
import { CHANGED } from "./dialogs.js";
import { byId, placeholder, redraw } from "./dom.js";
import { Folds } from "./folds.js";
import { onKey } from "./keyboard.js";
import { drawList } from "./list.js";
import { goTo, here, rootOf } from "./place.js";
import { drawScope, drawUnreadable } from "./scope.js";
import { age } from "./words.js";

const POLL_MS = 1500;
/** However large a scope is, an open page keeps the server busy for at most a tenth of the time. */
const REST_PER_READ = 10;
const NOTICE_MS = 6000;

const listPane = byId("scopes", HTMLElement);
const scopePane = byId("scope", HTMLElement);
const search = byId("search", HTMLInputElement);
const status = byId("status", HTMLSelectElement);
const about = await readAbout();

/** @type {Map<HTMLElement, {source: string, draw: () => Node}>} */
const drawn = new Map();
const newFolds = () => new Folds(() => redraw(scopePane, drawn.get(scopePane)?.draw() ?? new Text()));
let folds = newFolds();
let shownId = "";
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

/** @param {import("./api.js").Page | Refusal} page @param {import("./place.js").Place} place */
function showList(page, place) {
  if (page instanceof Refusal) update(listPane, page.message, () => placeholder("Cannot search", page.message));
  else update(listPane, [page, place, page.scopes.map((head) => age(head.createdAt))], () => drawList(page, place));
}

/** @param {import("./api.js").Report | Refusal | undefined} report @param {import("./place.js").Place} place */
function showScope(report, place) {
  update(scopePane, [report, place], () => {
    if (!report) return placeholder("Choose a scope", "See what it changed, what was undone, and what is left.");
    if (report instanceof Refusal) return drawUnreadable(rootOf(place.id), report);
    return drawScope(report, folds, about.canRollBack);
  });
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
  const { id, ...query } = place;
  clearTimeout(nextPoll);
  try {
    const [page, report] = await Promise.all([
      readScopes(query).catch(asRefusal),
      id ? readScope(rootOf(id)).catch(asRefusal) : undefined,
    ]);
    if (turn !== latestRefresh) return;
    showList(page, place);
    showScope(report, place);
    showPulse("Live", "good");
  } catch (error) {
    if (turn !== latestRefresh) return;
    showPulse(messageOf(error), "bad");
    if (!(error instanceof Refusal)) reportError(error);
  }
  const rest = Math.max(POLL_MS, (performance.now() - started) * REST_PER_READ);
  if (!document.hidden) nextPoll = setTimeout(refresh, rest);
}

function followAddress() {
  const place = here();
  search.value = place.search;
  status.value = place.status;
  for (const view of ["attention", "all"]) {
    byId(`view-${view}`, HTMLElement).ariaCurrent = view === place.view ? "page" : null;
  }
  document.body.classList.toggle("reading", place.id !== "");
  if (place.id !== shownId) {
    shownId = place.id;
    folds = newFolds();
    folds.open.add(place.id.split("-", 2).join("-"));
    scopePane.replaceChildren();
    drawn.delete(scopePane);
    if (place.id) scopePane.focus();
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
  const filter = { search: search.value.trim(), status: status.value, after: "", id: "" };
  goTo(filter.search ? { ...filter, view: "all" } : filter);
  if (event.type === "submit") search.blur();
}

byId("ledger", HTMLElement).textContent = [about.namespace, about.ledger].filter(Boolean).join(" · ");
byId("filter", HTMLFormElement).addEventListener("submit", applyFilter);
status.addEventListener("change", applyFilter);
document.addEventListener("keydown", onKey);
document.addEventListener("visibilitychange", refresh);
document.addEventListener(CHANGED, announce);
addEventListener("hashchange", followAddress);
followAddress();
