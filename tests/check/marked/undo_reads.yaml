kind: Telo.Application
metadata: { name: UndoReads }
imports: { Effect: "ebb:effect", Run: "ebb:run" }
---
kind: Run.Value
metadata: { name: untyped }
value: 1
---
kind: Run.Sequence
metadata: { name: typed }
outputType: { id: { type: string }, card: { type: object, properties: { brand: { type: string } } } }
steps: [{ name: one, value: 1 }]
outputs: { id: ch_1, card: { brand: visa } }
---
kind: Effect.Action
metadata: { name: byItsOutputType }
outputType: { id: { type: string } }
execute: { invoke: !ref untyped }
recover:
  invoke: !ref untyped
  inputs:
    right: !cel "output.id"
    wrong: "refund ${{ output.idd }}" # warning: CEL_UNKNOWN_FIELD did you mean 'id'
    indexed: !cel "output['idd']" # warning: CEL_UNKNOWN_FIELD going by 'outputType'
    guarded: !cel "has(output.extra) ? output.extra : output.?other.orValue(0)"
    shadowed: !cel "[{'a': 1}].map(output, output.a)"
  output: !cel "output.a" # warning: CEL_UNKNOWN_FIELD output.a
  refused: !cel "output.b == 1" # warning: CEL_UNKNOWN_FIELD output.b
  verify:
    invoke: !ref untyped
    inputs: { id: !cel "output.c" } # warning: CEL_UNKNOWN_FIELD output.c
    succeeded: !cel "output.d == result.any" # warning: CEL_UNKNOWN_FIELD output.d
    failed: !cel "output.e == 1" # warning: CEL_UNKNOWN_FIELD output.e
    output: !cel "output.f" # warning: CEL_UNKNOWN_FIELD output.f
    after: 1s
---
kind: Effect.Action
metadata: { name: withoutCapture }
execute: { invoke: !ref untyped }
recover:
  invoke: !ref untyped
  inputs:
    whole: !cel "captured" # warning: CEL_ALWAYS_NULL there is no `capture`
    part: "${{ captured.nothing }}" # warning: CEL_ALWAYS_NULL captured.nothing
    resource: !cel "resource.id" # warning: CEL_ALWAYS_NULL there is no `resource`
    guarded: !cel "captured == null ? 0 : captured.old"
    unknown: !cel "output.anything"
---
kind: Effect.Action
metadata: { name: byLiteralMaps }
resource: { type: order, id: 1 }
capture: { invoke: !ref untyped, output: !cel "{'old': result}" }
execute: { invoke: !ref untyped, output: { id: !cel "result", card: { brand: visa } } }
recover:
  invoke: !ref untyped
  inputs:
    right: !cel "[output.id.anything, output.card.brand, captured.old, resource.id]"
    output: !cel "output.card.brnd" # warning: CEL_UNKNOWN_FIELD did you mean 'brand'
    captured: !cel "captured.odl" # warning: CEL_UNKNOWN_FIELD capture.output
    resource: !cel "resource.idd" # warning: CEL_UNKNOWN_FIELD did you mean 'id'
---
kind: Effect.Action
metadata: { name: byTheTargets }
capture: { invoke: !ref typed, output: !cel "result.card" }
execute: { invoke: !ref typed }
recover:
  invoke: !ref typed
  inputs:
    right: !cel "[output.id, captured.brand]"
    output: !cel "output.idd" # warning: CEL_UNKNOWN_FIELD execute.invoke
    captured: !cel "captured.id" # warning: CEL_UNKNOWN_FIELD captured.id
  output: !cel "result.idd" # warning: CEL_UNKNOWN_FIELD recover.invoke
---
kind: Effect.Action
metadata: { name: verifyGivesLess }
execute:
  invoke: !ref untyped
  output: { id: 1, fee: 2 }
  verify:
    invoke: !ref typed
    succeeded: !cel "result.idd != ''" # warning: CEL_UNKNOWN_FIELD execute.verify.invoke
    failed: false
    output: { id: !cel "result.id" }
    after: 1s
recover:
  invoke: !ref untyped
  inputs:
    both: !cel "output.id"
    one: !cel "output.fee" # warning: CEL_UNKNOWN_FIELD execute.verify.output
    neither: !cel "output.tax" # warning: CEL_UNKNOWN_FIELD output.tax
---
kind: Effect.Action
metadata: { name: moreThanDeclared }
outputType: { type: object, properties: { id: { type: string } } }
execute: { invoke: !ref untyped, output: { id: ch_1, fee: 2 } }
recover: { invoke: !ref untyped, inputs: { fee: !cel "output.fee" } }
---
kind: Effect.Action
metadata: { name: declaredOpen }
outputType: { type: object, properties: { id: { type: string } }, additionalProperties: true }
execute: { invoke: !ref untyped }
recover: { invoke: !ref untyped, inputs: { fee: !cel "output.fee" } }
---
kind: Run.Sequence
metadata: { name: inline }
steps:
  - name: charge
    invoke:
      kind: Effect.Action
      execute: { invoke: !ref typed }
      recover: { invoke: !ref untyped, inputs: { id: !cel "output.idd" } } # warning: CEL_UNKNOWN_FIELD output.idd
