kind: Telo.Library
metadata:
  name: Cache
  version: 0.12.3
  description: Values under keys that are fresh for a time, then stale, then gone.
exports:
  kinds: [Store, Lookup, Entry, View]
---
kind: Telo.Abstract
metadata:
  name: Store
  description: Where entries are kept. It may drop any of them early.
capability: Telo.Provider
---
kind: Telo.Definition
metadata:
  name: Lookup
  description: Reads one entry.
capability: Telo.Invocable
schema:
  type: object
  required: [store]
  additionalProperties: false
  properties:
    store:
      description: The store to read.
      x-telo-ref: { kind: Self.Store, use: dependency }
inputType:
  kind: Telo.JsonSchema
  schema:
    type: object
    required: [key]
    additionalProperties: false
    properties:
      key: { type: string, description: The entry's key. }
outputType:
  kind: Telo.JsonSchema
  schema:
    type: object
    required: [state]
    additionalProperties: false
    properties:
      state: { type: string, enum: [miss, fresh, stale], description: What the store had. }
      value: { description: The entry's value. Null for a miss. }
      age: { type: [integer, "null"], description: Milliseconds since it was written. Null for a miss. }
---
kind: Telo.Definition
metadata:
  name: Entry
  description: Writes one entry.
capability: Telo.Invocable
schema:
  type: object
  required: [store]
  additionalProperties: false
  properties:
    store:
      description: The store to write.
      x-telo-ref: { kind: Self.Store, use: dependency }
    ttl: { type: string, default: 0s, description: How long the entry is fresh. }
    staleTtl: { type: string, default: 0s, description: How long it is stale after that. }
inputType:
  kind: Telo.JsonSchema
  schema:
    type: object
    required: [key, value]
    additionalProperties: false
    properties:
      key: { type: string, description: The entry's key. }
      value: { description: Its value. }
outputType:
  kind: Telo.JsonSchema
  schema:
    type: object
    additionalProperties: false
    properties:
      key: { type: string, description: The key that was written. }
---
kind: Telo.Definition
metadata:
  name: View
  description: Answers from the cache where it can. Otherwise it calls its source, and stores the result.
capability: Telo.Invocable
schema:
  type: object
  required: [store, invoke]
  additionalProperties: false
  properties:
    store:
      description: The store to read and write.
      x-telo-ref: { kind: Self.Store, use: dependency }
    invoke:
      type: object
      description: The source. It gets all the inputs of the call.
      x-telo-ref:
        kind: Telo.Invocable
        use:
          by: /revalidate
          cases:
            background: [call, detached]
            sync: call
            "off": call
    ttl: { type: string, default: 0s, description: How long a result is fresh. }
    staleTtl: { type: string, default: 0s, description: How long it is stale after that. }
    revalidate:
      type: string
      enum: [background, sync, "off"]
      default: sync
      description: >-
        What a stale entry leads to. `background` returns it and refreshes it in detached work, once for each
        key at a time. `sync` calls the source, and returns the entry only if that fails. `off` makes it a miss.
inputType:
  kind: Telo.JsonSchema
  schema:
    type: object
    required: [key]
    additionalProperties: true
    properties:
      key: { type: string, description: The entry's key. }
outputType:
  kind: Telo.JsonSchema
  schema:
    type: object
    required: [state]
    additionalProperties: false
    properties:
      state: { type: string, enum: [miss, fresh, stale], description: What the store had before this call. }
      value: { description: The cached or newly loaded value. }
      age: { type: [integer, "null"], description: Milliseconds since the value was loaded. }
