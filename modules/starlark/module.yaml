kind: Telo.Library
metadata:
  name: Starlark
  version: 0.12.1
  description: Starlark, a small dialect of Python that can compute and do nothing else.
exports:
  kinds: [Script]
---
kind: Telo.Definition
metadata:
  name: Script
  description: Calls the `run` of its code with the inputs, and gives what that returns.
capability: Telo.Invocable
schema:
  type: object
  required: [code]
  properties:
    code:
      description: Starlark that defines `run(inputs)`.
      type: string
    inputType:
      description: What callers must send. Its defaults are filled in.
      x-telo-ref: { kind: Telo.Type, use: schema }
    outputType:
      description: What the result must be.
      x-telo-ref: { kind: Telo.Type, use: schema }
