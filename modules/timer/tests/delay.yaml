kind: Telo.Application
metadata: { name: DelayTest }
imports: { Assert: "ebb:assert", Run: "ebb:run", Timer: "ebb:timer" }
targets: [!ref test]
---
kind: Run.Sequence
metadata: { name: test }
steps:
  - { name: carrying, invoke: !ref delay, inputs: { duration: " 1.5 ms ", value: { id: 7 } } }
  - { name: empty, invoke: !ref delay, inputs: { duration: 0s } }
  - name: cutShort
    try:
      - { name: long, invoke: !ref delay, inputs: { duration: 1h }, timeout: 10 }
    catch:
      - { name: failure, value: !cel error.code }
  - name: check
    invoke: !ref Assert.equals
    inputs:
      actual: !cel "[steps.carrying.result, steps.empty.result, steps.failure.result]"
      expected: [{ value: { id: 7 } }, { value: null }, ERR_STEP_TIMEOUT]
---
kind: Timer.Delay
metadata: { name: delay }
