kind: Telo.Library
metadata:
  name: Assert
  version: 0.18.0
  description: Checks for test manifests. One that fails throws ERR_ASSERTION_FAILED.
exports:
  kinds: [Equals, Matches, Contains, Schema, Events, Manifest, ModuleContext]
  resources: [equals, matches, contains]
---
kind: Telo.Definition
metadata:
  name: Equals
  description: Passes if two values are equal at every depth. Numbers compare by value, maps in any order.
capability: Telo.Runnable
schema: { type: object, additionalProperties: false }
inputType:
  kind: Telo.JsonSchema
  schema:
    type: object
    required: [actual, expected]
    properties:
      actual: { description: What the code under test gave. }
      expected: { description: What it should have given. }
---
kind: Telo.Definition
metadata:
  name: Matches
  description: Passes if a regular expression is found in a string.
capability: Telo.Runnable
schema: { type: object, additionalProperties: false }
inputType:
  kind: Telo.JsonSchema
  schema:
    type: object
    required: [actual, pattern]
    properties:
      actual: { type: string, description: The string to search. }
      pattern: { type: string, description: "In JavaScript's syntax." }
      flags: { type: string, description: "JavaScript's flags, such as `i`, `m` and `s`." }
---
kind: Telo.Definition
metadata:
  name: Contains
  description: Passes if a string holds a substring, or a list an equal item.
capability: Telo.Runnable
schema: { type: object, additionalProperties: false }
inputType:
  kind: Telo.JsonSchema
  schema:
    type: object
    required: [actual, value]
    properties:
      actual: { description: A string or a list. }
      value: { description: What to look for. }
---
kind: Telo.Definition
metadata:
  name: Schema
  description: Passes if the inputs of the call, taken as one value, fit a JSON Schema.
capability: Telo.Runnable
schema:
  type: object
  required: [schema]
  properties:
    schema:
      description: >-
        A JSON Schema. Without `type`, `allOf`, `anyOf`, `oneOf` or `$ref`, it maps each required input to
        its schema.
---
kind: Telo.Definition
metadata:
  name: Events
  description: Passes if the events between its initialisation and its run are the expected ones.
capability: Telo.Runnable
schema:
  type: object
  required: [expect]
  properties:
    filter:
      type: array
      description: The events to consider. By default, all.
      items:
        type: object
        required: [type]
        x-ebb-warn-unknown: true
        properties:
          type: { type: string, description: "A name, in which `*` stands for one part, or `*` alone." }
    expect:
      type: array
      description: Entries without `times` must occur in this order, with any other events between them.
      items:
        type: object
        required: [event]
        x-ebb-warn-unknown: true
        properties:
          event: { type: string, description: "A name such as `charge.Invoked`, or a pattern as in `filter`." }
          payload: { type: object, description: Members that the event's payload must have. }
          times:
            type: integer
            minimum: 0
            description: How many such events there must be in all, wherever they stand.
---
kind: Telo.Definition
metadata:
  name: Manifest
  description: Checks another manifest without running it, and passes if the diagnostics are the expected ones.
capability: Telo.Runnable
schema:
  type: object
  required: [source, expect]
  properties:
    source: { type: string, description: "The manifest's path, from this one's folder." }
    expect:
      type: object
      description: Without `errors` and `loadError`, the manifest must have no error.
      x-ebb-warn-unknown: true
      properties:
        errors:
          type: array
          description: Errors that must be among those reported.
          items: &diagnostic
            type: object
            x-ebb-warn-unknown: true
            properties:
              code: { type: string, description: Its code. }
              message: { type: string, description: A part of its message. }
              fix: { type: string, description: A part of the replacement that it must suggest. }
        warnings:
          type: array
          description: Warnings that must be among those reported.
          items: *diagnostic
        loadError: { type: string, description: A part of the message with which the manifest is refused. }
---
kind: Telo.Definition
metadata:
  name: ModuleContext
  description: Passes if this module and its imports have the expected variables and secrets.
capability: Telo.Runnable
schema:
  type: object
  properties:
    variables: { type: object, description: Some of this module's variables. }
    secrets: { type: object, description: Some of this module's secrets. A failure never shows them. }
    resources:
      type: object
      description: The same for imports, by alias.
      additionalProperties:
        type: object
        additionalProperties: false
        properties:
          variables: { type: object, description: Some of the import's variables. }
          secrets: { type: object, description: Some of the import's secrets. }
---
kind: Self.Equals
metadata:
  name: equals
  description: An Equals that is ready to use.
---
kind: Self.Matches
metadata:
  name: matches
  description: A Matches that is ready to use.
---
kind: Self.Contains
metadata:
  name: contains
  description: A Contains that is ready to use.
