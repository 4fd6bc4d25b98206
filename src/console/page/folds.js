// What the reader has unfolded in the scope or run on show. It outlasts redrawing, and ends with the next one.
import { button } from "./dom.js";

const PORTION = 100;

export class Folds {
  /** The receipts and steps that are open. @type {Set<string>} */
  open = new Set();
  /** By receipt or step, for those that were asked for. @type {Map<string, import("./api.js").Fields>} */
  payloads = new Map();
  /** @type {Map<string, number>} */
  #lengths = new Map();

  /** @param {() => void} redraw */
  constructor(redraw) {
    this.redraw = redraw;
  }

  /** @param {string} receipt */
  toggle(receipt) {
    if (!this.open.delete(receipt)) this.open.add(receipt);
    this.redraw();
  }

  /**
   * The start of a list of any length, then a button for more of it.
   * @template Item
   * @param {string} name
   * @param {Item[]} items
   * @param {(item: Item) => HTMLElement} draw
   */
  portion(name, items, draw) {
    const shown = this.#lengths.get(name) ?? PORTION;
    const drawn = items.slice(0, shown).map(draw);
    if (items.length <= shown) return drawn;
    const label = `Show more (${(items.length - shown).toLocaleString("en")} left)`;
    return [...drawn, button(label, { id: `more-${name}`, class: "more" }, () => {
      this.#lengths.set(name, shown * 2);
      this.redraw();
    })];
  }
}
