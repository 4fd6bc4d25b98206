kind: Telo.Application
metadata: { name: Contracts, version: 1.0.0 }
imports: { Run: "ebb:run", Assert: "ebb:assert" }
targets: [!ref main]
---
kind: Telo.JsonSchema
metadata: { name: Span }
schema:
  type: object
  required: [from]
  properties:
    from: { type: integer }
    to: { type: integer, default: 10 }
    weight: { type: number, default: 1 }
rules:
  - { code: BACKWARDS, condition: "this.from <= this.to", message: it ends before it starts }
---
kind: Run.Value
metadata: { name: measure }
inputType: !ref Span
outputType: { type: object, properties: { length: { type: integer, maximum: 100 } } }
value: { length: !cel "inputs.to - inputs.from", half: !cel "inputs.weight / 2" }
---
kind: Run.Sequence
metadata: { name: main }
steps:
  - name: calls
    invoke:
      kind: Run.Projection
      collection: [4.0, 11, -500, four]
      steps:
        - name: attempt
          try:
            - { name: measured, invoke: !ref measure, inputs: { from: !cel "item" } }
          catch: [{ name: refused, value: !cel "error.code" }]
      outputs: { got: !cel "has(steps.refused) ? steps.refused.result : steps.measured.result" }
  - name: check
    invoke: !ref Assert.equals
    inputs:
      actual: !cel "steps.calls.result.map(call, call.got)"
      expected: [{ length: 6, half: 0.5 }, BACKWARDS, ERR_OUTPUT_INVALID, ERR_INPUT_INVALID]
