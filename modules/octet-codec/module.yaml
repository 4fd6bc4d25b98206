kind: Telo.Library
metadata:
  name: OctetCodec
  version: 0.10.4
  description: Bytes as they are, as a wire format.
imports:
  Codec: ebb:codec
exports:
  kinds: [Encoder, Decoder]
---
kind: Telo.Definition
metadata:
  name: Encoder
  description: >-
    Passes bytes on, and strings as their UTF-8.
capability: Telo.Invocable
extends: Codec.Encoder
schema: { type: object, additionalProperties: false }
---
kind: Telo.Definition
metadata:
  name: Decoder
  description: Joins a stream of bytes or strings into one value of bytes.
capability: Telo.Invocable
extends: Codec.Decoder
schema: { type: object, additionalProperties: false }
outputType:
  type: object
  required: [bytes]
  additionalProperties: false
  properties:
    bytes: { x-telo-type: Telo.Bytes, description: The whole content. }
