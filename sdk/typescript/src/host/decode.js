// Ebb's values as JavaScript's.
"use strict";
const { decodeTime } = require("../tags.js");
const { Duration } = require("./duration.js");

/** @typedef {(tag: string, v: any) => unknown} Proxies Makes what stands for a thing that Ebb holds, or undefined. */

/**
 * Reuses the objects of `json`, in which a `__proto__` is a field like any other.
 * @param {any} json
 * @param {Proxies} proxies
 * @returns {unknown}
 */
function decode(json, proxies) {
  if (typeof json !== "object" || json === null) return json;
  if (Array.isArray(json)) return json.map((item) => decode(item, proxies));
  if (Object.hasOwn(json, "$ebb")) return untag(json.$ebb, json.v, proxies);
  for (const key of Object.keys(json)) {
    if (typeof json[key] === "object") json[key] = decode(json[key], proxies);
  }
  return json;
}

/**
 * @param {string} tag
 * @param {any} v
 * @param {Proxies} proxies
 */
function untag(tag, v, proxies) {
  switch (tag) {
    case "int":
      return BigInt(v);
    case "float":
      return Number(v);
    case "bytes":
      return Buffer.from(v, "base64");
    case "time":
      return decodeTime(v);
    case "duration":
      return new Duration(v);
    case "object":
      return Object.fromEntries(/** @type {[string, unknown][]} */ (decode(v, proxies)));
  }
  const proxy = proxies(tag, v);
  if (proxy === undefined) throw new Error(`a value has the tag "${tag}", which the host does not know`);
  return proxy;
}

module.exports = { decode };
