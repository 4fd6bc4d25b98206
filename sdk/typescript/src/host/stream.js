"use strict";

/**
 * Items that are made only as fast as they are read.
 * @template [Item=unknown]
 * @implements {AsyncIterable<Item>}
 */
class Stream {
  #source;

  /** @param {AsyncIterable<Item> | Iterable<Item>} source */
  constructor(source) {
    if (!(Symbol.asyncIterator in Object(source) || Symbol.iterator in Object(source))) {
      throw new TypeError("a Stream needs something to iterate over, such as what a generator function returns");
    }
    this.#source = source;
  }

  /** @returns {AsyncIterator<Item>} */
  [Symbol.asyncIterator]() {
    const source = this.#source;
    if (isNodeStream(source)) return readNodeStream(source);
    return Symbol.asyncIterator in Object(source)
      ? /** @type {AsyncIterable<Item>} */ (source)[Symbol.asyncIterator]()
      : readInTurn(/** @type {Iterable<Item>} */ (source));
  }
}

/**
 * @template Item
 * @param {Iterable<Item>} items
 */
async function* readInTurn(items) {
  for (const item of items) yield item;
}

/**
 * @param {any} source
 * @returns {source is import("node:stream").Readable}
 */
function isNodeStream(source) {
  return typeof source.pipe === "function" && typeof source.destroy === "function";
}

/**
 * Node's own iterator does nothing until its first item is asked for: an earlier error would end the process, and an
 * earlier close would leave the file open.
 * @param {import("node:stream").Readable} readable
 * @returns {AsyncIterator<any>}
 */
function readNodeStream(readable) {
  const iterator = readable.on("error", () => undefined)[Symbol.asyncIterator]();
  return {
    next: () => iterator.next(),
    async return() {
      readable.destroy();
      return { done: true, value: undefined };
    },
  };
}

module.exports = { Stream };
