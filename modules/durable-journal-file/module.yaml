kind: Telo.Library
metadata:
  name: DurableJournalFile
  version: 0.2.0
  description: A journal of durable runs in a folder, for one machine.
imports:
  DurableLocal: ebb:durable-local
exports:
  kinds: [Journal]
---
kind: Telo.Definition
metadata:
  name: Journal
  description: Keeps the runs in files.
capability: Telo.Provider
extends: DurableLocal.Journal
schema:
  type: object
  required: [directory]
  additionalProperties: false
  properties:
    directory:
      description: The folder, which is created if need be and must hold nothing else.
      type: string
      x-telo-eval: compile
