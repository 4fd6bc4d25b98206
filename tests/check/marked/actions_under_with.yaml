kind: Telo.Application
metadata: { name: UnderWith }
imports: { Effect: "ebb:effect", Run: "ebb:run" }
---
kind: Run.Value
metadata: { name: call }
value: 1
---
kind: Telo.Definition
metadata: { name: Wrapped }
capability: Telo.Invocable
schema: { type: object }
resources:
  - kind: Effect.Action
    metadata: { name: inTemplate } # warning: EFFECT_RECOVERY_REQUIRED only while Run.Sequence 'outlived' runs
    execute: { invoke: { kind: Run.Value, value: 1 } }
    recover: { invoke: { kind: Run.Value, value: 1 } }
invoke: inTemplate
---
kind: Run.Sequence
metadata: { name: outlived }
with:
  - kind: Effect.Action
    metadata: { name: direct } # warning: EFFECT_RECOVERY_REQUIRED at the top level
    execute: { invoke: !ref call }
    recover: { invoke: !ref call }
  - kind: Effect.Action
    metadata: { name: nested } # warning: EFFECT_RECOVERY_REQUIRED Effect.Boundary 'outer' could not undo
    execute: { invoke: !ref call }
    recover: { invoke: !ref call }
  - { kind: Effect.Boundary, metadata: { name: inner }, steps: [{ name: a, invoke: !ref nested }] }
  - { kind: Self.Wrapped, metadata: { name: wrapped } }
  - { kind: Effect.Action, metadata: { name: harmless }, execute: { invoke: !ref call }, recover: { unneeded: a read } }
  - { kind: Effect.Action, metadata: { name: idle }, execute: { invoke: !ref call }, recover: { invoke: !ref call } }
steps:
  - { name: a, invoke: !ref direct }
  - { name: b, invoke: !ref inner }
  - { name: c, invoke: !ref wrapped }
  - { name: d, invoke: !ref harmless }
  - { name: e, invoke: !ref topLevel }
---
kind: Effect.Action
metadata: { name: topLevel }
execute: { invoke: !ref call }
recover: { invoke: !ref call }
---
kind: Effect.Scope
metadata: { name: between }
steps: [{ name: a, invoke: !ref outlived }]
---
kind: Effect.Boundary
metadata: { name: outer }
recovery: best-effort
steps: [{ name: a, invoke: !ref between }]
---
# Here the boundary ends before the `with:` does.
kind: Run.Sequence
metadata: { name: selfContained }
with:
  - { kind: Effect.Action, metadata: { name: own }, execute: { invoke: !ref call }, recover: { invoke: !ref call } }
  - { kind: Effect.Boundary, metadata: { name: within }, steps: [{ name: a, invoke: !ref own }] }
steps: [{ name: a, invoke: !ref within }]
---
kind: Effect.Scope
metadata: { name: passive }
steps: [{ name: a, invoke: !ref selfContained }]
