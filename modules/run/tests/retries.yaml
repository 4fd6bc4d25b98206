kind: Telo.Application
metadata: { name: Retries, version: 1.0.0 }
imports: { Run: "ebb:run", Assert: "ebb:assert", Timer: "ebb:timer" }
targets: [!ref main, !ref counts]
---
kind: Run.Sequence
metadata: { name: flaky }
steps: [{ name: fail, throw: { code: BUSY } }]
---
kind: Run.Sequence
metadata: { name: declined }
steps: [{ name: fail, throw: { code: DECLINED } }]
---
kind: Timer.Delay
metadata: { name: slow }
---
kind: Run.Sequence
metadata: { name: main }
steps:
  - name: spent
    try: [{ name: a, invoke: !ref flaky, retry: { attempts: 2, initialDelay: 1 } }]
    catch: []
  - name: excluded
    try: [{ name: b, invoke: !ref declined, retry: { attempts: 2, nonRetryable: [DECLINED] } }]
    catch: []
  - name: timed
    try:
      - { name: c, invoke: !ref slow, inputs: { duration: 1h }, timeout: 5, retry: { attempts: 1, initialDelay: 1 } }
    catch: [{ name: code, value: !cel "error.code" }]
  - name: check
    invoke: !ref Assert.equals
    inputs: { actual: !cel "steps.code.result", expected: ERR_STEP_TIMEOUT }
---
kind: Assert.Events
metadata: { name: counts }
expect:
  - { event: flaky.InvokeRejected, times: 3 }
  - { event: declined.InvokeRejected, times: 1 }
  - { event: slow.InvokeCancelled, times: 2 }
