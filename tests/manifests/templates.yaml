kind: Telo.Application
metadata: { name: Templates, version: 1.0.0 }
imports: { Run: "ebb:run", Assert: "ebb:assert" }
targets: [!ref main]
---
kind: Telo.Definition
metadata: { name: Scaler }
capability: Telo.Invocable
schema:
  type: object
  required: [source]
  properties:
    source: { x-telo-ref: { kind: Telo.Invocable, use: call } }
    factor: { type: integer, default: 2 }
inputType: { type: object, properties: { n: { type: integer, default: 1 } } }
resources:
  - kind: Run.Sequence
    metadata: { name: !cel "self.name + 'Body'" }
    steps: [{ name: read, invoke: !cel "self.source", inputs: { n: !cel "inputs.n" } }]
    outputs: { scaled: !cel "steps.read.result * self.factor", by: !cel "self.name" }
invoke: { kind: Run.Sequence, name: !cel "self.name + 'Body'" }
result: { value: !cel "result.scaled", by: !cel "result.by" }
---
kind: Telo.Definition
metadata: { name: Tenfold }
extends: Self.Scaler
schema:
  type: object
  properties:
    of: { x-telo-ref: { kind: Telo.Invocable, use: call } }
base: { source: !cel "self.of", factor: 10 }
inputType: { type: object, required: [text], properties: { text: { type: string } } }
inputs: { n: !cel "int(inputs.text)" }
---
kind: Run.Value
metadata: { name: next }
value: !cel "inputs.n + 1"
---
kind: Self.Scaler
metadata: { name: twice }
source: !ref next
---
kind: Self.Tenfold
metadata: { name: tenfold }
of: !ref next
---
kind: Run.Sequence
metadata: { name: main }
steps:
  - { name: byDefault, invoke: !ref twice }
  - { name: inherited, invoke: !ref tenfold, inputs: { text: "4" } }
  - name: check
    invoke: !ref Assert.equals
    inputs:
      actual: !cel "[steps.byDefault.result, steps.inherited.result]"
      expected: [{ value: 4, by: twice }, { value: 50, by: tenfold }]
