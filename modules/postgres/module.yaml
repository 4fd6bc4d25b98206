kind: Telo.Library
metadata:
  name: Postgres
  version: 0.2.1
  description: PostgreSQL databases.
imports:
  Sql: ebb:sql
exports:
  kinds: [Connection, Table, Schema]
---
kind: Telo.Definition
metadata:
  name: Connection
  description: A pool of connections to a PostgreSQL database. Start-up fails if it cannot open one.
capability: Telo.Provider
extends: Sql.Connection
schema:
  type: object
  additionalProperties: false
  required: [connectionString]
  properties:
    connectionString:
      description: A `postgres://` URL, with any of libpq's parameters, such as `sslmode`.
      type: string
    pool:
      description: The size of the pool and the life of its connections. A time of 0 means no limit.
      type: object
      additionalProperties: false
      properties:
        min: { description: How many connections stay open., type: integer, minimum: 0, default: 1 }
        max: { description: The most that are open at once., type: integer, minimum: 1, default: 10 }
        idleTimeoutMs:
          description: Closes a connection above `min` that has been idle this long.
          type: integer
          minimum: 0
          default: 10000
        connectionTimeoutMs:
          description: How long a statement waits for a connection.
          type: integer
          minimum: 0
        maxLifetimeMs: { description: Replaces a connection at this age., type: integer, minimum: 0 }
        healthCheckMs:
          description: How often idle connections are tested and the pool filled to `min`. 0 is never.
          type: integer
          minimum: 0
          default: 60000
---
kind: Telo.Definition
metadata:
  name: Table
  description: A PostgreSQL table as it should be. The Schema that lists it makes it so.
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
            description: Its type, without parameters.
            type: string
            enum:
              [text, varchar, char, citext, uuid, json, jsonb, boolean, smallint, integer, bigint,
               numeric, real, doublePrecision, date, time, timestamp, timestamptz, interval, bytea,
               inet, cidr, macaddr, tsvector]
            x-telo-schema-map:
              text: { type: string }
              varchar: { type: string }
              char: { type: string }
              citext: { type: string }
              uuid: { type: string }
              json: {}
              jsonb: {}
              boolean: { type: boolean }
              smallint: { type: integer }
              integer: { type: integer }
              bigint: { type: integer }
              numeric: { type: [number, string] }
              real: { type: number }
              doublePrecision: { type: number }
              date: { type: string }
              time: { type: string }
              # Text, or one of CEL's timestamps and durations, which have no JSON type.
              timestamp: &time { not: { type: [number, boolean, array, object, "null"] } }
              timestamptz: *time
              interval: *time
              bytea: { x-telo-type: Telo.Bytes }
              inet: { type: string }
              cidr: { type: string }
              macaddr: { type: string }
              tsvector: { type: string }
          length: { description: For `varchar` and `char`., type: integer, minimum: 1 }
          precision: { description: All the digits of a `numeric`., type: integer, minimum: 1 }
          scale: { description: Those after the point., type: integer, minimum: 0 }
          array: { description: Makes it an array of that type., type: boolean }
          nullable:
            description: Allows NULL. True by default, except for a primary key or an identity.
            type: boolean
          primaryKey: { description: Makes it the primary key. One column at most., type: boolean }
          unique: { description: Allows no value twice., type: boolean }
          identity:
            description: Numbers the rows. `by default` also accepts a number that is given.
            type: string
            enum: [always, by default]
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
          method:
            description: The kind of index.
            type: string
            enum: [btree, gin, gist, hash, brin, spgist]
          where: { description: An SQL condition for the rows to index., type: string }
    foreignKeys:
      description: Its foreign keys by name.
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
    Runs `beforeMigrations`, brings a PostgreSQL database to `tables`, runs `migrations`, and drops what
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
    schema:
      description: The namespace of its tables and its history, created if missing.
      type: string
      default: public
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
