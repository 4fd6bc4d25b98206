# The kinds that the cases use. languages.py replaces each controller's URL, and nothing else.
# Any of them may have `create`, `invoke` and `provide`, which are scripts, and `init` and `run`, which are
# chains: see acts.py. `published` is its snapshot, and `priority` its teardown priority.
# In a host, `init` and `run` themselves play the scripts `beforeInit` and `beforeRun`.
kind: Telo.Library
metadata: { name: Cast, version: 1.0.0 }
---
kind: Telo.Definition
metadata: { name: Part, description: An Invocable. }
capability: Telo.Invocable
controllers: [pkg:generic/ebb/Actor]
schema:
  type: object
  properties:
    peer: { x-telo-ref: { kind: [Telo.Executable, Telo.Service], use: call } }
    later: { x-telo-ref: { kind: Telo.Executable, use: detached } }
    db: { x-telo-ref: { kind: Self.Db, use: dependency } }
    unchecked:
      description: The checker sees no call here, which leaves the enforcing to the kernel.
      x-telo-ref: { kind: Telo.Executable, use: dependency }
    setting: { x-telo-eval: compile }
    formula:
      x-telo-context: { type: object, properties: { inputs: {} } }
---
kind: Telo.Definition
metadata: { name: Job, description: A Runnable. }
capability: Telo.Runnable
controllers: [pkg:generic/ebb/Actor]
schema: { type: object }
---
kind: Telo.Definition
metadata: { name: Daemon, description: A Service. }
capability: Telo.Service
controllers: [pkg:generic/ebb/Actor]
schema: { type: object }
---
kind: Telo.Definition
metadata: { name: Db, description: "A Provider, and what zones are correlated on." }
capability: Telo.Provider
controllers: [pkg:generic/ebb/Actor]
schema:
  type: object
  properties:
    peer: { x-telo-ref: { kind: Telo.Executable, use: call } }
status:
  type: object
  properties: { attempt: { type: integer } }
---
kind: Telo.Definition
metadata: { name: Tx, description: "Provides a zone around `body`, and none around `after`." }
capability: Telo.Invocable
controllers: [pkg:generic/ebb/Actor]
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
metadata: { name: SubTx, description: Extends Tx. }
extends: Self.Tx
---
kind: Telo.Definition
metadata: { name: SubSubTx, description: Extends Tx at one remove. }
extends: Self.SubTx
---
kind: Telo.Definition
metadata: { name: Flow, description: Provides a zone without a key or attributes around a list of steps. }
capability: Telo.Invocable
controllers: [pkg:generic/ebb/Actor]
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
metadata: { name: Statement, description: "Requires a Tx on its database, if it names a Tx." }
capability: Telo.Invocable
controllers: [pkg:generic/ebb/Actor]
schema:
  type: object
  properties:
    db: { x-telo-ref: { kind: Self.Db, use: dependency } }
    tx:
      x-telo-ref: { kind: Self.Tx, use: dependency }
      x-telo-requires-zone: { zone: Self.Tx, key: [/db, /tx/db], reason: it would commit alone }
---
kind: Telo.Definition
metadata: { name: Append, description: Always requires a Flow. }
capability: Telo.Invocable
controllers: [pkg:generic/ebb/Actor]
schema:
  type: object
  x-telo-requires-zone: Self.Flow
---
kind: Telo.Definition
metadata: { name: ReplayedAppend, description: Always requires a guarantee that a Flow does not give. }
capability: Telo.Invocable
controllers: [pkg:generic/ebb/Actor]
schema:
  type: object
  x-telo-requires-zone: { zone: Self.Flow, attributes: [replayed] }
---
kind: Telo.Definition
metadata: { name: Outdated, description: Its controller has a teardown method. }
capability: Telo.Invocable
controllers: [pkg:generic/ebb/Outdated]
schema: { type: object }
