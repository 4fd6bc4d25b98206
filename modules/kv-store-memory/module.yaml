kind: Telo.Library
metadata:
  name: KeyValueStoreMemory
  version: 0.6.3
  description: A key-value store for one process. A restart forgets its records.
imports:
  KvStore: ebb:kv-store
exports:
  kinds: [Store]
---
kind: Telo.Definition
metadata:
  name: Store
  description: Keeps each record in memory until it expires.
capability: Telo.Provider
extends: KvStore.Store
schema:
  type: object
  additionalProperties: false
  properties:
    maxEntries:
      type: integer
      minimum: 1
      default: 100000
      description: How many live records it may hold. A write beyond that throws ERR_STORE_FULL.
