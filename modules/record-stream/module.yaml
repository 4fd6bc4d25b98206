kind: Telo.Library
metadata:
  name: RecordStream
  version: 0.15.4
  description: Picks text from, doubles, watches and records streams of any values.
exports:
  kinds: [ExtractText, Tee, OnComplete, Journal, JournalSink, JournalSource]
---
kind: Telo.Definition
metadata:
  name: ExtractText
  description: Turns a stream of maps of several types into a stream of strings, by a rule for each type.
capability: Telo.Invocable
inputType:
  type: object
  required: [input]
  additionalProperties: false
  properties:
    input: { x-telo-type: Telo.Stream, description: The maps. }
outputType:
  type: object
  required: [output]
  additionalProperties: false
  properties:
    output: { x-telo-type: Telo.Stream, description: The strings. }
schema:
  type: object
  required: [records]
  additionalProperties: false
  properties:
    discriminator: { description: The member that holds a map's type., type: string, default: type }
    records:
      description: The rule for each type. Any other type throws `ERR_UNKNOWN_RECORD`.
      type: object
      additionalProperties:
        type: object
        required: [do]
        additionalProperties: false
        properties:
          do:
            description: "`emit` passes `field` on, `throw` fails with it or its `message`, and `drop` skips the map."
            type: string
            enum: [emit, drop, throw]
          field: { description: The member that `emit` and `throw` need., type: string }
---
kind: Telo.Definition
metadata:
  name: Tee
  description: Makes two streams of one. What only one of them has read is kept in memory for the other.
capability: Telo.Invocable
inputType:
  type: object
  required: [input]
  additionalProperties: false
  properties:
    input: { x-telo-type: Telo.Stream, description: The items. }
outputType:
  type: object
  required: [outputA, outputB]
  additionalProperties: false
  properties:
    outputA: { x-telo-type: Telo.Stream, description: All the items. }
    outputB: { x-telo-type: Telo.Stream, description: All the items again. }
schema: { type: object, additionalProperties: false }
---
kind: Telo.Definition
metadata:
  name: OnComplete
  description: Passes a stream on, and calls a handler when its reader reaches the end.
capability: Telo.Invocable
inputType:
  type: object
  required: [input]
  additionalProperties: false
  properties:
    input: { x-telo-type: Telo.Stream, description: The items. }
    context: { description: Any value for the handler. }
outputType:
  type: object
  required: [output]
  additionalProperties: false
  properties:
    output: { x-telo-type: Telo.Stream, description: The same items. }
schema:
  type: object
  required: [handler]
  additionalProperties: false
  properties:
    handler:
      description: >-
        Gets `context` and `records`, the list of all the items. It is not called if the stream fails or is left
        unfinished. Its own failure goes to the reader.
      x-telo-ref: { kind: Telo.Executable, use: trigger.consumer }
---
kind: Telo.Definition
metadata:
  name: Journal
  description: Keeps streams in memory, each under a key, so that a reader can come late or come back.
capability: Telo.Provider
schema: { type: object, additionalProperties: false }
---
kind: Telo.Definition
metadata:
  name: JournalSink
  description: Reads a stream to its end, into a journal. Its failure is also recorded for the readers.
capability: Telo.Invocable
inputType:
  type: object
  required: [key, input]
  additionalProperties: false
  properties:
    key: { type: string, description: "Where to record. It cannot be empty, nor the key of a recording that has ended." }
    input: { x-telo-type: Telo.Stream, description: The items. }
outputType:
  type: object
  required: [key, count]
  additionalProperties: false
  properties:
    key: { type: string, description: As it was given. }
    count: { type: integer, description: How many items this call recorded. }
schema:
  type: object
  required: [journal]
  additionalProperties: false
  properties:
    journal:
      description: Where to write.
      x-telo-ref: { kind: Self.Journal, use: dependency }
---
kind: Telo.Definition
metadata:
  name: JournalSource
  description: Streams what a journal has under a key, and then what arrives, until the recording ends.
capability: Telo.Invocable
inputType:
  type: object
  required: [key]
  additionalProperties: false
  properties:
    key: { type: string, description: "What to read. If nothing is recorded there yet, the reader waits." }
    fromId: { type: integer, minimum: 0, default: 0, description: The last `id` that the reader already has. }
outputType:
  type: object
  required: [output]
  additionalProperties: false
  properties:
    output: { x-telo-type: Telo.Stream, description: "`{id, data}` for each item. Ids count from 1." }
schema:
  type: object
  required: [journal]
  additionalProperties: false
  properties:
    journal:
      description: Where to read.
      x-telo-ref: { kind: Self.Journal, use: dependency }
