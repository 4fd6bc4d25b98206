kind: Telo.Library
metadata:
  name: Postgres
  version: 0.10.1
  description: The older name of the module postgres.
imports:
  Current: ebb:postgres
exports:
  kinds: [Connection]
---
kind: Telo.Definition
metadata:
  name: Connection
  description: The Connection of the module postgres, with the same fields.
capability: Telo.Provider
extends: Current.Connection
