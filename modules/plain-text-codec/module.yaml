kind: Telo.Library
metadata:
  name: PlainTextCodec
  version: 0.10.4
  description: UTF-8 text as a wire format.
imports:
  Codec: ebb:codec
exports:
  kinds: [Encoder, Decoder]
---
kind: Telo.Definition
metadata:
  name: Encoder
  description: >-
    Turns strings and `{delta}` records into bytes, and passes bytes on. It skips a record whose `type` is
    `finish`, and throws at one whose `type` is `error`.
capability: Telo.Invocable
extends: Codec.Encoder
schema: { type: object, additionalProperties: false }
---
kind: Telo.Definition
metadata:
  name: Decoder
  description: Joins a stream of bytes or strings into one string.
capability: Telo.Invocable
extends: Codec.Decoder
schema: { type: object, additionalProperties: false }
outputType:
  kind: Telo.JsonSchema
  schema:
    type: object
    required: [text]
    additionalProperties: false
    properties:
      text: { type: string, description: "The whole text, with U+FFFD for what is not UTF-8." }
