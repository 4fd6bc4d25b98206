kind: Telo.Library
metadata:
  name: SQLite
  version: 0.2.1
  description: SQLite databases, in a file or in memory.
imports:
  Sql: ebb:sql
exports:
  kinds: [Connection, Table, Schema]
---
kind: Telo.Definition
metadata:
  name: Connection
  description: A SQLite database, with write-ahead logging, full syncs and foreign keys enforced.
capability: Telo.Provider
extends: Sql.Connection
schema:
  type: object
  properties:
    file:
      description: >-
        Its path from the working directory; the file and its folder are created if missing. Absent or
        `:memory:`, it lasts as long as the process.
      type: string
---
kind: Telo.Definition
metadata:
  name: Table
  description: A SQLite table as it should be. The Schema that lists it makes it so.
capability: Telo.Provider
extends: Sql.Table
x-telo-schema-projection: { entries: /columns, key: type, nullable: nullable, array: array }
schema:
  type: object
  additionalProperties: false
  required: [table, columns]
  properties:
    table: { description: Its name in the database., type: string, minLength: 1 }
    columns:
      description: Its columns by name.
      type: object
      minProperties: 1
      propertyNames: { pattern: "^[A-Za-z_][A-Za-z0-9_]*$" }
      additionalProperties:
        type: object
        additionalProperties: false
        required: [type]
        not: { required: [default, defaultExpression] }
        if:
          required: [primaryKey, nullable]
          properties: { primaryKey: { const: true }, nullable: { const: true } }
        then: false
        properties:
          type:
            description: Its storage class.
            type: string
            enum: [integer, real, text, blob, numeric]
            x-telo-schema-map:
              integer: { type: integer }
              real: { type: number }
              text: { type: string }
              blob: { x-telo-type: Telo.Bytes }
              numeric: { type: number }
          nullable:
            description: Allows NULL. True by default, except for a primary key or an identity.
            type: boolean
          primaryKey: { description: Makes it the primary key. One column at most., type: boolean }
          unique: { description: Allows no value twice., type: boolean }
          identity:
            description: Numbers an integer primary key without ever reusing a number.
            type: string
            enum: [always]
          default: { description: The value where none is given. }
          defaultExpression: { description: SQL that computes that value instead., type: string }
          renamedFrom:
            description: Its old name. That column is copied into this one, and counts as removed.
            type: string
    indexes:
      description: Its indexes by name.
      type: object
      additionalProperties:
        type: object
        additionalProperties: false
        required: [columns]
        properties:
          columns: { description: The indexed columns., type: array, minItems: 1, items: { type: string } }
          unique: { description: Allows no combination twice., type: boolean }
          where: { description: An SQL condition for the rows to index., type: string }
    foreignKeys:
      description: Its foreign keys by name. SQLite can add them only as it creates the table.
      type: object
      additionalProperties:
        type: object
        additionalProperties: false
        required: [columns, references]
        properties:
          columns: { description: The referring columns., type: array, minItems: 1, items: { type: string } }
          references:
            description: What they refer to.
            type: object
            additionalProperties: false
            required: [table, columns]
            properties:
              table:
                description: A Table, which may be this one.
                x-telo-ref: { kind: Self.Table, use: schema }
              columns: { description: Its columns., type: array, minItems: 1, items: { type: string } }
          onDelete:
            description: What deleting the referenced row does.
            type: string
            enum: [cascade, restrict, set null, set default, no action]
          onUpdate:
            description: What changing its key does.
            type: string
            enum: [cascade, restrict, set null, set default, no action]
---
kind: Telo.Definition
metadata:
  name: Schema
  description: >-
    Runs `beforeMigrations`, brings a SQLite database to `tables`, runs `migrations`, and drops what
    `reclaim` allows. Any number of processes may do so at once.
capability: Telo.Runnable
extends: Sql.Schema
schema:
  type: object
  additionalProperties: false
  required: [connection]
  properties:
    connection:
      description: The database.
      x-telo-ref: { kind: Self.Connection, use: dependency }
    tables:
      description: The tables that it manages, in any order.
      type: array
      items:
        x-telo-ref: { kind: Self.Table, use: dependency }
    beforeMigrations:
      description: Run before the tables change, once each, in the order of their keys.
      type: object
      x-telo-eval: compile
      propertyNames: { pattern: "^[A-Za-z0-9_.-]+$" }
      additionalProperties:
        type: object
        additionalProperties: false
        oneOf: [{ required: [statement] }, { required: [statements] }]
        properties:
          statement: { description: The SQL to run., type: string }
          statements:
            description: Several, run in order in one transaction.
            type: array
            minItems: 1
            items: { type: string }
    migrations:
      description: Run after the tables have changed. A key may move between the two maps.
      type: object
      x-telo-eval: compile
      propertyNames: { pattern: "^[A-Za-z0-9_.-]+$" }
      additionalProperties:
        type: object
        additionalProperties: false
        oneOf: [{ required: [statement] }, { required: [statements] }]
        properties:
          statement: { description: The SQL to run., type: string }
          statements:
            description: Several, run in order in one transaction.
            type: array
            minItems: 1
            items: { type: string }
