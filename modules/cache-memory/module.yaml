kind: Telo.Library
metadata:
  name: CacheMemory
  version: 0.8.3
  description: A cache for one process.
imports:
  Cache: ebb:cache
exports:
  kinds: [Store]
---
kind: Telo.Definition
metadata:
  name: Store
  description: Keeps entries in memory.
capability: Telo.Provider
extends: Cache.Store
schema:
  type: object
  additionalProperties: false
  properties:
    maxEntries:
      type: integer
      minimum: 1
      default: 10000
      description: >-
        How many entries it holds. One more drops the entry that was written longest ago. It also counts for this
        many keys of rate limits, and as many of budgets, and forgets the one that was used longest ago.
