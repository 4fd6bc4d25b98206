kind: Telo.Library
metadata:
  name: Test
  version: 0.10.3
  description: Runs test manifests from a manifest, as `ebb test` does from the command line.
exports:
  kinds: [Suite]
---
kind: Telo.Definition
metadata:
  name: Suite
  description: Runs each manifest that it finds as an application of its own, and fails unless all end well.
capability: Telo.Runnable
schema:
  type: object
  properties:
    include:
      type: array
      items: { type: string }
      description: Patterns as in a .gitignore, from this manifest's folder. By default `**/tests/*.yaml`.
    exclude:
      type: array
      items: { type: string }
      description: Patterns to leave out. By default `**/__fixtures__/**`.
    filter: { type: string, description: Run only the tests whose path holds this. }
    concurrency: { type: integer, minimum: 1, description: How many run at once. By default 3. }
