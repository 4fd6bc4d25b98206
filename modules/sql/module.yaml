kind: Telo.Library
metadata:
  name: SQL
  version: 0.22.1
  description: Statements, transactions and schemas, for any database that has a Connection.
exports:
  kinds: [Connection, Query, Command, Transaction, Selection, Table, Schema, Migrations, Migration]
---
kind: Telo.Abstract
metadata:
  name: Connection
  description: An open database. The modules sqlite and postgres each have one.
capability: Telo.Provider
---
kind: Telo.Definition
metadata:
  name: Query
  description: >-
    Runs the `sql` and `bindings` of its inputs. Gives `rows` and, as `rowCount`, how many there are.
capability: Telo.Invocable
schema:
  type: object
  properties:
    connection:
      description: The database. Without it, the connection of `transaction`.
      x-telo-ref: { kind: Self.Connection, use: dependency }
    transaction:
      description: Demands that a transaction is open on the connection. One that is open is joined anyway.
      x-telo-ref: { kind: Self.Transaction, use: dependency }
      x-telo-requires-zone:
        zone: Self.Transaction
        key: [/connection, /transaction/connection]
        reason: the query would execute outside any transaction
    inputs:
      description: The statement to run when a call brings no `sql` of its own.
      type: object
      required: [sql]
      x-ebb-warn-unknown: true
      x-telo-context: { type: object, properties: { inputs: {} } }
      properties:
        sql:
          description: The text. Under the `!sql` tag, the value of each expression in it is bound.
          type: string
        bindings:
          description: Values for placeholders written by hand, `?` on SQLite and `$1` on PostgreSQL.
          type: array
---
kind: Telo.Definition
metadata:
  name: Command
  description: >-
    Runs the `sql` and `bindings` of its inputs. Gives any `rows` and, as `rowCount`, how many it changed.
capability: Telo.Invocable
schema:
  type: object
  properties:
    connection:
      description: The database. Without it, the connection of `transaction`.
      x-telo-ref: { kind: Self.Connection, use: dependency }
    transaction:
      description: Demands that a transaction is open on the connection. One that is open is joined anyway.
      x-telo-ref: { kind: Self.Transaction, use: dependency }
      x-telo-requires-zone:
        zone: Self.Transaction
        key: [/connection, /transaction/connection]
        reason: the statement would execute outside any transaction
    inputs:
      description: The statement to run when a call brings no `sql` of its own.
      type: object
      required: [sql]
      x-ebb-warn-unknown: true
      x-telo-context: { type: object, properties: { inputs: {} } }
      properties:
        sql:
          description: The text. Under the `!sql` tag, the value of each expression in it is bound.
          type: string
        bindings:
          description: Values for placeholders written by hand, `?` on SQLite and `$1` on PostgreSQL.
          type: array
---
kind: Telo.Definition
metadata:
  name: Transaction
  description: >-
    Runs its body in a transaction, which commits if the body succeeds. Inside another on the same
    connection, it is part of that one.
capability: Telo.Invocable
schema:
  type: object
  required: [connection, steps]
  properties:
    connection:
      description: The database.
      x-telo-ref: { kind: Self.Connection, use: dependency }
    steps:
      description: The body. Its result is the transaction's.
      x-telo-ref: { kind: Telo.Executable, use: call, inputs: /inputs }
      x-telo-provides-zone:
        key: /connection
        atomic: a rollback discards the body's writes, and any record of them kept elsewhere would be false
        noSuspend: the transaction holds this connection open, and no later process could take it over
    inputs:
      description: The body's inputs, computed from the call's `inputs`.
      type: object
      x-telo-context: { type: object, properties: { inputs: {} } }
---
kind: Telo.Definition
metadata:
  name: Selection
  description: A SELECT written as data. Names are quoted and values bound. Gives `rows` and `rowCount`.
capability: Telo.Invocable
schema:
  type: object
  required: [from]
  properties:
    connection:
      description: The database. Without it, the connection of `transaction`.
      x-telo-ref: { kind: Self.Connection, use: dependency }
    transaction:
      description: Demands that a transaction is open on the connection. One that is open is joined anyway.
      x-telo-ref: { kind: Self.Transaction, use: dependency }
      x-telo-requires-zone:
        zone: Self.Transaction
        key: [/connection, /transaction/connection]
        reason: the selection would execute outside any transaction
    from: { description: The table., type: string, x-telo-eval: compile }
    columns:
      description: "Each is a name, `{column, as}` or `{expr, as}`, where `expr` is SQL. By default, all."
      type: array
      x-telo-eval: compile
      items:
        type: [string, object]
        additionalProperties: false
        properties: { column: { type: string }, expr: { type: string }, as: { type: string } }
    distinct: { description: Drops repeated rows., type: boolean, x-telo-eval: compile }
    distinctOn:
      description: Keeps the first row for each value of these columns. PostgreSQL only.
      type: array
      items: { type: string }
      x-telo-eval: compile
    where:
      description: >-
        Clauses that must all hold. Each is `{column, op, value}`, `{column, op, ref}`, `{sql, bindings}`,
        `{and}`, `{or}` or `{not}`, and is left out if its `when` is false.
      type: array
      items: { $ref: "#/$defs/clause" }
      x-telo-context: { type: object, properties: { inputs: {} } }
    groupBy:
      description: The columns to group by.
      type: array
      items: { type: string }
      x-telo-eval: compile
    having:
      description: Clauses on the groups, written as in `where`.
      type: array
      items: { $ref: "#/$defs/clause" }
      x-telo-context: { type: object, properties: { inputs: {} } }
    orderBy:
      description: The order of the rows.
      type: array
      x-telo-eval: compile
      items:
        type: object
        x-ebb-warn-unknown: true
        required: [column]
        properties:
          column: { description: The column to sort by., type: string }
          direction: { description: Ascending by default., type: string, enum: [asc, desc] }
    limit:
      description: The most rows to give.
      x-telo-context: { type: object, properties: { inputs: {} } }
    offset:
      description: How many rows to skip.
      x-telo-context: { type: object, properties: { inputs: {} } }
    inputType:
      description: The type of the call's inputs.
      x-telo-ref: { kind: Telo.Type, use: schema }
    outputType:
      description: The type of the result.
      x-telo-ref: { kind: Telo.Type, use: schema }
  $defs:
    clause:
      type: object
      x-ebb-warn-unknown: true
      properties:
        when: { description: False leaves the clause out. }
        column: { description: The column to test., type: string }
        op:
          description: The comparison.
          type: string
          enum: [eq, ne, lt, lte, gt, gte, like, ilike, in, is_null, is_not_null]
        value: { description: What to compare with. A list for `in`. }
        ref: { description: Another column to compare with., type: string }
        sql: { description: A condition in SQL. Its placeholders count from `$1`., type: string }
        bindings: { description: The values of those placeholders., type: array }
        and: { description: All must hold., type: array, items: { $ref: "#/$defs/clause" } }
        or: { description: One must hold., type: array, items: { $ref: "#/$defs/clause" } }
        not: { $ref: "#/$defs/clause" }
---
kind: Telo.Abstract
metadata:
  name: Table
  description: A table as it should be. Each database has its own kind, with its own column types.
capability: Telo.Provider
schema:
  type: object
  properties:
    table: { description: Its name in the database., type: string }
    columns: { description: Its columns by name., type: object }
    indexes: { description: Its indexes by name., type: object }
    foreignKeys: { description: Its foreign keys by name., type: object }
  x-telo-resource-rules:
    - code: SQL_INDEX_UNKNOWN_COLUMN
      in: /indexes
      condition: !cel "this.columns.all(name, name in self.columns)"
      message: names a column this table does not declare. Declare the column, or correct the name.
    - code: SQL_FOREIGN_KEY_UNKNOWN_COLUMN
      in: /foreignKeys
      condition: !cel "this.columns.all(name, name in self.columns)"
      message: names a column this table does not declare. Declare the column, or correct the name.
    - code: SQL_FOREIGN_KEY_ARITY_MISMATCH
      in: /foreignKeys
      condition: !cel "size(this.references.columns) == size(this.columns)"
      message: has a different number of columns than it references. List one for each.
    - code: SQL_RENAME_FROM_SELF
      in: /columns
      condition: !cel "!has(this.renamedFrom) || this.renamedFrom != key"
      message: is renamedFrom itself. Give the column's old name there, or remove it.
    - code: SQL_RENAME_SOURCE_STILL_DECLARED
      in: /columns
      condition: !cel "!has(this.renamedFrom) || !(this.renamedFrom in self.columns)"
      message: is renamed from a column that this table also declares. Remove the old column.
    - code: SQL_COMPOSITE_PRIMARY_KEY
      condition: !cel "size(self.columns.filter(name, self.columns[name].?primaryKey.orValue(false))) < 2"
      message: has more than one column with primaryKey. Keep one, or add a composite key in a migration.
---
kind: Telo.Abstract
metadata:
  name: Schema
  description: >-
    Brings a database to its declared tables and runs its migrations. What leaves the declaration is kept
    under a tombstone until `reclaim` allows dropping it.
capability: Telo.Runnable
schema:
  type: object
  dependencies:
    reclaim: [version]
  properties:
    version:
      description: The release that is starting, usually `module.version`. `reclaim` counts these.
      type: string
      x-telo-eval: compile
    ledger:
      description: >-
        Keeps the history in `telo_schema_NAME_*` instead of `telo_schema_*`. Schemas that share a namespace
        each need their own. Under a new name every migration runs again.
      type: string
      pattern: "^[a-z][a-z0-9_]*$"
    reclaim:
      description: Drops a removed object once both conditions hold. Without it nothing is ever dropped.
      type: object
      additionalProperties: false
      required: [afterVersions, afterDuration]
      properties:
        afterVersions:
          description: How many new versions must have started since. Starting an older one resets the count.
          type: integer
          minimum: 1
        afterDuration:
          description: How long must have passed since, as in `30d`.
          type: string
          pattern: '^\s*\d+(\.\d+)?\s*(ms|s|m|h|d)\s*$'
  x-telo-resource-rules:
    - code: SQL_RECLAIM_DURATION_DISABLED
      severity: warning
      condition: !cel "self.?reclaim.?afterDuration.orValue('') != '0ms'"
      message: has a reclaim.afterDuration of 0ms, so a few quick releases are enough to drop data for good.
status:
  type: object
  properties:
    version: { description: The version that this start recorded., type: string }
    digest: { description: A hash of the declared tables., type: string }
    sequence: { description: The place of this version in the history., type: integer }
    migrationsApplied:
      { description: The migrations that this start ran, type: array, items: { type: string } }
    orphanedMigrations:
      { description: Those that once ran and are no longer declared, type: array, items: { type: string } }
    tombstoned:
      { description: The objects that this start found removed, type: array, items: { type: string } }
    revived:
      { description: Removed objects that are declared again, type: array, items: { type: string } }
    inertRenames:
      { description: Renames whose old column is gone, type: array, items: { type: string } }
    reclaimed:
      { description: The objects that this start dropped, type: array, items: { type: string } }
    pendingReclamation:
      description: The removed objects that are still kept.
      type: array
      items:
        type: object
        properties:
          object: { description: Its kind and name., type: string }
          missingSinceVersion: { description: The first version without it., type: string }
          versionsRemaining: { description: Null without `reclaim`., type: [integer, "null"] }
          msRemaining: { description: Null without `reclaim`., type: [integer, "null"] }
          eligible: { description: Both conditions hold., type: boolean }
          unreclaimable: { description: Why it cannot be dropped., type: [string, "null"] }
---
kind: Telo.Definition
metadata:
  name: Migrations
  description: >-
    Runs each migration once, and records it in the table `migrations`. For manifests written for sql 0.21;
    a database's Schema kind replaces it.
capability: Telo.Runnable
schema:
  type: object
  additionalProperties: false
  required: [connection]
  properties:
    connection:
      description: The database.
      x-telo-ref: { kind: Self.Connection, use: dependency }
    migrations:
      description: Run in the order of their keys. A changed key is a new migration.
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
---
kind: Telo.Definition
metadata:
  name: Migration
  description: One more migration for the Migrations of the same module.
capability: Telo.Provider
schema:
  type: object
  additionalProperties: false
  required: [sql]
  properties:
    version: { description: Its key. By default the name of this resource., type: string }
    sql: { description: Its statements., type: string }
