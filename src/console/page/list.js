// One page of scopes.
import { element, placeholder } from "./dom.js";
import { linkTo, rootOf } from "./place.js";
import { age, counted, headBadge, instant } from "./words.js";

/** @typedef {import("./place.js").Place} Place */

/** @param {import("./api.js").Head} head @param {Place} place */
function row(head, place) {
  const href = linkTo({ id: rootOf(place.search) === head.id ? place.search : head.id });
  const current = rootOf(place.id) === head.id && "true";
  return element("li", {}, element("a", { id: `row-${head.id}`, class: "row", href, "aria-current": current },
    element("span", { class: "line" },
      element("strong", {}, head.name || "(unnamed)"),
      headBadge(head),
      element("time", { title: instant(head.createdAt) }, age(head.createdAt))),
    head.reason && element("span", { class: "reason" }, head.reason),
    element("span", { class: "origin" }, `${head.namespace} · `, element("code", {}, head.id))));
}

/** @param {Place} place */
function emptyList({ view, search, status, after }) {
  if (search || status || after) return placeholder("No scope matches", "A resource must match exactly.");
  return view === "attention"
    ? placeholder("Nothing needs attention", "No outcome is unknown, and no rollback is stuck.")
    : placeholder("No scopes yet", "They appear here as the application makes changes.");
}

/** @param {import("./api.js").Page} page @param {Place} place */
function pager({ scopes, more }, place) {
  const order = place.view === "attention" ? "oldest first" : "newest first";
  return element("nav", { class: "pager", "aria-label": "Pages" },
    element("span", {}, scopes.length > 0 && `${counted(scopes.length, "scope")}, ${order}`),
    place.after && element("a", { id: "first-page", href: linkTo({ after: "" }) }, "First page"),
    more && element("a", { id: "next-page", href: linkTo({ after: scopes.at(-1)?.id }) }, "Next page"));
}

/** @param {import("./api.js").Page} page @param {Place} place */
export function drawList(page, place) {
  const rows = page.scopes.map((head) => row(head, place));
  return element("div", {}, pager(page, place), rows.length ? element("ol", {}, ...rows) : emptyList(place));
}
