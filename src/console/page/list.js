// One page of scopes or of runs.
import { element, placeholder } from "./dom.js";
import { linkTo, rootOf } from "./place.js";
import { age, counted, headBadge, instant, runBadge } from "./words.js";

/** @typedef {import("./place.js").Place} Place */

/**
 * @param {Record<string, string | boolean>} link
 * @param {{title: string, badge: HTMLElement, createdAt: number, reason: string}} summary
 * @param {import("./dom.js").Child[]} origin
 */
function row(link, { title, badge, createdAt, reason }, ...origin) {
  return element("li", {}, element("a", { class: "row", ...link },
    element("span", { class: "line" },
      element("strong", {}, title), badge, element("time", { title: instant(createdAt) }, age(createdAt))),
    reason && element("span", { class: "reason" }, reason),
    element("span", { class: "origin" }, ...origin)));
}

/** @param {import("./api.js").Head} head @param {Place} place */
function scopeRow(head, place) {
  const href = linkTo({ run: "", id: rootOf(place.search) === head.id ? place.search : head.id });
  return row({ id: `row-${head.id}`, href, "aria-current": rootOf(place.id) === head.id && "true" },
    { ...head, title: head.name || "(unnamed)", badge: headBadge(head) },
    `${head.namespace} · `, element("code", {}, head.id));
}

/** @param {import("./api.js").Run} run @param {Place} place */
function runRow(run, place) {
  const href = linkTo({ id: "", run: run.id });
  return row({ id: `run-${run.id}`, href, "aria-current": place.run === run.id && "true" },
    { ...run, title: run.id, badge: runBadge(run.status) },
    run.workflow, run.dueAt !== undefined && ` · due ${instant(run.dueAt)}`);
}

/** @param {Place} place */
function noScopes({ view, search, status, after }) {
  if (search || status || after) return placeholder("No scope matches", "A resource must match exactly.");
  return view === "attention"
    ? placeholder("Nothing needs attention", "No outcome is unknown, and no rollback is stuck.")
    : placeholder("No scopes yet", "They appear here as the application makes changes.");
}

/** @param {Place} place */
function noRuns({ search, status, after }) {
  return search || status || after
    ? placeholder("No run matches", "An id or a token must match exactly.")
    : placeholder("No runs yet", "They appear here as the application starts them.");
}

/** @param {{id: string}[]} items @param {string} noun @param {boolean} more @param {Place} place */
function pager(items, noun, more, place) {
  const order = place.view === "attention" ? "oldest first" : "newest first";
  return element("nav", { class: "pager", "aria-label": "Pages" },
    element("span", {}, items.length > 0 && `${counted(items.length, noun)}, ${order}`),
    place.after && element("a", { id: "first-page", href: linkTo({ after: "" }) }, "First page"),
    more && element("a", { id: "next-page", href: linkTo({ after: items.at(-1)?.id }) }, "Next page"));
}

/** @param {import("./api.js").RunPage} held @param {Place} place */
function heldRuns({ runs, more }, place) {
  return (runs.length > 0 || more) && element("div", { id: "held-runs" },
    element("nav", { class: "pager" },
      element("span", {}, "Held runs"),
      element("a", { id: "all-held", href: "#view=runs&status=held" }, "See them all")),
    element("ol", {}, ...runs.map((run) => runRow(run, place))));
}

/** @param {import("./api.js").Page} page @param {Place} place */
export function drawScopes({ scopes, more, held }, place) {
  const runs = held && heldRuns(held, place);
  const rows = scopes.map((head) => scopeRow(head, place));
  return element("div", {}, runs, pager(scopes, "scope", more, place),
    rows.length ? element("ol", {}, ...rows) : !runs && noScopes(place));
}

/** @param {import("./api.js").RunPage} page @param {Place} place */
export function drawRuns({ runs, more }, place) {
  const rows = runs.map((run) => runRow(run, place));
  return element("div", {}, pager(runs, "run", more, place), rows.length ? element("ol", {}, ...rows) : noRuns(place));
}
