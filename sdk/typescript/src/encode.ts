// A program's values as the protocol's JSON. decode.ts reads them back.
import { types } from "node:util";
import type { Definition } from "./definitions.js";
import { CruxEffectError, warn } from "./errors.js";
import { MAX_DEPTH } from "./protocol.js";
import { encodeBytes, encodeNumber, encodeTime, isOrdinaryKey, MAX_SIZE, SIZE_OF_A_VALUE, tagged } from "./tags.js";

class UnstorableError extends Error {}

/** Stands for a value that stays in this process. */
export class Local {
  static #count = 0;
  readonly id = ++Local.#count;

  constructor(readonly value: unknown) {}

  toJSON(): unknown {
    return tagged("local", this.id);
  }
}

/**
 * The result shares nothing with `value`. If that cannot be stored, the result is that of `otherwise`, which is told
 * what is in the way, such as "a function". Throws EFFECT_LIMIT_EXCEEDED if it is too large or too deep.
 */
export function encode(value: unknown, otherwise: (obstacle: string) => unknown): unknown {
  try {
    return new Encoder().encode(value, 0);
  } catch (error) {
    if (error instanceof UnstorableError) return otherwise(error.message);
    throw error;
  }
}

export function isStillEncodedAs(value: unknown, encoded: unknown): boolean {
  return isSameJson(encode(value, () => undefined), encoded);
}

/** It runs for every effect, so it knows only what an encoder makes. */
function isSameJson(left: unknown, right: unknown): boolean {
  if (typeof left !== "object" || typeof right !== "object" || !left || !right) return left === right;
  const [ours, theirs] = [left, right] as [Record<string, unknown>, Record<string, unknown>];
  const keys = Object.keys(ours);
  return (
    Array.isArray(ours) === Array.isArray(theirs) &&
    keys.length === Object.keys(theirs).length &&
    keys.every((key) => isSameJson(ours[key], theirs[key]))
  );
}

const warnedEffects = new Set<Definition>();

/** An effect's value that cannot be stored becomes a Local, with one warning for each effect that has an undo. */
export function encodeOrKeep(value: unknown, definition: Definition, part: string): unknown {
  return encode(value, (obstacle) => {
    if (definition.recover && !warnedEffects.has(definition)) {
      warnedEffects.add(definition);
      const message = `the ${part} of ${definition.label} holds ${obstacle}, so it is not stored`;
      warn("EFFECT_RECOVERY_NOT_DURABLE", `${message}: it could not be undone after a crash`);
    }
    return new Local(value);
  });
}

function encodeDate(date: Date): unknown {
  return encodeTime(date) ?? tagged("Date", encodeNumber(date.getTime()));
}

/** Classes are told by name, since a test runner's sandbox has an Object, an Array and a Map of its own. */
function classOf(value: object): string {
  const prototype = Object.getPrototypeOf(value) as { constructor?: { name: string } } | null;
  return prototype?.constructor?.name ?? "Object";
}

/** `depth` is that of the JSON, where a tag takes levels too. */
class Encoder {
  readonly #ancestors: object[] = [];
  #size = 0;

  encode(value: unknown, depth: number): unknown {
    this.#count(SIZE_OF_A_VALUE);
    switch (typeof value) {
      case "string":
        this.#count(value.length);
        return value.isWellFormed() ? value : tagged("utf16", Buffer.from(value, "utf16le").toString("base64"));
      case "number":
        return encodeNumber(value);
      case "boolean":
        return value;
      case "undefined":
        return tagged("undefined");
      case "bigint":
        return tagged("bigint", value.toString());
      case "object":
        return value === null ? null : this.#enter(value, depth + 1);
      default:
        throw new UnstorableError(`a ${typeof value}`);
    }
  }

  #count(bytes: number): void {
    this.#size += bytes;
    if (this.#size > MAX_SIZE) throw new CruxEffectError("EFFECT_LIMIT_EXCEEDED", "a value is larger than 256 MiB");
  }

  #enter(value: object, depth: number): unknown {
    if (this.#ancestors.includes(value)) throw new UnstorableError("a cycle");
    if (depth > MAX_DEPTH) {
      throw new CruxEffectError("EFFECT_LIMIT_EXCEEDED", `a value nests more than ${MAX_DEPTH} deep`);
    }
    this.#ancestors.push(value);
    const encoded = this.#instance(value, depth);
    this.#ancestors.pop();
    return encoded;
  }

  #instance(value: object, depth: number): unknown {
    const name = classOf(value);
    if (name === "Object") return this.#record(value as Record<string, unknown>, depth);
    if (name === "Array" && Array.isArray(value)) return this.#list(value, depth);
    if (name === "Date" && types.isDate(value)) return encodeDate(value);
    if (name === "Buffer" && types.isUint8Array(value)) return this.#bytes(value);
    if (name === "Uint8Array" && types.isUint8Array(value)) return tagged(name, this.#bytes(value));
    if (name === "Map" && types.isMap(value)) return tagged(name, this.#list(value, depth + 1));
    if (name === "Set" && types.isSet(value)) return tagged(name, this.#list(value, depth + 1));
    if (name === "URL" && value instanceof URL) return tagged(name, this.encode(value.href, depth));
    // A decimal or an id, such as Stripe's answers hold, is no reason to lose the whole.
    const text = (value as { toJSON?: () => unknown }).toJSON?.();
    if (typeof text === "string") return this.encode(text, depth);
    throw new UnstorableError(`an instance of ${name || "a class"}`);
  }

  #record(record: Record<string, unknown>, depth: number): unknown {
    const keys = Object.keys(record);
    if (!keys.every(isOrdinaryKey)) return tagged("object", this.#list(Object.entries(record), depth + 1));
    const copy: Record<string, unknown> = {};
    for (const key of keys) {
      this.#count(key.length);
      copy[key] = this.encode(record[key], depth);
    }
    return copy;
  }

  #list(items: Iterable<unknown>, depth: number): unknown[] {
    const copy = [];
    for (const item of items) copy.push(this.encode(item, depth));
    return copy;
  }

  #bytes(bytes: Uint8Array): unknown {
    this.#count(bytes.length);
    return encodeBytes(bytes);
  }
}
