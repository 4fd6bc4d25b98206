kind: Telo.Library
metadata:
  name: Stream
  version: 0.10.3
  description: Makes streams from lists and lists from streams, and cuts bytes into pieces.
exports:
  kinds: [Of, Collect, Chunk]
---
kind: Telo.Definition
metadata:
  name: Of
  description: Gives the items of a list as a stream.
capability: Telo.Invocable
schema:
  type: object
  additionalProperties: false
  properties:
    items: { type: array, description: The items for a call that brings none. }
inputType:
  kind: Telo.JsonSchema
  schema:
    type: object
    additionalProperties: false
    properties:
      items: { type: array, description: The items for this call. }
outputType:
  kind: Telo.JsonSchema
  schema:
    type: object
    required: [output]
    additionalProperties: false
    properties:
      output: { x-telo-type: Telo.Stream, description: The items in order. }
---
kind: Telo.Definition
metadata:
  name: Collect
  description: Reads a stream to its end, into memory.
capability: Telo.Invocable
schema: { type: object, additionalProperties: false }
inputType:
  kind: Telo.JsonSchema
  schema:
    type: object
    required: [input]
    additionalProperties: false
    properties:
      input: { x-telo-type: Telo.Stream, description: A stream that ends. }
outputType:
  kind: Telo.JsonSchema
  schema:
    type: object
    required: [items]
    additionalProperties: false
    properties:
      items: { type: array, description: Its items in order. }
---
kind: Telo.Definition
metadata:
  name: Chunk
  description: >-
    Cuts a stream of bytes into pieces of one size, however the bytes arrived. The last may be shorter, and
    an empty stream gives none.
capability: Telo.Invocable
schema:
  type: object
  additionalProperties: false
  properties:
    size: { type: integer, minimum: 1, description: "Bytes in a piece, for a call that does not say." }
inputType:
  kind: Telo.JsonSchema
  schema:
    type: object
    required: [input]
    additionalProperties: false
    properties:
      input:
        x-telo-type: { name: Telo.Stream, of: Telo.Bytes }
        description: Bytes. A string counts as its UTF-8.
      size: { type: integer, minimum: 1, description: Bytes in a piece. }
outputType:
  kind: Telo.JsonSchema
  schema:
    type: object
    required: [output]
    additionalProperties: false
    properties:
      output:
        description: The pieces in order.
        x-telo-type:
          name: Telo.Stream
          of:
            type: object
            required: [bytes, offset, length, index, last]
            additionalProperties: false
            properties:
              bytes: { x-telo-type: Telo.Bytes, description: Its content. }
              offset: { type: integer, description: How many bytes came before it. }
              length: { type: integer, description: How many it has. }
              index: { type: integer, description: How many pieces came before it. }
              last: { type: boolean, description: Whether none follows. }
