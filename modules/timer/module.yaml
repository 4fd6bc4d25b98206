kind: Telo.Library
metadata:
  name: Timer
  version: 0.8.3
  description: Waiting, as a step.
exports:
  kinds: [Delay]
---
kind: Telo.Definition
metadata:
  name: Delay
  description: Returns after a time. If the call is cancelled first, it throws ERR_INVOKE_CANCELLED at once.
capability: Telo.Invocable
schema: { type: object, additionalProperties: false }
inputType:
  kind: Telo.JsonSchema
  schema:
    type: object
    required: [duration]
    additionalProperties: false
    properties:
      duration:
        type: string
        pattern: '^\s*\d+(\.\d+)?\s*(ms|s|m|h)\s*$'
        description: A number and `ms`, `s`, `m` or `h`.
      value: { description: Anything to hand on. }
outputType:
  kind: Telo.JsonSchema
  schema:
    type: object
    required: [value]
    additionalProperties: false
    properties:
      value: { description: "The input `value`, or null." }
