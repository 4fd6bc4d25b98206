kind: Telo.Application
metadata: {name: Projections}
imports: {Run: "ebb:run", SQLite: "ebb:sqlite"}
---
kind: SQLite.Table
metadata: {name: users}
table: users
columns: {id: {type: integer, nullable: false}, name: {type: text}}
---
kind: Telo.Definition
metadata: {name: Insert}
capability: Telo.Invocable
schema: {properties: {table: {x-telo-ref: {kind: Telo.Provider, use: dependency}}}}
inputType: {type: object, properties: {row: {x-telo-schema-projection-from: /table}}}
---
{kind: Self.Insert, metadata: {name: insert}, table: !ref users}
---
{kind: Self.Insert, metadata: {name: unbound}}  # error: SCHEMA_PROJECTION_FROM_UNRESOLVED '/table'
---
kind: Run.Sequence
metadata: {name: caller}
steps:
  - {name: a, invoke: !ref insert, inputs: {row: {id: 1, name: null}}}
  - {name: b, invoke: !ref insert, inputs: {row: {id: null}}}  # error: CONTRACT_INPUTS_MISMATCH /row/id
  - {name: c, invoke: !ref insert, inputs: {row: {nmae: Ada}}}  # error: CONTRACT_INPUTS_MISMATCH mean 'name'?
---
kind: Telo.Abstract
metadata: {name: Form}
x-telo-schema-projection: {entries: /fields, key: type}
schema:
  properties:
    fields:
      additionalProperties:
        properties:
          type:
            enum: [text, date]  # error: SCHEMA_MAP_INCOMPLETE 'date'
            x-telo-schema-map: {text: {type: string}}
---
kind: Telo.Abstract
metadata: {name: Vague}
x-telo-schema-projection: {entries: /fields}  # error: SCHEMA_PROJECTION_INVALID
