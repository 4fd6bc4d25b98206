kind: Telo.Application
metadata: { name: CacheViewTest }
imports:
  Assert: ebb:assert
  Cache: ebb:cache
  CacheMemory: ebb:cache-memory
  Run: ebb:run
  Timer: ebb:timer
targets: [!ref inline, !ref background, !ref loadedOnce]
---
{ kind: CacheMemory.Store, metadata: { name: store } }
---
{ kind: Cache.Lookup, metadata: { name: get }, store: !ref store }
---
kind: Run.Choice
metadata: { name: source }
inputType: { kind: Telo.JsonSchema, schema: { type: object, properties: { answer: { type: string } } } }
choices:
  - { when: !cel "inputs.answer != 'fail'", value: !cel inputs.answer }
---
{ kind: Cache.View, metadata: { name: lasting }, store: !ref store, invoke: !ref source, ttl: 1h }
---
{ kind: Cache.View, metadata: { name: syncing }, store: !ref store, invoke: !ref source, staleTtl: 1h }
---
kind: Cache.View
metadata: { name: strict }
store: !ref store
invoke: !ref source
staleTtl: 1h
revalidate: "off"
---
kind: Run.Sequence
metadata: { name: inline }
steps:
  - { name: miss, invoke: !ref lasting, inputs: { key: a, answer: first } }
  - { name: hit, invoke: !ref lasting, inputs: { key: a, answer: second } }
  - { name: fill, invoke: !ref syncing, inputs: { key: b, answer: first } }
  - { name: reloaded, invoke: !ref syncing, inputs: { key: b, answer: second } }
  - { name: masked, invoke: !ref syncing, inputs: { key: b, answer: fail } }
  - { name: ignored, invoke: !ref strict, inputs: { key: b, answer: third } }
  - name: unmasked
    try:
      - { name: call, invoke: !ref strict, inputs: { key: b, answer: fail } }
    catch:
      - { name: failure, value: !cel error.code }
  - name: check
    invoke: !ref Assert.equals
    inputs:
      actual:
        - !cel steps.miss.result
        - !cel "[steps.hit.result.state, steps.hit.result.value]"
        - !cel steps.reloaded.result
        - !cel "[steps.masked.result.state, steps.masked.result.value]"
        - !cel steps.ignored.result
        - !cel steps.failure.result
      expected:
        - { state: miss, value: first, age: 0 }
        - [fresh, first]
        - { state: stale, value: second, age: 0 }
        - [stale, second]
        - { state: miss, value: third, age: 0 }
        - ERR_NO_MATCH
---
kind: Run.Loop
metadata: { name: awaitValue }
condition: !cel "iteration == 0 || previous.read.result.value != inputs.value"
steps:
  - { name: nap, invoke: { kind: Timer.Delay }, inputs: { duration: 1ms } }
  - { name: read, invoke: !ref get, inputs: { key: !cel inputs.key } }
---
kind: Run.Projection
metadata: { name: gatedLoad }
collection: [once]
steps:
  - { name: wait, invoke: !ref awaitValue, inputs: { key: gate, value: open } }
outputs: { answer: !cel inputs.answer }
---
kind: Cache.View
metadata: { name: lazy }
store: !ref store
invoke: !ref gatedLoad
ttl: 1h
revalidate: background
---
kind: Run.Sequence
metadata: { name: background }
steps:
  - { name: fill, invoke: !ref syncing, inputs: { key: c, answer: old } }
  - { name: first, invoke: !ref lazy, inputs: { key: c, answer: new } }
  - { name: second, invoke: !ref lazy, inputs: { key: c, answer: newer } }
  - { name: open, invoke: !ref lasting, inputs: { key: gate, answer: open } }
  - { name: refreshed, invoke: !ref awaitValue, inputs: { key: c, value: [{ answer: new }] } }
  - name: check
    invoke: !ref Assert.equals
    inputs:
      actual: !cel "[steps.first.result, steps.second.result].map(r, [r.state, r.value])"
      expected: [[stale, old], [stale, old]]
---
kind: Assert.Events
metadata: { name: loadedOnce }
expect:
  - { event: gatedLoad.Invoked, times: 1 }
