kind: Telo.Library
metadata:
  name: RateLimit
  version: 0.12.4
  description: Limits on how often, and how much, each client may ask. A refusal is a result, not an error.
imports:
  Cache: ebb:cache
exports:
  kinds: [Guard, Budget]
---
kind: Telo.Definition
metadata:
  name: Guard
  description: Allows each key `limit` calls in any stretch of time as long as `window`. Refused calls do not count.
capability: Telo.Invocable
inputType:
  type: object
  required: [key]
  additionalProperties: false
  properties:
    key: { type: string, description: "Whose call it is, such as an address. An empty one is refused." }
outputType:
  type: object
  required: [allowed, remaining, retryAfter]
  additionalProperties: false
  properties:
    allowed: { type: boolean, description: The call may go ahead. }
    remaining: { type: integer, description: How many more would be allowed now. }
    retryAfter: { type: integer, description: "After a refusal, the seconds until there is room. Otherwise 0." }
schema:
  type: object
  required: [store, limit, window]
  additionalProperties: false
  properties:
    store:
      description: Where the counts are kept, under this resource's name.
      x-telo-ref: { kind: Cache.Store, use: dependency }
    limit: { description: How many calls., type: integer, minimum: 1, x-telo-eval: compile }
    window: { description: "A length of time, such as `60s`.", type: string, x-telo-eval: compile }
---
kind: Telo.Definition
metadata:
  name: Budget
  description: >-
    Lets each key spend `limit` in a window that opens with its first spending. Reserve the most that a piece of
    work can cost, and afterwards settle for what it did cost.
capability: Telo.Invocable
inputType:
  type: object
  required: [op, key, amount]
  additionalProperties: false
  properties:
    op: { type: string, enum: [reserve, settle], description: Which of the two to do. }
    key: { type: string, description: Whose budget it is. An empty one is refused. }
    amount: { type: integer, minimum: 0, description: "What to reserve, or the cost to settle for." }
    reserved: { type: integer, minimum: 0, description: "What `reserve` gave, which `settle` must be given." }
outputType:
  type: object
  additionalProperties: false
  properties:
    allowed: { type: boolean, description: "From `reserve`: the amount fitted." }
    remaining: { type: integer, description: "From `reserve`: what is left, or 0 after a refusal." }
    retryAfter: { type: integer, description: "From `reserve`: after a refusal, the seconds until the window ends." }
    reserved: { type: integer, description: "From `reserve`: the amount, or 0 after a refusal." }
    settled: { type: boolean, description: "From `settle`: the cost has taken the place of the reservation." }
    total: { type: integer, description: "From `settle`: what the key has spent in this window." }
schema:
  type: object
  required: [store, limit, window]
  additionalProperties: false
  properties:
    store:
      description: Where the totals are kept, under this resource's name.
      x-telo-ref: { kind: Cache.Store, use: dependency }
    limit: { description: How much may be reserved in a window., type: integer, minimum: 1, x-telo-eval: compile }
    window: { description: "A length of time, such as `1h`.", type: string, x-telo-eval: compile }
