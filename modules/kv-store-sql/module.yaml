kind: Telo.Library
metadata:
  name: KeyValueStoreSql
  version: 0.8.1
  description: A key-value store in a table of an SQL database.
imports:
  KvStore: ebb:kv-store
  Sql: ebb:sql
exports:
  kinds: [Store]
---
kind: Telo.Definition
metadata:
  name: Store
  description: >-
    Keeps each record in a row. Every write is one statement that carries its condition, so any number of
    processes may share it. Expiry goes by their own clocks.
capability: Telo.Provider
extends: KvStore.Store
schema:
  type: object
  additionalProperties: false
  required: [connection]
  properties:
    connection:
      description: The database.
      x-telo-ref: { kind: Sql.Connection, use: dependency }
    table:
      description: The name of the table, of letters, digits and underscores.
      type: string
      default: telo_kv_store
      x-telo-eval: compile
    createTable:
      description: Creates the table at start-up if it is missing.
      type: boolean
      default: true
      x-telo-eval: compile
