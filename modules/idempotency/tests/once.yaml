kind: Telo.Application
metadata: { name: OnceTest }
imports:
  Assert: ebb:assert
  Idempotency: ebb:idempotency
  KvStoreMemory: ebb:kv-store-memory
  Run: ebb:run
  Timer: ebb:timer
targets: [!ref replaying, !ref racing, !ref forgetting]
---
{ kind: KvStoreMemory.Store, metadata: { name: store } }
---
kind: Idempotency.Once
metadata: { name: once }
store: !ref store
claimTtl: 1h
ttl: 1h
invoke: !ref body
---
kind: Run.Sequence
metadata: { name: body }
steps:
  - { name: work, invoke: { kind: Timer.Delay }, inputs: { duration: 5ms } }
  - name: verdict
    if: !cel "inputs.answer == 'fail'"
    then:
      - { name: fail, throw: { code: DECLINED } }
outputs: { answer: !cel inputs.answer }
---
kind: Run.Sequence
metadata: { name: replaying }
steps:
  - name: failing
    try:
      - { name: call, invoke: !ref once, inputs: { key: a, inputs: { answer: fail } } }
    catch:
      - { name: failure, value: !cel error.code }
  - { name: retry, invoke: !ref once, inputs: { key: a, inputs: { answer: first } } }
  - { name: repeat, invoke: !ref once, inputs: { key: a, inputs: { answer: second } } }
  - name: check
    invoke: !ref Assert.equals
    inputs:
      actual: !cel "[steps.failure.result, steps.retry.result, steps.repeat.result]"
      expected:
        - DECLINED
        - { executed: true, state: fresh, result: { answer: first } }
        - { executed: false, state: replayed, result: { answer: first } }
---
kind: Run.Projection
metadata: { name: fourAtOnce }
collection: [1, 2, 3, 4]
concurrency: 4
steps:
  - { name: call, invoke: !ref once, inputs: { key: b, inputs: { answer: raced } } }
outputs: { executed: !cel steps.call.result.executed }
---
kind: Run.Sequence
metadata: { name: racing }
steps:
  - name: calls
    invoke: !ref fourAtOnce
  - name: check
    invoke: !ref Assert.equals
    inputs: { actual: !cel "size(steps.calls.result.filter(r, r.executed))", expected: 1 }
---
kind: Run.Sequence
metadata: { name: forgetting }
with:
  - kind: Idempotency.Once
    metadata: { name: brief }
    store: !ref store
    claimTtl: 1h
    ttl: 1ms
    invoke: !ref body
steps:
  - { name: first, invoke: !ref brief, inputs: { key: c, inputs: { answer: first } } }
  - { name: expire, invoke: { kind: Timer.Delay }, inputs: { duration: 2ms } }
  - { name: second, invoke: !ref brief, inputs: { key: c, inputs: { answer: second } } }
  - name: check
    invoke: !ref Assert.equals
    inputs: { actual: !cel steps.second.result.result.answer, expected: second }
