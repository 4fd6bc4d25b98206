kind: Telo.Library
metadata:
  name: DurableJournalPostgres
  version: 0.2.1
  description: A journal of durable runs that many machines share through PostgreSQL.
imports:
  DurableLocal: ebb:durable-local
  Postgres: ebb:postgres
exports:
  kinds: [Journal]
---
kind: Telo.Definition
metadata:
  name: Journal
  description: Keeps runs in tables of a PostgreSQL database.
capability: Telo.Provider
extends: DurableLocal.Journal
schema:
  type: object
  required: [connection]
  additionalProperties: false
  properties:
    connection:
      description: The database. Steps inside a transaction on this connection are recorded as part of it.
      x-telo-ref: { kind: Postgres.Connection, use: dependency }
    table:
      description: What the names of its tables begin with.
      type: string
      pattern: "^[A-Za-z_][A-Za-z0-9_]*$"
      maxLength: 48
      default: telo_durable
    createTable:
      description: Whether to create the tables if they are missing.
      type: boolean
      default: true
    notifyChannel:
      description: The channel on which resumers hear of due runs. By default, `table` followed by `_wake`.
      type: string
