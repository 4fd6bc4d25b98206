kind: Telo.Library
metadata:
  name: Collection
  version: 0.8.3
  description: Groups, folds, sorts and joins lists with expressions.
exports:
  kinds: [GroupBy, Summarize, Fold, Sort, Distinct, Chunk, Join]
---
kind: Telo.Definition
metadata:
  name: GroupBy
  description: Gives one row for all the items that share a key.
capability: Telo.Invocable
inputType: { type: object }
outputType:
  type: object
  required: [rows]
  additionalProperties: false
  properties:
    rows:
      description: The members of each group's `key` and `aggregate`. Without `orderBy`, in the order first met.
      type: array
      items: { type: object }
schema:
  type: object
  required: [collection, key]
  additionalProperties: false
  properties:
    collection:
      description: The list.
      type: array
      x-telo-context: { type: object, properties: { inputs: {} } }
    key:
      description: A map computed from `item`. Items with equal maps form a group.
      type: object
      x-telo-context:
        type: object
        properties:
          inputs: {}
          item: { x-telo-context-element-from: collection }
          index: { type: integer }
          items: { type: array }
    aggregate:
      description: More members for the row, computed from `key` and from `group`, the list of its items.
      type: object
      x-telo-context: { type: object, properties: { inputs: {}, key: { type: object }, group: { type: array } } }
    orderBy:
      description: What to sort the rows by. Each entry decides where those before it tie.
      type: array
      x-telo-context: { type: object, properties: { inputs: {}, row: { type: object } } }
      items:
        type: object
        required: [by]
        additionalProperties: false
        properties:
          by: { description: A value computed from `row`. }
          descending: { description: Puts the greatest first., type: boolean, default: false }
---
kind: Telo.Definition
metadata:
  name: Summarize
  description: Computes one map from a whole list.
capability: Telo.Invocable
inputType: { type: object }
outputType:
  type: object
  required: [summary]
  additionalProperties: false
  properties:
    summary: { description: What `aggregate` gave., type: object }
schema:
  type: object
  required: [collection, aggregate]
  additionalProperties: false
  properties:
    collection:
      description: The list.
      type: array
      x-telo-context: { type: object, properties: { inputs: {} } }
    aggregate:
      description: A map computed from `group`, which is the list.
      type: object
      x-telo-context: { type: object, properties: { inputs: {}, group: { type: array } } }
---
kind: Telo.Definition
metadata:
  name: Fold
  description: Carries a value, `acc`, from item to item. Its result is `value` itself.
capability: Telo.Invocable
inputType: { type: object }
throws:
  codes:
    INVALID_COLLECTION: { description: "`collection` gave no list." }
    ERR_INVALID_PREDICATE: { description: "`while` gave neither true nor false." }
    INVALID_VALUE: { description: "`value` is blank. This stops the start, not a call." }
schema:
  type: object
  required: [collection, initial, accumulate, value]
  additionalProperties: false
  properties:
    accType:
      description: The type of `acc`, for `ebb check`. It is not applied during a call.
      x-telo-ref: { kind: Telo.Type, use: schema }
    outputType:
      description: What the result must be.
      x-telo-ref: { kind: Telo.Type, use: schema }
    collection:
      description: The list.
      type: array
      x-telo-context: { type: object, properties: { inputs: {} } }
    initial:
      description: The first `acc`.
      x-telo-context: { type: object, properties: { inputs: {} } }
      x-telo-value-schema-from: accType
    while:
      description: Asked before each item. False leaves out that item and all after it.
      type: boolean
      x-telo-context: &step
        type: object
        properties:
          inputs: {}
          acc: { x-telo-context-from-root: accType }
          item: { x-telo-context-element-from: collection }
          index: { type: integer }
          items: { type: array }
    accumulate:
      description: The next `acc`, computed from `acc` and `item`.
      x-telo-context: *step
      x-telo-value-schema-from: accType
    value:
      description: The result, computed from the last `acc`.
      x-telo-context:
        type: object
        properties: { inputs: {}, acc: { x-telo-context-from-root: accType }, items: { type: array } }
      x-telo-value-schema-from: outputType
---
kind: Telo.Definition
metadata:
  name: Sort
  description: Sorts a list by computed values. Items that tie keep their order.
capability: Telo.Invocable
inputType: { type: object }
outputType:
  type: object
  required: [items]
  additionalProperties: false
  properties:
    items: { description: The sorted list., type: array }
schema:
  type: object
  required: [collection, order]
  additionalProperties: false
  properties:
    collection:
      description: The list.
      type: array
      x-telo-context: { type: object, properties: { inputs: {} } }
    order:
      description: What to sort by. Each entry decides where those before it tie.
      type: array
      minItems: 1
      x-telo-context:
        type: object
        properties:
          inputs: {}
          item: { x-telo-context-element-from: collection }
          index: { type: integer }
          items: { type: array }
      items:
        type: object
        required: [by]
        additionalProperties: false
        properties:
          by: { description: A value computed from `item`. }
          descending: { description: Puts the greatest first., type: boolean, default: false }
---
kind: Telo.Definition
metadata:
  name: Distinct
  description: Drops each item whose key an earlier item had.
capability: Telo.Invocable
inputType: { type: object }
outputType:
  type: object
  required: [items]
  additionalProperties: false
  properties:
    items: { description: "The items that are left, in their order.", type: array }
schema:
  type: object
  required: [collection, key]
  additionalProperties: false
  properties:
    collection:
      description: The list.
      type: array
      x-telo-context: { type: object, properties: { inputs: {} } }
    key:
      description: A map computed from `item`.
      type: object
      x-telo-context:
        type: object
        properties:
          inputs: {}
          item: { x-telo-context-element-from: collection }
          index: { type: integer }
          items: { type: array }
---
kind: Telo.Definition
metadata:
  name: Chunk
  description: Cuts a list into shorter lists.
capability: Telo.Invocable
inputType: { type: object }
outputType:
  type: object
  required: [chunks]
  additionalProperties: false
  properties:
    chunks: { description: "The pieces, in order.", type: array, items: { type: array } }
schema:
  type: object
  required: [collection, size]
  additionalProperties: false
  properties:
    collection:
      description: The list.
      type: array
      x-telo-context: { type: object, properties: { inputs: {} } }
    size:
      description: How many items a piece has. The last may have fewer.
      type: integer
      minimum: 1
      x-telo-context: { type: object, properties: { inputs: {} } }
---
kind: Telo.Definition
metadata:
  name: Join
  description: Pairs the items of two lists whose keys are equal.
capability: Telo.Invocable
inputType: { type: object }
outputType:
  type: object
  required: [rows]
  additionalProperties: false
  properties:
    rows:
      description: A row for each pair, in the order of `left` and then of `right`.
      type: array
      items: { type: object }
schema:
  type: object
  required: [left, right, "on"]
  additionalProperties: false
  properties:
    left:
      description: The first list.
      type: array
      x-telo-context: { type: object, properties: { inputs: {} } }
    right:
      description: The second list.
      type: array
      x-telo-context: { type: object, properties: { inputs: {} } }
    type:
      description: With `left`, an item of the first list that has no partner is paired with null.
      enum: [inner, left]
      default: inner
    "on":
      description: The keys.
      type: object
      required: [left, right]
      additionalProperties: false
      properties:
        left:
          description: A value computed from `left`, an item of the first list.
          x-telo-context:
            type: object
            properties:
              inputs: {}
              left: { x-telo-context-element-from: left }
              index: { type: integer }
              items: { type: array }
        right:
          description: A value computed from `right`, an item of the second list.
          x-telo-context:
            type: object
            properties:
              inputs: {}
              right: { x-telo-context-element-from: right }
              index: { type: integer }
              items: { type: array }
    select:
      description: The row for the pair `left` and `right`. By default `{left, right}`.
      type: object
      x-telo-context:
        type: object
        properties:
          inputs: {}
          left: { x-telo-context-element-from: left }
          right: { x-telo-context-element-from: right }
