kind: Telo.Library
metadata:
  name: Run
  version: 0.25.0
  description: Control flow, as lists of steps, loops, decision tables and background calls.
exports:
  kinds: [Sequence, Value, Choice, Loop, Iteration, Projection, Detach]
---
kind: Telo.Definition
metadata:
  name: Sequence
  description: Runs steps one after another.
capability: Telo.Runnable
throws: { inherit: true }
schema:
  type: object
  required: [steps]
  properties:
    with:
      description: Resources that are created for each run, and unwound when it ends.
      x-telo-scope: [/steps, /targets]
    targets:
      description: Resources to run or start, in order, before the first step.
      type: array
      items:
        x-telo-ref: { kind: [Telo.Runnable, Telo.Service], use: call }
    inputType:
      description: What callers must send. Its defaults are filled in.
      x-telo-ref: { kind: Telo.Type, use: schema }
    outputType:
      description: What the result must be.
      x-telo-ref: { kind: Telo.Type, use: schema }
    steps:
      description: The steps. They see `inputs`.
      x-telo-topology-role: steps
      type: array
      items: { $ref: "telo://manifest#/$defs/Step" }
    outputs:
      description: The result, computed from `steps` and `inputs`. Without it, the result is `steps`.
      type: object
      x-telo-context: { type: object, properties: { inputs: {} } }
      x-telo-value-schema-from: outputType
    effects:
      description: >-
        Makes each run a passive scope, in an application that imports Effect. Its ref is `effects` in the result, or in
        the data of an error.
      type: boolean
---
kind: Telo.Definition
metadata:
  name: Value
  description: Computes a value from its inputs, and does nothing else.
capability: Telo.Invocable
schema:
  type: object
  required: [value]
  properties:
    inputType:
      description: What callers must send. Its defaults are filled in.
      x-telo-ref: { kind: Telo.Type, use: schema }
    outputType:
      description: What the result must be.
      x-telo-ref: { kind: Telo.Type, use: schema }
    bindings:
      description: Named values that the expressions, and other bindings, can read. Their order does not matter.
      type: object
      propertyNames: { pattern: "^[A-Za-z_][A-Za-z0-9_]*$" }
      x-telo-context: &with-bindings
        type: object
        x-telo-bindings-from: bindings
        properties:
          inputs: { type: object, x-telo-context-from: inputType }
    value:
      description: The result. Any part of it may be an expression over `inputs` and the bindings.
      x-telo-context: *with-bindings
      x-telo-value-schema-from: outputType
---
kind: Telo.Definition
metadata:
  name: Choice
  description: Gives the value of the first row whose condition holds.
capability: Telo.Invocable
throws:
  codes:
    ERR_NO_MATCH: { description: "No row applies, and there is no `default`." }
    ERR_INVALID_PREDICATE: { description: A `when` gave neither true nor false. }
schema:
  type: object
  additionalProperties: false
  required: [choices]
  properties:
    inputType:
      description: What callers must send. Its defaults are filled in.
      x-telo-ref: { kind: Telo.Type, use: schema }
    outputType:
      description: What the result must be.
      x-telo-ref: { kind: Telo.Type, use: schema }
    bindings:
      description: Named values that the expressions, and other bindings, can read. Their order does not matter.
      type: object
      propertyNames: { pattern: "^[A-Za-z_][A-Za-z0-9_]*$" }
      x-telo-context: &with-bindings
        type: object
        x-telo-bindings-from: bindings
        properties:
          inputs: { type: object, x-telo-context-from: inputType }
    choices:
      description: The rows, tried from the top.
      type: array
      minItems: 1
      x-telo-context: *with-bindings
      items:
        type: object
        additionalProperties: false
        required: [when, value]
        properties:
          when: { description: Whether this row applies., type: boolean }
          value: { description: The result if it does., x-telo-value-schema-from: outputType }
    default:
      description: What to give when no row applies.
      type: object
      additionalProperties: false
      required: [value]
      x-telo-context: *with-bindings
      properties:
        value: { description: The result., x-telo-value-schema-from: outputType }
---
kind: Telo.Definition
metadata:
  name: Loop
  description: Repeats steps while a condition holds, up to a number of times, or both.
capability: Telo.Runnable
throws: { inherit: true }
schema:
  type: object
  required: [steps]
  properties:
    inputType:
      description: What callers must send. Its defaults are filled in.
      x-telo-ref: { kind: Telo.Type, use: schema }
    outputType:
      description: What the result must be.
      x-telo-ref: { kind: Telo.Type, use: schema }
    condition:
      description: Tested before each turn. It sees `iteration`, from 0, and `previous`, the last turn's `steps` or null.
      type: boolean
      x-telo-context: &turn
        type: object
        properties: { inputs: {}, iteration: { type: integer }, previous: {} }
    maxIterations:
      description: The most turns to make.
      type: integer
      x-telo-context: { type: object, properties: { inputs: {} } }
    steps:
      description: The steps of one turn. They see what `condition` does.
      x-telo-topology-role: steps
      x-telo-context: *turn
      type: array
      items: { $ref: "telo://manifest#/$defs/Step" }
    outputs:
      description: The result, computed after the last turn. Without it, the result is that turn's `steps`.
      type: object
      x-telo-context: *turn
      x-telo-value-schema-from: outputType
    catches:
      description: Results to give instead of an error that ends the whole run. The first entry that applies wins.
      type: array
      x-telo-context: { type: object, properties: { inputs: {} } }
      x-telo-error-context:
        type: object
        additionalProperties: false
        properties: { code: { type: string }, message: { type: string }, step: { type: string }, data: {} }
      items:
        type: object
        x-ebb-warn-unknown: true
        properties:
          when: { description: "Whether it applies, given `error` and `inputs`. Without it, always.", type: boolean }
          value: { description: The result. }
---
kind: Telo.Definition
metadata:
  name: Iteration
  description: Runs steps for each item of a list or a stream, and keeps no result.
capability: Telo.Runnable
throws: { inherit: true }
schema:
  type: object
  required: [collection, steps]
  properties:
    inputType:
      description: What callers must send. Its defaults are filled in.
      x-telo-ref: { kind: Telo.Type, use: schema }
    outputType:
      description: What the result must be.
      x-telo-ref: { kind: Telo.Type, use: schema }
    collection:
      description: The list, or a stream, which is read only as fast as items are handled.
      anyOf: [{ type: array }, { x-telo-type: Telo.Stream }]
      x-telo-context: { type: object, properties: { inputs: {} } }
    concurrency:
      description: How many items may be in hand at once. After a failure no more are started.
      type: integer
      minimum: 1
      default: 1
      x-telo-context: { type: object, properties: { inputs: {} } }
    maxInFlight:
      description: How many items may have begun and not ended, counting those that wait in a durable run.
      type: integer
      minimum: 1
      x-telo-context: { type: object, properties: { inputs: {} } }
    steps:
      description: The steps for one item. They see `item`, `index` and, for a list, `items`.
      x-telo-topology-role: steps
      x-telo-context:
        type: object
        properties:
          inputs: {}
          item: { x-telo-context-element-from: collection }
          index: { type: integer }
          items: { x-telo-context-collection-from: collection }
      type: array
      items: { $ref: "telo://manifest#/$defs/Step" }
    catches:
      description: Results to give instead of an error that ends the whole run. The first entry that applies wins.
      type: array
      x-telo-context: { type: object, properties: { inputs: {} } }
      x-telo-error-context:
        type: object
        additionalProperties: false
        properties: { code: { type: string }, message: { type: string }, step: { type: string }, data: {} }
      items:
        type: object
        x-ebb-warn-unknown: true
        properties:
          when: { description: "Whether it applies, given `error` and `inputs`. Without it, always.", type: boolean }
          value: { description: The result. }
---
kind: Telo.Definition
metadata:
  name: Projection
  description: Runs steps for each item of a list, and gives their results in the list's order.
capability: Telo.Invocable
throws: { inherit: true }
schema:
  type: object
  required: [collection, steps]
  properties:
    inputType:
      description: What callers must send. Its defaults are filled in.
      x-telo-ref: { kind: Telo.Type, use: schema }
    outputType:
      description: What the result must be.
      x-telo-ref: { kind: Telo.Type, use: schema }
    collection:
      description: The list.
      type: array
      x-telo-context: { type: object, properties: { inputs: {} } }
    concurrency:
      description: How many items may be in hand at once. After a failure no more are started.
      type: integer
      minimum: 1
      default: 1
      x-telo-context: { type: object, properties: { inputs: {} } }
    maxInFlight:
      description: How many items may have begun and not ended, counting those that wait in a durable run.
      type: integer
      minimum: 1
      x-telo-context: { type: object, properties: { inputs: {} } }
    steps:
      description: The steps for one item. They see `item`, `index` and `items`.
      x-telo-topology-role: steps
      x-telo-context: &element
        type: object
        properties:
          inputs: {}
          item: { x-telo-context-element-from: collection }
          index: { type: integer }
          items: { type: array }
      type: array
      items: { $ref: "telo://manifest#/$defs/Step" }
    outputs:
      description: One item's result. Without it, that is the item's `steps`.
      type: object
      x-telo-context: *element
      x-telo-value-schema-from: outputType
    catches:
      description: Results to give instead of an error that ends the whole run. The first entry that applies wins.
      type: array
      x-telo-context: { type: object, properties: { inputs: {} } }
      x-telo-error-context:
        type: object
        additionalProperties: false
        properties: { code: { type: string }, message: { type: string }, step: { type: string }, data: {} }
      items:
        type: object
        x-ebb-warn-unknown: true
        properties:
          when: { description: "Whether it applies, given `error` and `inputs`. Without it, always.", type: boolean }
          value: { description: The result. }
---
kind: Telo.Definition
metadata:
  name: Detach
  description: Starts a call in the background, outside every zone and boundary, and returns at once.
capability: Telo.Invocable
inputType:
  kind: Telo.JsonSchema
  schema: { type: object, description: Handed on to the target., additionalProperties: true }
outputType:
  kind: Telo.JsonSchema
  schema:
    type: object
    additionalProperties: false
    properties:
      detached: { description: Always true., type: boolean }
schema:
  type: object
  additionalProperties: false
  required: [invoke]
  properties:
    invoke:
      description: What to call. A failure is logged.
      x-telo-ref: { kind: Telo.Invocable, use: detached }
