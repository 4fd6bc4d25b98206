kind: Telo.Library
metadata:
  name: JavaScript
  version: 0.12.3
  description: JavaScript in a manifest, run by your own Node.js. It is no sandbox.
exports:
  kinds: [Script]
---
kind: Telo.Definition
metadata:
  name: Script
  description: Calls the `main` of its code with the inputs, and gives what that returns or resolves to.
capability: Telo.Invocable
schema:
  type: object
  required: [code]
  additionalProperties: false
  properties:
    code:
      description: JavaScript that defines `function main(inputs)`, which may be async.
      type: string
      contentMediaType: application/javascript
    readOnly:
      description: >-
        Your word that it changes nothing outside. Otherwise, inside an action, a script that has returned
        counts as a change, and one that timed out or lost a connection leaves the outcome unknown.
      type: boolean
    inputType:
      description: What callers must send. Its defaults are filled in.
      x-telo-ref: { kind: Telo.Type, use: schema }
    outputType:
      description: What the result must be.
      x-telo-ref: { kind: Telo.Type, use: schema }
