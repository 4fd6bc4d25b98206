kind: Telo.Library
metadata:
  name: CRUD
  version: 0.12.0
  description: A REST interface to one table.
imports:
  Sql: ebb:sql
exports:
  kinds: [Resource]
---
kind: Telo.Definition
metadata:
  name: Resource
  description: >-
    Mounted on a server, it answers GET and POST at its path, and GET, PUT and DELETE at an id below that. The table
    must exist, with an integer column `id` that the database fills.
capability: Telo.Mount
schema:
  type: object
  required: [connection, model, singular, plural]
  properties:
    connection:
      description: The database.
      x-telo-ref: { kind: Sql.Connection, use: dependency }
    model:
      description: >-
        The type of a request's body, without `id`. The property `dueDate` is the column `due_date`. A PUT may leave
        out any property.
      x-telo-ref: { kind: Telo.Type, use: schema }
    singular:
      description: The word for one row. With `todo`, an OpenAPI operation is named `getTodo`.
      type: string
      x-telo-eval: compile
    plural:
      description: The word for several, which also tags the operations.
      type: string
      x-telo-eval: compile
    table: { description: The table's name. By default `plural`., type: string, x-telo-eval: compile }
    idParam:
      description: The name of the id in the path. By default `singular` with `Id` after it.
      type: string
      x-telo-eval: compile
