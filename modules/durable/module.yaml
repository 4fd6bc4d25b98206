kind: Telo.Library
metadata:
  name: Durable
  version: 0.2.0
  description: What the body of a durable run uses, whichever engine records it.
exports:
  kinds: [Run, Idempotent, Sleep, Await, Value]
---
kind: Telo.Abstract
metadata:
  name: Run
  description: Steps that go on after a restart. An engine's workflow extends it.
capability: Telo.Invocable
---
kind: Telo.Definition
metadata:
  name: Idempotent
  description: Steps that are harmless to repeat, and so are recorded as one.
capability: Telo.Invocable
schema:
  type: object
  required: [reason, steps]
  additionalProperties: false
  properties:
    reason:
      description: Why repeating them is harmless.
      type: string
      minLength: 1
    steps:
      description: The body.
      type: array
      items: { $ref: "telo://manifest#/$defs/Step" }
      x-telo-topology-role: steps
      x-telo-provides-zone:
        # Runs report this text in `collapseReasons`, where manifests written for Telo compare it.
        idempotent: "the author asserts re-running this region is observably a no-op; this resource's `reason:` states why"
      x-telo-context: { type: object, properties: { inputs: {} } }
    inputs:
      description: What the steps see as `inputs`.
      type: object
      additionalProperties: true
      x-telo-context: { type: object, properties: { inputs: {} } }
---
kind: Telo.Definition
metadata:
  name: Sleep
  description: Parks the run until a time that is fixed once, however often the process restarts.
capability: Telo.Invocable
inputType: { type: object, additionalProperties: true }
outputType:
  type: object
  required: [wokeAt]
  additionalProperties: false
  properties:
    wokeAt: { type: integer, description: "That time, in milliseconds since the epoch." }
schema:
  type: object
  additionalProperties: false
  oneOf: [{ required: [for] }, { required: [until] }]
  x-telo-requires-zone:
    zone: Self.Run
    attributes: [replayed]
    reason: outside a durable run there is nothing to park
  x-telo-violates-zone:
    noSuspend: the process may exit during the sleep, and lose whatever is held around it
  properties:
    for:
      description: How long, as in `30s` or `72h`.
      type: string
      x-telo-eval: runtime
      x-telo-context: { type: object, properties: { inputs: {} } }
    until:
      description: A timestamp, or milliseconds since the epoch.
      type: string
      x-telo-eval: runtime
      x-telo-context: { type: object, properties: { inputs: {} } }
---
kind: Telo.Definition
metadata:
  name: Await
  description: Parks the run until a value is delivered to its token.
capability: Telo.Invocable
throws:
  codes:
    ERR_DURABLE_AWAIT_TIMEOUT:
      description: Nothing was delivered within `timeout`.
inputType:
  type: object
  additionalProperties: true
  properties:
    timeout: { type: string, description: Replaces the resource's `timeout` for this call. }
schema:
  type: object
  additionalProperties: false
  x-telo-requires-zone:
    zone: Self.Run
    attributes: [replayed]
    reason: outside a durable run no delivery can find it
  x-telo-violates-zone:
    noSuspend: a delivery can take days, far longer than anything can be held around it
  properties:
    outputType:
      description: What a delivery must carry.
      x-telo-ref: { kind: Telo.JsonSchema, use: schema }
    token:
      description: The address to deliver to. By default one is generated.
      type: string
      x-telo-eval: runtime
      x-telo-context: { type: object, properties: { inputs: {} } }
    timeout:
      description: How long to wait, restarts included. By default, for ever.
      type: string
      x-telo-eval: compile
---
kind: Telo.Definition
metadata:
  name: Value
  description: Evaluates an expression once in a run, and gives the same result on each replay.
capability: Telo.Invocable
inputType: { type: object, additionalProperties: true }
schema:
  type: object
  required: [value]
  additionalProperties: false
  x-telo-requires-zone:
    zone: Self.Run
    attributes: [replayed]
    reason: outside a durable run there is no journal to keep the value in
  properties:
    value:
      description: The expression.
      x-telo-eval: runtime
      x-telo-context: { type: object, properties: { inputs: {} } }
    outputType:
      description: What the value must be.
      x-telo-ref: { kind: Telo.JsonSchema, use: schema }
