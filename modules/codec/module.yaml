kind: Telo.Library
metadata:
  name: Codec
  version: 0.8.2
  description: The contracts that every wire format implements.
exports:
  kinds: [Encoder, Decoder]
---
kind: Telo.Abstract
metadata:
  name: Encoder
  description: Turns a stream of items into a stream of bytes. Whoever sends the bytes names their media type.
capability: Telo.Invocable
inputType:
  kind: Telo.JsonSchema
  schema:
    type: object
    required: [input]
    additionalProperties: false
    properties:
      input: { x-telo-type: Telo.Stream, description: The items. }
outputType:
  kind: Telo.JsonSchema
  schema:
    type: object
    required: [output]
    additionalProperties: false
    properties:
      output: { x-telo-type: Telo.Stream, description: The bytes. }
---
kind: Telo.Abstract
metadata:
  name: Decoder
  description: Reads a stream of bytes. Each format declares its own result.
capability: Telo.Invocable
inputType:
  kind: Telo.JsonSchema
  schema:
    type: object
    required: [input]
    additionalProperties: false
    properties:
      input: { x-telo-type: Telo.Stream, description: The bytes. }
