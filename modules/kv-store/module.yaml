kind: Telo.Library
metadata:
  name: KeyValueStore
  version: 0.4.3
  description: The contract of the stores that hold leases and idempotency records.
exports:
  kinds: [Store]
---
kind: Telo.Abstract
metadata:
  name: Store
  description: >-
    Keys with versioned values and atomic conditional writes. Unlike a cache, it keeps each record until
    that expires.
capability: Telo.Provider
