kind: Telo.Application
metadata: { name: Requests, version: 1.0.0 }
logging: { level: fatal }
imports: { Effect: "ebb:effect", Run: "ebb:run", Assert: "ebb:assert" }
targets: [!ref main]
---
kind: Effect.Rollback
metadata: { name: rollback }
---
kind: Effect.Recover
metadata: { name: recover }
---
kind: Effect.Reconcile
metadata: { name: reconcile }
---
# Its undo succeeds only if it sees what the call says that it should.
kind: Effect.Action
metadata: { name: rename }
id: account.rename
version: 3
resource: { type: account, id: !cel "inputs.account", namespace: eu, attributes: { vip: true } }
capture:
  invoke: { kind: Run.Value, value: { name: Ada, age: 36 } }
  output: !cel "result.name"
execute:
  invoke:
    kind: Run.Sequence
    steps:
      - name: lose
        if: !cel "inputs.lost"
        then: [{ name: noAnswer, throw: { code: EFFECT_OUTCOME_AMBIGUOUS } }]
    outputs: { revision: 2, noise: true }
  inputs: { lost: !cel "has(inputs.lost)" }
  output: !cel "result.revision"
recover:
  invoke: !ref Assert.equals
  inputs:
    actual: !cel "[captured, output, effect.conflict]"
    expected: !cel "inputs.expected"
---
kind: Effect.Scope
metadata: { name: later }
steps:
  - { name: rename, invoke: !ref rename, inputs: { account: 7, expected: [Ada, 2, fail] } }
outputs: { effects: !cel "boundary.ref" }
---
kind: Effect.Boundary
metadata: { name: changesItsMind }
steps:
  - { name: rename, invoke: !ref rename, inputs: { account: 7, expected: [Ada, 2, fail] } }
  - { name: undo, invoke: !ref rollback, inputs: { reason: changed my mind } }
  - name: more
    try: [{ name: again, invoke: !ref rename, inputs: { account: 7 } }]
    catch: [{ name: refused, value: !cel "error.code" }]
outputs: { status: !cel "steps.undo.result.status", then: !cel "steps.refused.result" }
---
kind: Effect.Action
metadata: { name: unusable }
execute:
  invoke: { kind: Run.Value, value: {} }
  output: !cel "result.missing"
recover:
  invoke: !ref Assert.equals
  inputs: { actual: !cel "output", expected: found }
---
kind: Run.Sequence
metadata: { name: main }
steps:
  - { name: scope, invoke: !ref later }
  - { name: byRef, invoke: !ref rollback, inputs: { scope: !cel "steps.scope.result.effects", reason: revoked } }
  - { name: own, invoke: !ref changesItsMind }
  - { name: lone, invoke: !ref rename, inputs: { account: 8, expected: [Ada, 2, force] } }
  - { name: unforced, invoke: !ref recover, inputs: { receipt: !cel "steps.lone.receipt" } }
  - { name: forced, invoke: !ref recover, inputs: { receipt: !cel "steps.lone.receipt", conflict: force, reason: sure } }
  - name: thrownDoubt
    try: [{ name: lost, invoke: !ref rename, inputs: { account: 9, lost: true }, retry: { attempts: 3 } }]
    catch: [{ name: lostReceipt, value: !cel "error.data.receipt" }]
  - name: denied
    invoke: !ref reconcile
    inputs: { receipt: !cel "steps.lostReceipt.result", outcome: failed, reason: not there }
  - name: doubtAfterSuccess
    try: [{ name: unusable, invoke: !ref unusable }]
    catch: [{ name: unknown, value: !cel "error.data.receipt" }]
  - name: wrongVersion
    try:
      - name: mismatched
        invoke: !ref reconcile
        inputs:
          receipt:
            { kind: effect.receipt, id: !cel "steps.unknown.result.id", effectId: Requests.unusable, effectVersion: 2 }
          outcome: failed
          reason: mistaken
    catch: [{ name: mismatch, value: !cel "error.code" }]
  - name: confirmed
    invoke: !ref reconcile
    inputs: { receipt: !cel "steps.unknown.result", outcome: succeeded, output: found, reason: seen }
  - { name: undone, invoke: !ref recover, inputs: { receipt: !cel "steps.confirmed.result" } }
  - name: outside
    try: [{ name: nothingAround, invoke: !ref rollback, inputs: { reason: none } }]
    catch: [{ name: noScope, value: !cel "error.code" }]
  - name: check
    invoke: !ref Assert.equals
    inputs:
      actual:
        byRef: !cel "[steps.byRef.result.status, steps.byRef.result.units[0].resource]"
        own: !cel "steps.own.result"
        lone: !cel "[steps.lone.result, steps.lone.receipt.effectId, steps.unforced.result.status, steps.forced.result.status]"
        denied: !cel "[steps.denied.result.outcome, steps.denied.result.effectVersion]"
        confirmed: !cel "[steps.mismatch.result, steps.confirmed.result.recovery, steps.undone.result.status]"
        outside: !cel "steps.noScope.result"
      expected:
        byRef: [completed, { type: account, id: 7, namespace: eu, attributes: { vip: true } }]
        own: { status: completed, then: EFFECT_SCOPE_TERMINAL }
        lone: [2, account.rename, failed, recovered]
        denied: [failed, 3]
        confirmed: [EFFECT_OUTCOME_AMBIGUOUS, available, recovered]
        outside: EFFECT_SCOPE_NOT_FOUND
