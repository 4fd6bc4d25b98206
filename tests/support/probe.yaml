# Kinds that exercise the lifecycle and the zone annotations. Their controllers are in tests/kernel/probe.cpp.
kind: Telo.Library
metadata: { name: Probe, version: 1.0.0 }
---
kind: Telo.Definition
metadata: { name: Part, description: "Does what the test scripts for its name." }
capability: Telo.Invocable
controllers: [pkg:generic/ebb/scripted]
schema:
  type: object
  properties:
    needs: { x-telo-ref: { kind: [Telo.Invocable, Telo.Provider], use: dependency } }
    peer: { x-telo-ref: { kind: Telo.Executable, use: call } }
---
kind: Telo.Definition
metadata: { name: Job, description: "A scripted Runnable." }
capability: Telo.Runnable
controllers: [pkg:generic/ebb/scripted]
schema: { type: object }
---
kind: Telo.Definition
metadata: { name: Daemon, description: "A scripted Service." }
capability: Telo.Service
controllers: [pkg:generic/ebb/scripted]
schema: { type: object }
---
kind: Telo.Definition
metadata: { name: Db, description: "A scripted Provider, and what zones correlate on." }
capability: Telo.Provider
controllers: [pkg:generic/ebb/scripted]
schema:
  type: object
  properties:
    peer: { x-telo-ref: { kind: Telo.Executable, use: call } }
status:
  type: object
  properties: { attempt: { type: integer } }
---
kind: Telo.Definition
metadata: { name: Fan, description: "Calls each of `calls`." }
capability: Telo.Invocable
controllers: [pkg:generic/ebb/fan]
schema:
  type: object
  properties:
    calls: { type: array, items: { x-telo-ref: { kind: Telo.Executable, use: call } } }
---
kind: Telo.Definition
metadata: { name: Detach, description: "Runs `body` as detached work, and waits for it." }
capability: Telo.Invocable
controllers: [pkg:generic/ebb/detach]
schema:
  type: object
  properties:
    body: { x-telo-ref: { kind: Telo.Executable, use: detached } }
---
kind: Telo.Definition
metadata: { name: Tx, description: "Calls `body` in its zone, and then `after` outside it." }
capability: Telo.Invocable
controllers: [pkg:generic/ebb/tx]
schema:
  type: object
  properties:
    db: { x-telo-ref: { kind: Self.Db, use: dependency } }
    body:
      x-telo-ref: { kind: Telo.Executable, use: call }
      x-telo-provides-zone: { key: /db, atomic: a failure erases the writes, noSuspend: it holds the database }
    after: { x-telo-ref: { kind: Telo.Executable, use: call } }
---
kind: Telo.Definition
metadata: { name: SubTx, description: "A Tx by inheritance." }
extends: Self.Tx
---
kind: Telo.Definition
metadata: { name: MappedTx, description: "A Tx by a mapping of its fields." }
extends: Self.Tx
schema:
  type: object
  properties:
    store: { x-telo-ref: { kind: Self.Db, use: dependency } }
    work: { x-telo-ref: { kind: Telo.Executable, use: call } }
base: { db: !cel self.store, body: !cel self.work }
---
kind: Telo.Definition
metadata: { name: WrappedTx, description: "A Tx inside a template." }
capability: Telo.Invocable
schema:
  type: object
  properties:
    store: { x-telo-ref: { kind: Self.Db, use: dependency } }
    work: { x-telo-ref: { kind: Telo.Executable, use: call } }
resources:
  - { kind: Self.Tx, metadata: { name: inner }, db: !cel self.store, body: !cel self.work }
invoke: { kind: Self.Tx, name: inner }
---
kind: Telo.Definition
metadata: { name: Flow, description: "Runs a native list of steps in its zone." }
capability: Telo.Invocable
controllers: [pkg:generic/ebb/flow]
schema:
  type: object
  properties:
    steps:
      type: array
      items: { $ref: "telo://manifest#/$defs/Step" }
      x-telo-provides-zone: true
      x-telo-context: { type: object, properties: { inputs: {} } }
---
kind: Telo.Definition
metadata: { name: Statement, description: "Needs a Tx on its database if it names one." }
capability: Telo.Invocable
controllers: [pkg:generic/ebb/statement]
schema:
  type: object
  properties:
    db: { x-telo-ref: { kind: Self.Db, use: dependency } }
    tx:
      x-telo-ref: { kind: Self.Tx, use: dependency }
      x-telo-requires-zone: { zone: Self.Tx, key: [/db, /tx/db], reason: it would commit alone }
---
kind: Telo.Definition
metadata: { name: Append, description: "Always needs a Flow." }
capability: Telo.Invocable
controllers: [pkg:generic/ebb/append]
schema:
  type: object
  x-telo-requires-zone: Self.Flow
