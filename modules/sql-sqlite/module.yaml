kind: Telo.Library
metadata:
  name: SQLite
  version: 0.8.1
  description: The older name of the module sqlite.
imports:
  Current: ebb:sqlite
exports:
  kinds: [Connection]
---
kind: Telo.Definition
metadata:
  name: Connection
  description: The Connection of the module sqlite, with the same fields.
capability: Telo.Provider
extends: Current.Connection
