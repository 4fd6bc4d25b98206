kind: Telo.Application
metadata: { name: Errors, version: 1.0.0 }
imports: { Run: "ebb:run", Assert: "ebb:assert" }
targets: [!ref main]
---
kind: Run.Sequence
metadata: { name: main }
steps:
  - name: outer
    try:
      - name: inner
        try: [{ name: first, throw: { code: FIRST, message: went wrong, data: { n: 1 } } }]
        catch:
          - { name: sawFirst, value: !cel "[error.code, error.message, error.data.n, error.step]" }
          - name: nested
            try: [{ name: divide, value: !cel "1 / (error.data.n - 1)" }]
            catch: [{ name: sawFault, value: !cel "error.code" }]
          - { name: stillFirst, value: !cel "error.code" }
          - { name: second, throw: { code: SECOND } }
        finally: [{ name: sawInFinally, value: !cel "error == null ? 'none' : error.code" }]
    catch: [{ name: sawSecond, value: !cel "error.message" }]
    finally: [{ name: sawAfterCatch, value: !cel "error == null" }]
  - name: fallback
    invoke:
      kind: Run.Loop
      maxIterations: 3
      steps: [{ name: stop, throw: { code: STOP } }]
      catches:
        - { when: !cel "error.code == 'OTHER'", value: wrong }
        - { value: !cel "error.code" }
  - name: check
    invoke: !ref Assert.equals
    inputs:
      actual:
        - !cel "steps.sawFirst.result"
        - !cel "steps.sawFault.result"
        - !cel "steps.stillFirst.result"
        - !cel "steps.sawInFinally.result"
        - !cel "steps.sawSecond.result"
        - !cel "steps.sawAfterCatch.result"
        - !cel "steps.fallback.result"
      expected: [[FIRST, went wrong, 1, inner], INTERNAL_ERROR, FIRST, SECOND, SECOND, true, STOP]
