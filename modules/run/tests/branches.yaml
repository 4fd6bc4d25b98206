kind: Telo.Application
metadata: { name: Branches, version: 1.0.0 }
imports: { Run: "ebb:run", Assert: "ebb:assert" }
targets: [!ref main]
---
kind: Run.Sequence
metadata: { name: classify }
steps:
  - name: size
    if: !cel "inputs.n < 10"
    then: [{ name: small, value: small }]
    elseif:
      - if: !cel "inputs.n < 100"
        then: [{ name: medium, value: medium }]
    else: [{ name: large, value: large }]
  - name: parity
    switch: !cel "inputs.n % 2"
    cases:
      "0": [{ name: even, value: true }]
    default: [{ name: odd, value: true }]
  - name: skipped
    when: !cel "inputs.n < 0"
    invoke: { kind: Run.Value, value: 1 }
outputs:
  ran: !cel "steps.map(name, name)"
---
kind: Run.Sequence
metadata: { name: main }
steps:
  - name: all
    invoke:
      kind: Run.Projection
      collection: [2, 11, 100]
      steps: [{ name: one, invoke: !ref classify, inputs: { n: !cel "item" } }]
      outputs: { ran: !cel "steps.one.result.ran" }
  - name: checkBranches
    invoke: !ref Assert.equals
    inputs:
      actual: !cel "steps.all.result.map(each, each.ran)"
      expected: [[small, even], [medium, odd], [large, even]]
  - name: grow
    while: !cel "!has(steps.doubled) || steps.doubled.result < 5000"
    do: [{ name: doubled, value: !cel "has(steps.doubled) ? steps.doubled.result * 2 : 1" }]
  - name: checkWhile
    invoke: !ref Assert.equals
    inputs: { actual: !cel "steps.doubled.result", expected: 8192 }
