kind: Telo.Application
metadata: { name: Boundaries, version: 1.0.0 }
logging: { level: fatal }
imports: { Effect: "ebb:effect", Run: "ebb:run", Assert: "ebb:assert", Sql: "ebb:sql", SQLite: "ebb:sqlite" }
targets: [!ref main]
---
kind: SQLite.Connection
metadata: { name: db }
file: ":memory:"
---
kind: Sql.Command
metadata: { name: write }
connection: !ref db
---
kind: Sql.Query
metadata: { name: read }
connection: !ref db
---
kind: Effect.Action
metadata: { name: change }
execute:
  invoke: !ref write
  inputs: { sql: !sql "INSERT INTO seen VALUES ('do ' || ${{ inputs.name }})" }
recover:
  invoke: !ref write
  inputs: { sql: !sql "INSERT INTO seen VALUES ('undo ' || ${{ inputs.name }})" }
---
kind: Effect.Action
metadata: { name: mail }
execute: { invoke: { kind: Run.Value, value: sent } }
---
kind: Effect.Boundary
metadata: { name: inner }
steps:
  - { name: b, invoke: !ref change, inputs: { name: b } }
---
kind: Effect.Boundary
metadata: { name: outer }
steps:
  - { name: a, invoke: !ref change, inputs: { name: a } }
  - name: throughASequence
    invoke: { kind: Run.Sequence, steps: [{ name: nested, invoke: !ref inner }] }
  - { name: stop, throw: { code: STOP, data: { at: 3 } } }
---
kind: Effect.Boundary
metadata: { name: breaksItsContract }
outputType:
  kind: Telo.JsonSchema
  schema: { type: object, properties: { count: { type: integer, minimum: 1 } } }
steps:
  - { name: c, invoke: !ref change, inputs: { name: c } }
outputs: { count: !cel "size(steps) - 1" }
---
kind: Effect.Boundary
metadata: { name: bestEffort }
recovery: best-effort
steps:
  - { name: d, invoke: !ref change, inputs: { name: d } }
  - { name: mail, invoke: !ref mail }
  - { name: stop, throw: { code: STOP } }
---
kind: Effect.Scope
metadata: { name: passive }
steps:
  - { name: e, invoke: !ref change, inputs: { name: e } }
  - { name: stop, throw: { code: STOP } }
---
kind: Run.Sequence
metadata: { name: main }
steps:
  - { name: table, invoke: !ref write, inputs: { sql: CREATE TABLE seen (line TEXT) } }
  - name: rethrown
    try: [{ name: runOuter, invoke: !ref outer }]
    catch: [{ name: first, value: !cel "[error.code, error.data]" }]
  - name: contract
    try: [{ name: runContract, invoke: !ref breaksItsContract }]
    catch: [{ name: second, value: !cel "error.code" }]
  - name: partial
    try: [{ name: runBestEffort, invoke: !ref bestEffort, retry: { attempts: 2, initialDelay: 0 } }]
    catch: [{ name: third, value: !cel "[error.code, error.data.status, error.data.units.map(u, u.effectIds + [u.status])]" }]
  - name: kept
    try: [{ name: runPassive, invoke: !ref passive }]
    catch: [{ name: fourth, value: !cel "error.code" }]
  - { name: seen, invoke: !ref read, inputs: { sql: SELECT line FROM seen ORDER BY rowid } }
  - name: check
    invoke: !ref Assert.equals
    inputs:
      actual:
        errors: !cel "[steps.first.result, steps.second.result, steps.third.result, steps.fourth.result]"
        seen: !cel "steps.seen.result.rows.map(row, row.line)"
      expected:
        errors:
          - [STOP, { at: 3 }]
          - ERR_OUTPUT_INVALID
          - [EFFECT_ROLLBACK_PARTIAL, partial, [[Boundaries.mail, irreversible], [Boundaries.change, recovered]]]
          - STOP
        seen: [do a, do b, undo b, undo a, do c, undo c, do d, undo d, do e]
