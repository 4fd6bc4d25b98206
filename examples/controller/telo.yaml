kind: Telo.Application
metadata: { name: Scratch, version: 1.0.0 }
imports:
  Console: ebb:console
targets:
  - invoke: !ref Console.writeLine
    inputs: { output: "working in ${{ resources.desk.path }}" }
---
kind: Telo.Definition
metadata: { name: Workspace }
capability: Telo.Provider
controllers: [pkg:generic/ebb/workspace]
schema:
  type: object
  required: [path]
  properties:
    path: { type: string }
    folders: { type: array, items: { type: string } }
---
kind: Self.Workspace
metadata: { name: desk }
path: desk
folders: [inbox, outbox]
