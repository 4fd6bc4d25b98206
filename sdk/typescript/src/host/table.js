"use strict";

/**
 * Things that Ebb knows by a number.
 * @template Thing
 */
class Table {
  /** @type {Map<number, Thing>} */
  #things = new Map();
  #lastNumber = 0;
  #noun;

  /** @param {string} noun what an error calls one */
  constructor(noun) {
    this.#noun = noun;
  }

  /**
   * @param {Thing} thing
   * @param {number} [number] if Ebb chose it
   */
  add(thing, number = ++this.#lastNumber) {
    this.#things.set(number, thing);
    return number;
  }

  /** @param {number} number */
  get(number) {
    const thing = this.#things.get(number);
    if (thing === undefined) throw new Error(`the host has no ${this.#noun} ${number}`);
    return thing;
  }

  /** @param {number} number */
  take(number) {
    const thing = this.get(number);
    this.#things.delete(number);
    return thing;
  }

  /**
   * Gives the thing, if it was still there.
   * @param {number} number
   */
  delete(number) {
    return this.#things.has(number) ? this.take(number) : undefined;
  }
}

module.exports = { Table };
