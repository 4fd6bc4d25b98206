kind: Telo.Library
metadata:
  name: SqlRepository
  version: 0.11.1
  description: Reads and writes the rows of one table without any SQL text.
imports:
  Sql: ebb:sql
exports:
  kinds: [Read, Create, Update, Delete]
---
kind: Telo.Definition
metadata:
  name: Read
  description: Gives the matching `rows`, and their number as `rowCount`.
capability: Telo.Invocable
schema:
  type: object
  required: [connection, table]
  properties:
    connection:
      description: The database.
      x-telo-ref: { kind: Sql.Connection, use: dependency }
    table:
      description: A declared table, whose columns then type the call, or a table's name.
      x-telo-ref: { kind: Sql.Table, use: dependency }
      x-ebb-or-text: true
      x-telo-eval: compile
inputType:
  type: object
  properties:
    filters:
      description: The value that each of these columns must have. Without any, all rows match.
      type: object
      x-telo-schema-projection-from: /table
outputType:
  type: object
  properties:
    rows: { description: A map for each row., type: array, items: { x-telo-schema-projection-from: /table } }
    rowCount: { description: How many there are., type: integer }
---
kind: Telo.Definition
metadata:
  name: Create
  description: Inserts one row.
capability: Telo.Invocable
schema:
  type: object
  required: [connection, table]
  properties:
    connection:
      description: The database.
      x-telo-ref: { kind: Sql.Connection, use: dependency }
    table:
      description: A declared table, whose columns then type the call, or a table's name.
      x-telo-ref: { kind: Sql.Table, use: dependency }
      x-ebb-or-text: true
      x-telo-eval: compile
inputType:
  type: object
  required: [data]
  properties:
    data:
      description: A value for each column that is not to have its default.
      type: object
      minProperties: 1
      x-telo-schema-projection-from: /table
---
kind: Telo.Definition
metadata:
  name: Update
  description: Changes the matching rows, and gives their number as `rowCount`.
capability: Telo.Invocable
schema:
  type: object
  required: [connection, table]
  properties:
    connection:
      description: The database.
      x-telo-ref: { kind: Sql.Connection, use: dependency }
    table:
      description: A declared table, whose columns then type the call, or a table's name.
      x-telo-ref: { kind: Sql.Table, use: dependency }
      x-ebb-or-text: true
      x-telo-eval: compile
inputType:
  type: object
  required: [data, filters]
  properties:
    data:
      description: The new value of each of these columns.
      type: object
      minProperties: 1
      x-telo-schema-projection-from: /table
    filters:
      description: The value that each of these columns must have. At least one is needed.
      type: object
      minProperties: 1
      x-telo-schema-projection-from: /table
---
kind: Telo.Definition
metadata:
  name: Delete
  description: Deletes the matching rows, and gives their number as `rowCount`.
capability: Telo.Invocable
schema:
  type: object
  required: [connection, table]
  properties:
    connection:
      description: The database.
      x-telo-ref: { kind: Sql.Connection, use: dependency }
    table:
      description: A declared table, whose columns then type the call, or a table's name.
      x-telo-ref: { kind: Sql.Table, use: dependency }
      x-ebb-or-text: true
      x-telo-eval: compile
inputType:
  type: object
  required: [filters]
  properties:
    filters:
      description: The value that each of these columns must have. At least one is needed.
      type: object
      minProperties: 1
      x-telo-schema-projection-from: /table
