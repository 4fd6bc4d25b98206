kind: Telo.Library
metadata:
  name: SseCodec
  version: 0.10.5
  description: Server-sent events as a wire format.
imports:
  Codec: ebb:codec
exports:
  kinds: [Encoder]
---
kind: Telo.Definition
metadata:
  name: Encoder
  description: >-
    Writes each item as an event. A map's `type` names it and its `id` numbers it; all else is its data, as JSON.
    If the stream fails, the last event is named `error` and has a `message`.
capability: Telo.Invocable
extends: Codec.Encoder
schema: { type: object, additionalProperties: false }
