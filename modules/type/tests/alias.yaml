kind: Telo.Application
metadata: { name: TypeTest }
imports: { Assert: "ebb:assert", Run: "ebb:run", Type: "ebb:type" }
targets: [!ref test]
---
kind: Type.JsonSchema
metadata: { name: Started }
schema: { type: object, required: [start], properties: { start: { type: integer } } }
---
kind: Type.JsonSchema
metadata: { name: Span }
extends: Started
schema: { type: object, properties: { end: { type: integer, default: 10 } } }
rules:
  - { code: BACKWARDS, condition: this.start < this.end, message: it ends before it starts }
---
kind: Run.Value
metadata: { name: length }
inputType: !ref Span
value: !cel inputs.end - inputs.start
---
kind: Run.Sequence
metadata: { name: test }
steps:
  - { name: valid, invoke: !ref length, inputs: { start: 4 } }
  - name: invalid
    try:
      - { name: call, invoke: !ref length, inputs: { start: 11 } }
    catch:
      - { name: failure, value: !cel error.code }
  - name: check
    invoke: !ref Assert.equals
    inputs:
      actual: !cel "[steps.valid.result, steps.failure.result]"
      expected: [6, BACKWARDS]
