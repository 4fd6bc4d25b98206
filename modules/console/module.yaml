kind: Telo.Library
metadata:
  name: Console
  version: 0.17.4
  description: >-
    Standard input and output. Text may hold styles, as in `{red.bold failed}`, which become colours on a
    terminal and are removed elsewhere.
exports:
  kinds: [WriteLine, ReadLine, WriteStream, StreamWait]
  resources: [writeLine, readLine]
---
kind: Telo.Definition
metadata:
  name: WriteLine
  description: Prints one line, and returns the text that it was given.
capability: Telo.Invocable
schema: { type: object, additionalProperties: false }
inputType:
  kind: Telo.JsonSchema
  schema:
    type: object
    required: [output]
    additionalProperties: false
    properties:
      output: { type: string, description: "The line, which may hold styles." }
---
kind: Telo.Definition
metadata:
  name: ReadLine
  description: Prints a prompt, waits for a line of input, and returns it as `value`.
capability: Telo.Invocable
schema: { type: object, additionalProperties: false }
inputType:
  kind: Telo.JsonSchema
  schema:
    type: object
    required: [prompt]
    additionalProperties: false
    properties:
      prompt: { type: string, description: Printed with nothing after it. It may hold styles. }
---
kind: Telo.Definition
metadata:
  name: WriteStream
  description: Prints each item of a stream as it arrives, with nothing between them.
capability: Telo.Invocable
schema: { type: object, additionalProperties: false }
inputType:
  kind: Telo.JsonSchema
  schema:
    type: object
    required: [input]
    additionalProperties: false
    properties:
      input: { x-telo-type: Telo.Stream, description: "Strings, which may hold styles, or bytes." }
---
kind: Telo.Definition
metadata:
  name: StreamWait
  description: >-
    Puts a spinner in front of a stream: its output animates one character until the first item comes.
    It prints nothing itself.
capability: Telo.Invocable
schema:
  type: object
  additionalProperties: false
  properties:
    prefix:
      type: string
      default: ""
      description: Text before the spinner, without line breaks, backspaces or escape codes.
    frames:
      type: array
      minItems: 1
      items: { type: string, minLength: 1, maxLength: 1 }
      default: ["⠋", "⠙", "⠹", "⠸", "⠼", "⠴", "⠦", "⠧", "⠇", "⠏"]
      description: The characters to show in turn.
    intervalMs:
      type: integer
      minimum: 16
      default: 80
      description: Milliseconds for each frame.
inputType:
  kind: Telo.JsonSchema
  schema:
    type: object
    required: [input]
    additionalProperties: false
    properties:
      input: { x-telo-type: Telo.Stream, description: The stream to wait for. }
outputType:
  kind: Telo.JsonSchema
  schema:
    type: object
    required: [output]
    additionalProperties: false
    properties:
      output: { x-telo-type: Telo.Stream, description: "The animation as text, then the items of `input`." }
---
kind: Self.WriteLine
metadata:
  name: writeLine
  description: A WriteLine that is ready to use.
---
kind: Self.ReadLine
metadata:
  name: readLine
  description: A ReadLine that is ready to use.
