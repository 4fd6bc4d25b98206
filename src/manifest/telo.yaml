# The kinds that every manifest can use with no import.
kind: Telo.Library
metadata: {name: Telo, version: 0.81.0}
---
{kind: Telo.Abstract, metadata: {name: Executable}}
---
{kind: Telo.Abstract, metadata: {name: Runnable}, extends: Self.Executable}
---
{kind: Telo.Abstract, metadata: {name: Invocable}, extends: Self.Executable}
---
{kind: Telo.Abstract, metadata: {name: Service}}
---
{kind: Telo.Abstract, metadata: {name: Provider}}
---
{kind: Telo.Abstract, metadata: {name: Mount}}
---
{kind: Telo.Abstract, metadata: {name: Type}}
---
{kind: Telo.Abstract, metadata: {name: Sink}}
---
{kind: Telo.Abstract, metadata: {name: Template}}
---
kind: Telo.Definition
metadata: {name: JsonSchema, description: Names the shape of a value.}
capability: Self.Type
schema:
  type: object
  additionalProperties: false
  required: [schema]
  properties:
    schema: {$ref: "telo://manifest#/$defs/JsonSchema7"}
    extends: {type: [string, array], items: {type: string}}
    rules:
      type: array
      items:
        type: object
        additionalProperties: false
        required: [condition, code]
        properties:
          condition:
            type: [string, boolean]
            x-telo-context: {type: object, properties: {this: {}}}
          code: {type: string}
          message: {type: string}
---
kind: Telo.Abstract
metadata: {name: LogSink}
capability: Self.Sink
schema:
  type: object
  x-telo-eval: compile
  properties:
    level: {$ref: "telo://manifest#/$defs/LogLevel"}
    buffer: {type: integer, minimum: 1}
    on_full: {enum: [block, drop_new, drop_old]}
    flush_interval: {$ref: "telo://manifest#/$defs/LogInterval"}
---
kind: Telo.Definition
metadata: {name: ConsoleSink, description: Writes log records to a standard stream.}
extends: Self.LogSink
schema:
  additionalProperties: false
  properties:
    destination: {enum: [stderr, stdout]}
    encoding: {enum: [auto, pretty, json]}
    color: {enum: [auto, always, never]}
---
kind: Telo.Definition
metadata: {name: FileSink, description: Appends log records to a file.}
extends: Self.LogSink
schema:
  additionalProperties: false
  required: [destination]
  properties:
    destination: {type: string}
    encoding: {enum: [json, pretty]}
