kind: Telo.Application
metadata: { name: Collections, version: 1.0.0 }
imports: { Run: "ebb:run", Assert: "ebb:assert", Timer: "ebb:timer" }
targets: [!ref main, !ref counts]
---
kind: Run.Value
metadata: { name: visit }
value: !cel "10 / inputs.n"
---
kind: Run.Sequence
metadata: { name: main }
steps:
  - name: ordered
    invoke:
      kind: Run.Projection
      collection: [30, 1, 15]
      concurrency: 3
      steps: [{ name: wait, invoke: { kind: Timer.Delay }, inputs: { duration: "${{ item }}ms" } }]
      outputs: { at: !cel "index", of: !cel "size(items)", item: !cel "item" }
  - name: checkOrder
    invoke: !ref Assert.equals
    inputs:
      actual: !cel "steps.ordered.result"
      expected: [{ at: 0, of: 3, item: 30 }, { at: 1, of: 3, item: 1 }, { at: 2, of: 3, item: 15 }]
  - name: stopsAtAFailure
    invoke:
      kind: Run.Iteration
      collection: [1, 2, 0, 5, 5]
      steps: [{ name: each, invoke: !ref visit, inputs: { n: !cel "item" } }]
      catches: [{ value: stopped }]
---
kind: Assert.Events
metadata: { name: counts }
expect:
  - { event: visit.Invoked, times: 2 }
  - { event: visit.InvokeFailed, times: 1 }
