kind: Telo.Application
metadata: { name: ActionFields }
imports: { Effect: "ebb:effect", Run: "ebb:run" }
---
kind: Run.Value
metadata: { name: call }
value: 1
---
kind: Effect.Action
metadata: { name: everyField }
resource:
  - { type: account, id: !cel "inputs.from" }
  - !cel "{'type': 'account', 'id': inputs.to}"
execute: { invoke: !ref call, inputs: { key: "${{ effect.idempotencyKey }}-${{ effect.attempt }}" } }
recover:
  invoke: !ref call
  inputs: { scope: !cel "effect.scope", first: !cel "resource[0].id" }
  refused: !cel "resource == null"
  output: !cel "[resource, effect.attempt]"
  onConflict: list
---
kind: Effect.Action
metadata: { name: computedResources }
resource: !cel "inputs.ids.map(id, {'type': 'seat', 'id': id})"
execute: { invoke: !ref call }
recover: { invoke: !ref call, onConflict: list }
---
kind: Effect.Action
metadata: { name: misspeltOne }
resource: { type: order, idd: 1 } # error: SCHEMA_VIOLATION did you mean 'id'
execute: { invoke: !ref call, inputs: { seen: !cel "resource" } } # error: CEL_UNKNOWN_FIELD
---
kind: Effect.Action
metadata: { name: misspeltInList }
inputType: { type: object, properties: { order: { type: string } } }
resource:
  - { type: order, idd: 1 } # error: SCHEMA_VIOLATION did you mean 'id'
  - { id: 1 } # error: SCHEMA_VIOLATION add 'type'
  - { type: order, id: !cel "inputs.ordr" } # error: CEL_UNKNOWN_FIELD did you mean 'order'
execute: { invoke: !ref call }
---
kind: Effect.Action
metadata: { name: notAResource }
resource: !cel "'order'" # error: CEL_TYPE_ERROR
execute: { invoke: !ref call }
---
kind: Effect.Action
metadata: { name: harmless }
execute: { invoke: !ref call }
recover: { unneeded: a quote expires by itself }
---
kind: Effect.Action
metadata: { name: noReason }
execute: { invoke: !ref call }
recover: { unneeded: " " } # error: SCHEMA_VIOLATION
---
kind: Effect.Action
metadata: { name: undecided }
execute: { invoke: !ref call }
recover:
  unneeded: a quote expires by itself
  invoke: !ref call # error: EFFECT_UNNEEDED_NOT_ALONE recover.invoke
  onConflict: overwrite # error: EFFECT_UNNEEDED_NOT_ALONE recover.onConflict
---
kind: Effect.Action
metadata: { name: nothingToCall }
execute: { invoke: !ref call }
recover: { idempotent: it is a delete } # error: SCHEMA_VIOLATION add 'invoke'
---
kind: Effect.Action
metadata: { name: noResource }
execute: { invoke: !ref call }
recover: { invoke: !ref call, onConflict: list } # error: EFFECT_RESOURCE_ID_REQUIRED
---
kind: Effect.Action
metadata: { name: noId }
resource: [{ type: order }, { type: order, id: "" }]
execute: { invoke: !ref call }
recover: { invoke: !ref call, onConflict: list } # error: EFFECT_RESOURCE_ID_REQUIRED
---
kind: Effect.Boundary
metadata: { name: inOrder }
order: strict
steps:
  - { name: quote, invoke: !ref harmless }
  - { name: undo, invoke: { kind: Effect.Rollback }, inputs: { conflict: force } }
---
kind: Effect.Scope
metadata: { name: inNoOrder }
order: none # error: SCHEMA_VIOLATION
steps: [{ name: quote, invoke: !ref harmless }]
