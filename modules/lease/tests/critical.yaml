kind: Telo.Application
metadata: { name: LeaseTest }
imports:
  Assert: ebb:assert
  KvStoreMemory: ebb:kv-store-memory
  Lease: ebb:lease
  Run: ebb:run
  Timer: ebb:timer
targets: [!ref inline, !ref detached, !ref expiring, !ref cancelledBodiesDoNotFail]
---
{ kind: KvStoreMemory.Store, metadata: { name: store } }
---
{ kind: Lease.Critical, metadata: { name: lock }, store: !ref store, ttl: 1h, invoke: !ref body }
---
kind: Run.Choice
metadata: { name: body }
inputType: { kind: Telo.JsonSchema, schema: { type: object, properties: { succeed: { type: boolean } } } }
choices:
  - { when: !cel "inputs.succeed", value: done }
---
kind: Run.Sequence
metadata: { name: inline }
steps:
  - name: failing
    try:
      - { name: call, invoke: !ref lock, inputs: { key: k, inputs: { succeed: false } } }
    catch:
      - { name: failure, value: !cel error.code }
  - { name: afterFailure, invoke: !ref lock, inputs: { key: k, inputs: { succeed: true } } }
  - { name: afterSuccess, invoke: !ref lock, inputs: { key: k, inputs: { succeed: true } } }
  - { name: noKey, invoke: !ref lock, inputs: { key: "", inputs: { succeed: true } } }
  - name: check
    invoke: !ref Assert.equals
    inputs:
      actual: !cel "[steps.failure.result, steps.afterFailure.result, steps.afterSuccess.result, steps.noKey.result]"
      expected:
        - ERR_NO_MATCH
        - &done { acquired: true, holder: null, result: done }
        - *done
        - { acquired: false }
---
kind: Lease.Critical
metadata: { name: turn }
store: !ref store
ttl: 1h
detach: true
invoke: { kind: Timer.Delay }
---
kind: Run.Loop
metadata: { name: awaitTurn }
condition: !cel "iteration == 0 || !previous.take.result.acquired"
steps:
  - { name: nap, invoke: { kind: Timer.Delay }, inputs: { duration: 1ms } }
  - { name: take, invoke: !ref turn, inputs: { key: k, inputs: { duration: 0s } } }
---
kind: Run.Sequence
metadata: { name: detached }
steps:
  - { name: first, invoke: !ref turn, inputs: { key: k, holder: ada, inputs: { duration: 1h } } }
  - { name: second, invoke: !ref turn, inputs: { key: k, holder: bob, inputs: { duration: 1h } } }
  - { name: otherLease, invoke: !ref lock, inputs: { key: k, inputs: { succeed: true } } }
  - { name: wrongHolder, invoke: !ref turn, inputs: { op: cancel, key: k, holder: bob } }
  - { name: wrongKey, invoke: !ref turn, inputs: { op: cancel, key: other } }
  - { name: cancel, invoke: !ref turn, inputs: { op: cancel, key: k } }
  - { name: freed, invoke: !ref awaitTurn }
  - name: check
    invoke: !ref Assert.equals
    inputs:
      actual:
        - !cel steps.first.result
        - !cel steps.second.result
        - !cel steps.otherLease.result.acquired
        - !cel steps.wrongHolder.result
        - !cel steps.wrongKey.result
        - !cel steps.cancel.result
      expected:
        - { acquired: true, holder: null }
        - { acquired: false, holder: ada }
        - true
        - { acquired: false, cancelled: false, holder: ada }
        - { acquired: false, cancelled: false }
        - { acquired: false, cancelled: true, holder: ada }
---
kind: Lease.Critical
metadata: { name: brief }
store: !ref store
ttl: 1ms
detach: true
invoke: { kind: Timer.Delay }
---
# A body that outlives its lease loses the key, and its end leaves the next holder's body within reach.
kind: Run.Sequence
metadata: { name: expiring }
steps:
  - { name: first, invoke: !ref brief, inputs: { key: k, holder: ada, inputs: { duration: 30ms } } }
  - { name: expire, invoke: { kind: Timer.Delay }, inputs: { duration: 2ms } }
  - { name: second, invoke: !ref brief, inputs: { key: k, holder: bob, inputs: { duration: 1h } } }
  - { name: firstEnds, invoke: { kind: Timer.Delay }, inputs: { duration: 60ms } }
  - { name: cancel, invoke: !ref brief, inputs: { op: cancel, key: k } }
  - name: check
    invoke: !ref Assert.equals
    inputs:
      actual: !cel "[steps.second.result.acquired, steps.cancel.result]"
      expected: [true, { acquired: false, cancelled: true, holder: bob }]
---
kind: Assert.Events
metadata: { name: cancelledBodiesDoNotFail }
expect:
  - { event: "*.DetachedFailed", times: 0 }
