kind: Telo.Library
metadata:
  name: Filesystem
  version: 0.9.4
  description: The files and directories of the machine that Ebb runs on.
exports:
  kinds:
    [File, FileWrite, FileEdit, DirectoryListing, DirectoryCreation, FileRemoval, TreeSnapshot, TreeSync, Capture, Comparison, Restore]
---
kind: Telo.Definition
metadata:
  name: File
  description: Reads a whole file.
capability: Telo.Invocable
schema:
  type: object
  additionalProperties: false
  properties:
    cwd:
      type: string
      x-telo-eval: compile
      description: Where relative paths start; by default, where Ebb was started. It confines nothing.
inputType:
  kind: Telo.JsonSchema
  schema:
    type: object
    required: [path]
    additionalProperties: false
    properties:
      path: { type: string, minLength: 1, description: The file. }
      encoding: { type: string, enum: [utf8, base64], default: utf8, description: Use `base64` for what is not text. }
outputType:
  kind: Telo.JsonSchema
  schema:
    type: object
    required: [content, size]
    additionalProperties: false
    properties:
      content: { type: string, description: What the file holds. }
      size: { type: integer, description: Its length in bytes. }
---
kind: Telo.Definition
metadata:
  name: FileWrite
  description: Creates a file, or replaces all that it holds.
capability: Telo.Invocable
schema:
  type: object
  additionalProperties: false
  properties:
    cwd:
      type: string
      x-telo-eval: compile
      description: Where relative paths start; by default, where Ebb was started. It confines nothing.
inputType:
  kind: Telo.JsonSchema
  schema:
    type: object
    required: [path, content]
    additionalProperties: false
    properties:
      path: { type: string, minLength: 1, description: The file. }
      content:
        description: Text, or bytes that another resource gave.
        anyOf: [{ type: string }, { x-telo-type: Telo.Bytes }]
      encoding: { type: string, enum: [utf8, base64], default: utf8, description: How to read a `content` that is text. }
      createParents: { type: boolean, default: false, description: Make the directories that lead to it. }
outputType:
  kind: Telo.JsonSchema
  schema:
    type: object
    required: [bytesWritten]
    additionalProperties: false
    properties:
      bytesWritten: { type: integer, description: The file's new length. }
---
kind: Telo.Definition
metadata:
  name: FileEdit
  description: Replaces a piece of text in a file, and leaves every other byte as it is.
capability: Telo.Invocable
schema:
  type: object
  additionalProperties: false
  properties:
    cwd:
      type: string
      x-telo-eval: compile
      description: Where relative paths start; by default, where Ebb was started. It confines nothing.
inputType:
  kind: Telo.JsonSchema
  schema:
    type: object
    required: [path, oldString, newString]
    additionalProperties: false
    properties:
      path: { type: string, minLength: 1, description: The file. }
      oldString: { type: string, minLength: 1, description: What to look for. It must occur exactly once. }
      newString: { type: string, description: What takes its place. }
      replaceAll: { type: boolean, default: false, description: Let it occur more than once. }
outputType:
  kind: Telo.JsonSchema
  schema:
    type: object
    required: [replacements]
    additionalProperties: false
    properties:
      replacements: { type: integer, description: How often it occurred. }
---
kind: Telo.Definition
metadata:
  name: DirectoryListing
  description: Tells what a directory holds.
capability: Telo.Invocable
schema:
  type: object
  additionalProperties: false
  properties:
    cwd:
      type: string
      x-telo-eval: compile
      description: Where relative paths start; by default, where Ebb was started. It confines nothing.
inputType:
  kind: Telo.JsonSchema
  schema:
    type: object
    additionalProperties: false
    properties:
      path: { type: string, minLength: 1, description: The directory. The default is `cwd`. }
      recursive: { type: boolean, default: false, description: Go into the directories inside it. }
outputType:
  kind: Telo.JsonSchema
  schema:
    type: object
    required: [entries]
    additionalProperties: false
    properties:
      entries:
        type: array
        description: In the order of their paths.
        items:
          type: object
          required: [name, path, type, size]
          additionalProperties: false
          properties:
            name: { type: string, description: The last part of its path. }
            path: { type: string, description: The way to it from `cwd`. }
            type: { type: string, enum: [file, directory, other], description: A symbolic link is `other`. }
            size: { type: integer, description: Its length in bytes. }
---
kind: Telo.Definition
metadata:
  name: DirectoryCreation
  description: Makes a directory.
capability: Telo.Invocable
schema:
  type: object
  additionalProperties: false
  properties:
    cwd:
      type: string
      x-telo-eval: compile
      description: Where relative paths start; by default, where Ebb was started. It confines nothing.
inputType:
  kind: Telo.JsonSchema
  schema:
    type: object
    required: [path]
    additionalProperties: false
    properties:
      path: { type: string, minLength: 1, description: The directory. }
      createParents: { type: boolean, default: false, description: "Make those that lead to it, and accept that it exists." }
outputType:
  kind: Telo.JsonSchema
  schema:
    type: object
    required: [created]
    additionalProperties: false
    properties:
      created: { type: boolean, description: False if it was there before. }
---
kind: Telo.Definition
metadata:
  name: FileRemoval
  description: Removes a file or a directory, which must exist.
capability: Telo.Invocable
schema:
  type: object
  additionalProperties: false
  properties:
    cwd:
      type: string
      x-telo-eval: compile
      description: Where relative paths start; by default, where Ebb was started. It confines nothing.
inputType:
  kind: Telo.JsonSchema
  schema:
    type: object
    required: [path]
    additionalProperties: false
    properties:
      path: { type: string, minLength: 1, description: What to remove. A symbolic link is not followed. }
      recursive: { type: boolean, default: false, description: "Needed for a directory, which goes with all that it holds." }
outputType:
  kind: Telo.JsonSchema
  schema:
    type: object
    required: [removed]
    additionalProperties: false
    properties:
      removed: { type: boolean, description: Always true. }
---
kind: Telo.Definition
metadata:
  name: TreeSnapshot
  description: Hashes each regular file under a directory.
capability: Telo.Invocable
schema:
  type: object
  additionalProperties: false
  properties:
    cwd:
      type: string
      x-telo-eval: compile
      description: Where relative paths start; by default, where Ebb was started. It confines nothing.
inputType:
  kind: Telo.JsonSchema
  schema:
    type: object
    additionalProperties: false
    properties:
      path: { type: string, minLength: 1, description: The directory. The default is `cwd`. }
      exclude:
        type: array
        items: { type: string }
        description: Names of files and directories to pass over, wherever they are.
outputType:
  kind: Telo.JsonSchema
  schema:
    type: object
    required: [files]
    additionalProperties: false
    properties:
      files:
        type: array
        description: In the order of their paths.
        items:
          type: object
          required: [path, hash]
          additionalProperties: false
          properties:
            path: { type: string, description: The way to it from `cwd`. }
            hash: { type: string, description: "The SHA-256 of its content, in hex." }
---
kind: Telo.Definition
metadata:
  name: TreeSync
  description: Writes some files and then removes some paths. It touches nothing else.
capability: Telo.Invocable
schema:
  type: object
  additionalProperties: false
  properties:
    cwd:
      type: string
      x-telo-eval: compile
      description: Where relative paths start; by default, where Ebb was started. It confines nothing.
inputType:
  kind: Telo.JsonSchema
  schema:
    type: object
    additionalProperties: false
    properties:
      write:
        type: array
        description: The files to write. The directories that lead to them are made.
        items:
          type: object
          required: [path, content]
          additionalProperties: false
          properties:
            path: { type: string, minLength: 1, description: The file. }
            content:
              description: Text, or bytes that another resource gave.
              anyOf: [{ type: string }, { x-telo-type: Telo.Bytes }]
            encoding:
              type: string
              enum: [utf8, base64]
              default: utf8
              description: How to read a `content` that is text.
      delete:
        type: array
        items: { type: string, minLength: 1 }
        description: Files and whole directories to remove. They need not exist.
outputType:
  kind: Telo.JsonSchema
  schema:
    type: object
    required: [written, deleted]
    additionalProperties: false
    properties:
      written: { type: integer, description: The length of `write`. }
      deleted: { type: integer, description: The length of `delete`. }
---
kind: Telo.Definition
metadata:
  name: Capture
  description: Records what is at a path, before another program writes it, makes it or moves something there.
capability: Telo.Invocable
schema:
  type: object
  additionalProperties: false
  properties:
    cwd:
      type: string
      x-telo-eval: compile
      description: Where the relative paths of `within` start; by default, where Ebb was started.
inputType:
  kind: Telo.JsonSchema
  schema:
    type: object
    required: [path, within]
    additionalProperties: false
    properties:
      path: { type: string, description: "It may begin with `~`. If it is relative, it starts at the first of `within` that keeps it inside." }
      source: { type: [string, "null"], description: "What will be moved to `path`, if this is a move. It must exist." }
      within:
        type: array
        items: { type: string, minLength: 1 }
        description: The directories that both paths must lead into, by their real paths.
outputType:
  kind: Telo.JsonSchema
  schema:
    type: object
    required: [path, type, mode, hash, missing, time]
    additionalProperties: false
    properties:
      path: { type: string, description: "Absolute, with its links resolved." }
      type: { type: string, enum: [absent, file, directory], description: What is there. }
      mode: { type: integer, description: Its 12 permission bits. }
      hash: { type: string, description: "The SHA-256 of a file's content, in hex. Otherwise empty." }
      content: { x-telo-type: Telo.Bytes, description: What a file holds. }
      owner: { type: integer, description: The number of its user. }
      group: { type: integer, description: The number of its group. }
      missing:
        type: array
        items: { type: string }
        description: The directories that lead to it and are absent, outermost first, and then itself if it is absent.
      time: { type: integer, description: "When it was captured, in seconds since 1970." }
      source:
        type: object
        description: Only for a move. Its content is not kept.
        required: [path, fingerprint]
        additionalProperties: false
        properties:
          path: { type: string, description: "Absolute, with its links resolved." }
          fingerprint: { type: string, description: A hash of it and all inside it. }
---
kind: Telo.Definition
metadata:
  name: Comparison
  description: Tells what has become of a captured path.
capability: Telo.Invocable
schema: { type: object, additionalProperties: false }
inputType:
  kind: Telo.JsonSchema
  schema:
    type: object
    required: [captured]
    additionalProperties: false
    properties:
      captured: { type: object, description: What `Capture` gave. }
      drafts:
        type: string
        description: A regular expression for what the other program adds to a file's name while it writes a new version.
outputType:
  kind: Telo.JsonSchema
  schema:
    type: object
    required: [changed, moved, type, mode, hash, extras]
    additionalProperties: false
    properties:
      changed: { type: boolean, description: Whether there is anything to restore. }
      moved: { type: boolean, description: "Whether `source` is gone, and something is at the path." }
      type: { type: string, enum: [absent, file, directory, other], description: What is there now. A link is `other`. }
      mode: { type: integer, description: Its 12 permission bits. }
      hash: { type: string, description: "The SHA-256 of a file's content, in hex. Otherwise, and after a move, empty." }
      extras:
        type: array
        items: { type: object }
        description: The drafts that were left since the capture, and the missing directories that are there now.
---
kind: Telo.Definition
metadata:
  name: Restore
  description: Takes back what a `Comparison` found, unless it has changed since. It follows no link.
capability: Telo.Invocable
schema: { type: object, additionalProperties: false }
inputType:
  kind: Telo.JsonSchema
  schema:
    type: object
    required: [captured, changes]
    additionalProperties: false
    properties:
      captured: { type: object, description: What `Capture` gave. }
      changes: { type: object, description: What `Comparison` gave. }
      force: { type: boolean, default: false, description: "Replace, remove or move back even what has changed since." }
      dryRun: { type: boolean, default: false, description: "Throw if it would be refused, and change nothing." }
outputType:
  kind: Telo.JsonSchema
  schema: { type: object, additionalProperties: false }
