kind: Telo.Library
metadata:
  name: McpClient
  version: 0.14.3
  description: Lists and calls the tools of an MCP server.
exports:
  kinds: [Client, SessionProvider, HttpClient, StdioClient, ToolsCall, ToolsList]
---
kind: Telo.Abstract
metadata:
  name: Client
  description: >-
    Sends one request to a server, and returns its result as the server wrote it. Only inside a change does a
    result with `isError` throw. A `tools/list` without a `cursor` gives the tools of all pages.
capability: Telo.Invocable
inputType:
  kind: Telo.JsonSchema
  schema:
    type: object
    required: [method]
    additionalProperties: false
    properties:
      method: { type: string, enum: [tools/call, tools/list], description: What to ask for. }
      params: { type: object, additionalProperties: true, description: "For a call, `{name, arguments}`." }
outputType:
  kind: Telo.JsonSchema
  schema: { type: object, additionalProperties: true }
---
kind: Telo.Abstract
metadata:
  name: SessionProvider
  description: Gives the id of a session that someone else has opened.
capability: Telo.Provider
outputType:
  kind: Telo.JsonSchema
  schema:
    type: object
    required: [sessionId]
    additionalProperties: false
    properties:
      sessionId: { type: string, description: It is sent as Mcp-Session-Id. }
---
kind: Telo.Definition
metadata:
  name: HttpClient
  description: A server on Streamable HTTP. Nothing is sent before the first call.
capability: Telo.Invocable
extends: Self.Client
schema:
  type: object
  required: [url]
  additionalProperties: false
  properties:
    url: { type: string, x-telo-eval: compile, description: The server's endpoint. }
    headers:
      type: object
      x-telo-eval: compile
      additionalProperties: { type: string }
      description: Sent with every request.
    sessionProvider:
      description: Is asked at each call. With one, the client neither opens a session nor ends one.
      x-telo-ref: { kind: Self.SessionProvider, use: call }
    clientInfo:
      type: object
      x-telo-eval: compile
      required: [name, version]
      additionalProperties: false
      description: How the client introduces itself.
      properties:
        name: { type: string }
        version: { type: string }
    protocolVersion:
      type: string
      x-telo-eval: compile
      description: The revision of MCP to ask for, such as `2025-11-25`. By default, the newest that the server speaks.
    timeoutMs:
      type: integer
      x-telo-eval: compile
      minimum: 1
      default: 60000
      description: How many milliseconds to wait for each answer.
---
kind: Telo.Definition
metadata:
  name: StdioClient
  description: A server that runs as a child process. It starts with this resource, and again at a call if it has exited.
capability: Telo.Invocable
extends: Self.Client
schema:
  type: object
  required: [command]
  additionalProperties: false
  properties:
    command: { type: string, x-telo-eval: compile, description: "The program: a path, or a name to find on PATH." }
    args:
      type: array
      x-telo-eval: compile
      items: { type: string }
      description: Its arguments. No shell reads them.
    env:
      type: object
      x-telo-eval: compile
      additionalProperties: { type: string }
      description: Variables to set over the application's.
    clientInfo:
      type: object
      x-telo-eval: compile
      required: [name, version]
      additionalProperties: false
      description: How the client introduces itself.
      properties:
        name: { type: string }
        version: { type: string }
    timeoutMs:
      type: integer
      x-telo-eval: compile
      minimum: 1
      default: 60000
      description: How many milliseconds to wait for each answer.
    shutdownGraceMs:
      type: integer
      x-telo-eval: compile
      minimum: 0
      default: 5000
      description: How many milliseconds the server has to exit before it is killed.
---
kind: Telo.Definition
metadata:
  name: ToolsCall
  description: Calls a tool. A result with `isError` throws ERR_MCP_TOOL_ERROR, whose data has its `content`.
capability: Telo.Invocable
schema:
  type: object
  required: [client]
  additionalProperties: false
  properties:
    client:
      description: The server.
      x-telo-ref: { kind: Self.Client, use: dependency }
inputType:
  kind: Telo.JsonSchema
  schema:
    type: object
    required: [name]
    additionalProperties: false
    properties:
      name: { type: string, description: The tool. }
      arguments: { type: object, additionalProperties: true, description: The server checks them. }
outputType:
  kind: Telo.JsonSchema
  schema:
    type: object
    required: [content]
    additionalProperties: false
    properties:
      content:
        type: array
        description: "Blocks, each with a `type`: `text`, `image`, `audio`, `resource_link` or `resource`."
        items:
          type: object
          required: [type]
          additionalProperties: true
          properties:
            type: { type: string }
            text: { type: string }
            data: { type: string }
            mimeType: { type: string }
            uri: { type: string }
            resource: { type: object, additionalProperties: true }
      structuredContent: { description: "The result as data, if the tool gives that." }
---
kind: Telo.Definition
metadata:
  name: ToolsList
  description: Lists all of a server's tools.
capability: Telo.Invocable
schema:
  type: object
  required: [client]
  additionalProperties: false
  properties:
    client:
      description: The server.
      x-telo-ref: { kind: Self.Client, use: dependency }
inputType:
  kind: Telo.JsonSchema
  schema: { type: object, additionalProperties: false, properties: {} }
outputType:
  kind: Telo.JsonSchema
  schema:
    type: object
    required: [tools]
    additionalProperties: false
    properties:
      tools:
        type: array
        description: Each is as the server describes it.
        items:
          type: object
          required: [name, inputSchema]
          additionalProperties: true
          properties:
            name: { type: string }
            description: { type: string }
            inputSchema: { type: object, additionalProperties: true }
