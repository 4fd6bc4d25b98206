// Inputs and outputs, which leave the server only when the reader asks for them.
import { messageOf } from "./api.js";
import { button, element } from "./dom.js";
import { sentence } from "./words.js";

/**
 * @param {string} id of what they belong to
 * @param {import("./folds.js").Folds} folds
 * @param {() => Promise<import("./api.js").Fields>} read
 */
export function drawPayloads(id, folds, read) {
  const shown = folds.payloads.get(id);
  const toggle = async () => {
    if (shown) folds.payloads.delete(id);
    else folds.payloads.set(id, await read().catch((error) => ({ error: messageOf(error) })));
    folds.redraw();
  };
  const texts = Object.entries(shown ?? {});
  return element("div", { class: "payloads" },
    button(shown ? "Hide payloads" : "Show payloads", { id: `payloads-${id}` }, toggle),
    shown && texts.length === 0 && element("p", {}, "None is stored."),
    ...texts.map(([name, text]) =>
      element("figure", {}, element("figcaption", {}, sentence(name)), element("pre", {}, text))));
}
