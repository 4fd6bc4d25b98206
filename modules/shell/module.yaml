kind: Telo.Library
metadata:
  name: Shell
  version: 0.11.4
  description: Other programs, and lines for a shell.
exports:
  kinds: [Host, LocalHost, Command, CommandStream]
---
kind: Telo.Abstract
metadata:
  name: Host
  description: A place where commands run.
capability: Telo.Provider
---
kind: Telo.Definition
metadata:
  name: LocalHost
  description: The machine that Ebb runs on. A command can do all that Ebb's user can.
capability: Telo.Provider
extends: Self.Host
schema:
  type: object
  additionalProperties: false
  properties:
    cwd: { type: string, description: "Where commands start; by default, where Ebb was started." }
    shell: { type: string, default: /bin/sh, description: The name or path of what runs a `command`. }
    env:
      type: object
      additionalProperties: { type: [string, "null"] }
      description: Variables to set over the application's. Null removes one.
---
kind: Telo.Definition
metadata:
  name: Command
  description: Runs a command to its end. An exit code is a result, except that inside a change one outside `success` throws.
capability: Telo.Invocable
schema:
  type: object
  required: [host]
  additionalProperties: false
  properties:
    host:
      description: Where it runs.
      x-telo-ref: { kind: Self.Host, use: dependency }
inputType:
  kind: Telo.JsonSchema
  schema:
    type: object
    additionalProperties: false
    oneOf: [{ required: [command] }, { required: [args] }]
    properties:
      command: { type: string, minLength: 1, description: A line for the host's shell. Put no untrusted text in it. }
      args:
        type: array
        minItems: 1
        items: { type: string }
        description: In place of `command`, a program and its arguments. No shell reads them.
      env:
        type: object
        additionalProperties: { type: [string, "null"] }
        description: Variables to set over the host's. Null removes one.
      stdin: { type: string, description: All of its standard input. }
      timeoutMs: { type: integer, minimum: 1, description: It is killed after this many milliseconds. }
      success:
        type: array
        items: { type: integer }
        default: [0]
        description: Inside an action's `execute` or `recover`, the exit codes that do not throw ERR_COMMAND_FAILED.
outputType:
  kind: Telo.JsonSchema
  schema:
    type: object
    required: [stdout, stderr, exitCode]
    additionalProperties: false
    properties:
      stdout: { type: string, description: Its standard output. }
      stderr: { type: string, description: Its standard error. }
      exitCode: { type: integer, description: What it exited with. }
---
kind: Telo.Definition
metadata:
  name: CommandStream
  description: Starts a command, and gives what it prints as a stream. Dropping the stream kills it.
capability: Telo.Invocable
schema:
  type: object
  required: [host]
  additionalProperties: false
  properties:
    host:
      description: Where it runs.
      x-telo-ref: { kind: Self.Host, use: dependency }
inputType:
  kind: Telo.JsonSchema
  schema:
    type: object
    additionalProperties: false
    oneOf: [{ required: [command] }, { required: [args] }]
    properties:
      command: { type: string, minLength: 1, description: A line for the host's shell. Put no untrusted text in it. }
      args:
        type: array
        minItems: 1
        items: { type: string }
        description: In place of `command`, a program and its arguments. No shell reads them.
      env:
        type: object
        additionalProperties: { type: [string, "null"] }
        description: Variables to set over the host's. Null removes one.
      stdin: { type: string, description: All of its standard input. }
      timeoutMs: { type: integer, minimum: 1, description: It is killed after this many milliseconds. }
outputType:
  kind: Telo.JsonSchema
  schema:
    type: object
    required: [output]
    additionalProperties: false
    properties:
      output:
        x-telo-type: Telo.Stream
        description: >-
          Records `{type, chunk}` of the types `stdout` and `stderr`. The last is `{type: exit, exitCode, signal}`
          or `{type: error, error}`.
