kind: Telo.Library
metadata:
  name: Lease
  version: 0.13.0
  description: One holder at a time for each key, among all who share a store.
imports:
  KvStore: ebb:kv-store
exports:
  kinds: [Critical]
---
kind: Telo.Definition
metadata:
  name: Critical
  description: >-
    Takes a key's lease, runs its body, and frees the lease. A caller who finds the lease taken does not wait,
    and is told who holds it.
capability: Telo.Invocable
schema:
  type: object
  required: [store, ttl, invoke]
  additionalProperties: false
  properties:
    store:
      description: Where the leases are kept.
      x-telo-ref: { kind: KvStore.Store, use: dependency }
    ttl:
      type: string
      x-telo-eval: compile
      description: When a lease frees itself. It is not renewed, so make this longer than the body can take.
    detach:
      type: boolean
      default: false
      description: Return as soon as the lease is taken, and run the body as detached work that holds it.
    invoke:
      type: object
      description: The body.
      x-telo-ref:
        kind: Telo.Executable
        use:
          by: /detach
          cases: { "false": call, "true": detached }
      x-telo-provides-zone:
        noSuspend: >-
          the lease expires on its own TTL, so another holder may have the key by the time a parked body wakes
inputType:
  kind: Telo.JsonSchema
  schema:
    type: object
    required: [key]
    additionalProperties: false
    properties:
      op:
        type: string
        enum: [run, cancel]
        default: run
        description: "`cancel` stops the detached body that this process runs under the key."
      key: { type: string, description: What to hold. An empty key is never acquired. }
      holder:
        type: string
        description: >-
          The name that other callers are told; by default a random one. With `cancel`, only this holder's body
          is stopped.
      inputs: { type: object, additionalProperties: true, description: The body's inputs. }
outputType:
  kind: Telo.JsonSchema
  schema:
    type: object
    required: [acquired]
    additionalProperties: true
    properties:
      acquired: { type: boolean, description: Whether this call took the lease. }
      holder: { description: "Who has it instead, if that is known." }
      result: { description: "The body's result, unless it is detached." }
      cancelled: { type: boolean, description: "For `cancel`, whether a body was stopped." }
