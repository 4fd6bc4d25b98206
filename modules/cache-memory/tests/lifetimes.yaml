kind: Telo.Application
metadata: { name: CacheMemoryTest }
imports: { Assert: "ebb:assert", Cache: "ebb:cache", CacheMemory: "ebb:cache-memory", Run: "ebb:run" }
targets: [!ref lifetimes, !ref eviction]
---
{ kind: CacheMemory.Store, metadata: { name: store }, maxEntries: 2 }
---
{ kind: Cache.Lookup, metadata: { name: get }, store: !ref store }
---
{ kind: Cache.Entry, metadata: { name: put }, store: !ref store, ttl: 1h }
---
kind: Run.Sequence
metadata: { name: lifetimes }
steps:
  - { name: putFresh, invoke: !ref put, inputs: { key: k, value: null } }
  - { name: fresh, invoke: !ref get, inputs: { key: k } }
  - name: putStale
    invoke: { kind: Cache.Entry, store: !ref store, staleTtl: 1h }
    inputs: { key: k, value: 2 }
  - { name: stale, invoke: !ref get, inputs: { key: k } }
  - { name: putExpired, invoke: { kind: Cache.Entry, store: !ref store }, inputs: { key: k, value: 3 } }
  - { name: gone, invoke: !ref get, inputs: { key: k } }
  - name: check
    invoke: !ref Assert.equals
    inputs:
      actual:
        - !cel "[steps.fresh.result.state, steps.fresh.result.value, steps.fresh.result.age != null]"
        - !cel "[steps.stale.result.state, steps.stale.result.value]"
        - !cel steps.gone.result
      expected: [[fresh, null, true], [stale, 2], { state: miss, value: null, age: null }]
---
kind: Run.Sequence
metadata: { name: eviction }
steps:
  - { name: putA, invoke: !ref put, inputs: { key: a, value: 1 } }
  - { name: putB, invoke: !ref put, inputs: { key: b, value: 1 } }
  - { name: putAAgain, invoke: !ref put, inputs: { key: a, value: 2 } }
  - { name: readingKeepsNothing, invoke: !ref get, inputs: { key: b } }
  - { name: putC, invoke: !ref put, inputs: { key: c, value: 1 } }
  - { name: a, invoke: !ref get, inputs: { key: a } }
  - { name: b, invoke: !ref get, inputs: { key: b } }
  - { name: c, invoke: !ref get, inputs: { key: c } }
  - name: check
    invoke: !ref Assert.equals
    inputs:
      actual: !cel "[steps.a.result.value, steps.b.result.state, steps.c.result.value]"
      expected: [2, miss, 1]
