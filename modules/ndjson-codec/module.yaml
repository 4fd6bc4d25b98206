kind: Telo.Library
metadata:
  name: NdjsonCodec
  version: 0.9.4
  description: JSON values, one on each line, as a wire format.
imports:
  Codec: ebb:codec
exports:
  kinds: [Encoder]
---
kind: Telo.Definition
metadata:
  name: Encoder
  description: >-
    Writes each item as a line of JSON. If the stream fails, the last line is
    `{"type":"error","error":{"message":…}}`.
capability: Telo.Invocable
extends: Codec.Encoder
schema: { type: object, additionalProperties: false }
