kind: Telo.Library
metadata: {name: Shop}
imports: {Run: "ebb:run"}
variables:
  currency: {type: string, enum: [EUR, USD]}
  limit: {type: integer, default: 10}
exports:
  kinds: [Store, Till]
  resources: [price]
---
{kind: Telo.Abstract, metadata: {name: Store}, capability: Telo.Provider}
---
kind: Telo.Definition
metadata: {name: Till}
capability: Telo.Invocable
controllers: [pkg:generic/ebb/till]
schema:
  type: object
  additionalProperties: false
  required: [number]
  properties:
    number: {type: integer}
    store: {x-telo-ref: {kind: Self.Store, use: dependency}}
  $defs:
    Options: {type: object, properties: {copies: {type: integer}}}
---
{kind: Telo.Definition, metadata: {name: Safe}, capability: Telo.Invocable}
---
{kind: Run.Value, metadata: {name: price}, value: 3}
---
{kind: Run.Value, metadata: {name: margin}, value: 1}
---
{kind: Telo.JsonSchema, metadata: {name: Money}, schema: {type: integer, minimum: 0}}
