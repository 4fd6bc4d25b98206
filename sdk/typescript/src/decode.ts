// The protocol's JSON as a program's values.
import { CruxEffectError } from "./errors.js";
import { decodeTime } from "./tags.js";

type Locals = ReadonlyMap<number, unknown>;
type Pairs = [string, unknown][];

/** Reuses the arrays and objects of `json`. */
export function decode(json: unknown, locals: Locals): unknown {
  if (typeof json !== "object" || json === null) return json;
  if (Array.isArray(json)) return json.map((item) => decode(item, locals));
  const record = json as Record<string, unknown>;
  for (const key of Object.keys(record)) record[key] = decode(record[key], locals);
  return "$ebb" in record ? untag(record, locals) : record;
}

/** A tag for which JavaScript has no type, such as one of another SDK, stays the object that it is. */
function untag(record: Record<string, unknown>, locals: Locals): unknown {
  const { $ebb: tag, v } = record;
  switch (tag) {
    case "undefined":
      return undefined;
    case "int":
    case "bigint":
      return BigInt(v as string);
    case "float":
      return Number(v);
    case "utf16":
      return Buffer.from(v as string, "base64").toString("utf16le");
    case "bytes":
      return Buffer.from(v as string, "base64");
    case "Uint8Array":
      return new Uint8Array(v as Buffer);
    case "time":
      return decodeTime(v as [number, number]);
    case "Date":
      return new Date(v as number);
    case "object":
      return Object.fromEntries(v as Pairs);
    case "Map":
      return new Map(v as Pairs);
    case "Set":
      return new Set(v as unknown[]);
    case "URL":
      return new URL(v as string);
    case "local":
      if (locals.has(v as number)) return locals.get(v as number);
      throw new CruxEffectError("EFFECT_RECOVERY_NOT_DURABLE", "the value was not stored, and is no longer held");
    default:
      return record;
  }
}
