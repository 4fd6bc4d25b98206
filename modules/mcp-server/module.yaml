kind: Telo.Library
metadata:
  name: McpServer
  version: 0.15.3
  description: Offers tools, resources and prompts to clients of the Model Context Protocol.
exports:
  kinds: [StdioServer, HttpEndpoint, Tools, Resources, Prompts, Progress]
---
kind: Telo.Definition
metadata:
  name: Tools
  description: Tools for a server to offer. Each validates its arguments, calls a handler and renders the result.
capability: Telo.Type
schema:
  type: object
  required: [entries]
  additionalProperties: false
  properties:
    entries:
      type: array
      description: The tools, in the order in which they are listed.
      x-telo-topology-role: entries
      items:
        type: object
        required: [name, argumentsSchema, handler, inputs, result]
        additionalProperties: false
        properties:
          name: { type: string, minLength: 1, x-telo-topology-role: matcher, description: What a model calls it by. }
          title: { type: string, description: Its name for people. }
          description: { type: string, description: Tells a model what it does. }
          argumentsSchema: { type: object, description: A JSON Schema 2020-12 of `request.arguments`. }
          outputSchema: { type: object, description: A JSON Schema 2020-12 of the result's `structuredContent`. }
          annotations:
            type: object
            additionalProperties: false
            description: Hints for the client.
            properties:
              readOnlyHint: { type: boolean, description: It changes nothing. }
              destructiveHint: { type: boolean, description: It may overwrite or delete. }
              idempotentHint: { type: boolean, description: A repeated call changes nothing more. }
              openWorldHint: { type: boolean, description: It reaches beyond the application. }
          ask:
            $ref: telo://Self/Questions
            description: What to ask of the client before the handler runs. The answers are `request.answers`.
            x-telo-context: &before
              type: object
              additionalProperties: false
              properties:
                request: &request
                  type: object
                  additionalProperties: false
                  properties:
                    name: { type: string }
                    arguments: { type: object, additionalProperties: true }
                    meta: { type: object, additionalProperties: true }
                    answers: { type: object, additionalProperties: true }
                    progress: { type: string }
                    session:
                      type: object
                      additionalProperties: false
                      properties:
                        id: { type: string }
                        clientInfo: { type: object, additionalProperties: true }
                        capabilities: { type: object, additionalProperties: true }
          handler:
            description: Is called for each request, outside every zone.
            x-telo-topology-role: handler
            x-telo-ref: { kind: Telo.Executable, use: trigger.inbound, inputs: /inputs }
          inputs: { type: object, additionalProperties: true, description: The handler's inputs., x-telo-context: *before }
          result:
            type: object
            required: [content]
            additionalProperties: true
            description: What the client gets, computed from the handler's `result`.
            properties:
              content: { description: "A list of blocks, such as `{type: text, text: ...}`." }
              isError: { description: True tells the model that the tool failed. }
              structuredContent: { description: The result as data. }
              _meta: { description: Passed on as it is. }
            x-telo-context:
              type: object
              additionalProperties: false
              properties:
                request: *request
                result: { type: object, additionalProperties: true, x-telo-context-ref-from: handler/outputType }
          catches:
            $ref: telo://Self/Catches
            description: The JSON-RPC errors for an `error` that the handler throws.
            x-telo-outcome-list: catches
            x-telo-catches-for: handler
            x-telo-context:
              type: object
              additionalProperties: false
              properties:
                request: *request
                error:
                  type: object
                  additionalProperties: false
                  properties:
                    code: { type: string }
                    message: { type: string }
                    data: { type: object, additionalProperties: true }
---
kind: Telo.Definition
metadata:
  name: Resources
  description: Documents for a server to offer, each of which a handler makes when it is read.
capability: Telo.Type
schema:
  type: object
  required: [entries]
  additionalProperties: false
  properties:
    entries:
      type: array
      description: A `uri` wins over the templates, and of those the first that matches.
      x-telo-topology-role: entries
      items:
        type: object
        required: [name, handler, inputs, result]
        oneOf: [{ required: [uri] }, { required: [uriTemplate] }]
        additionalProperties: false
        properties:
          uri: { type: string, x-telo-topology-role: matcher, description: Its address. }
          uriTemplate:
            type: string
            description: "Or a pattern of addresses. `{name}` takes one segment and `{+name}` any, into `request.arguments`."
          name: { type: string, description: What it is listed as. }
          title: { type: string, description: Its name for people. }
          description: { type: string, description: Tells a model what it holds. }
          mimeType: { type: string, description: Its media type. }
          ask:
            $ref: telo://Self/Questions
            description: As on a tool.
            x-telo-context: &before
              type: object
              additionalProperties: false
              properties:
                request: &request
                  type: object
                  additionalProperties: false
                  properties:
                    name: { type: string }
                    uri: { type: string }
                    arguments: { type: object, additionalProperties: true }
                    meta: { type: object, additionalProperties: true }
                    answers: { type: object, additionalProperties: true }
                    progress: { type: string }
                    session: { type: object, additionalProperties: true }
          handler:
            description: As on a tool.
            x-telo-topology-role: handler
            x-telo-ref: { kind: Telo.Executable, use: trigger.inbound, inputs: /inputs }
          inputs: { type: object, additionalProperties: true, description: The handler's inputs., x-telo-context: *before }
          result:
            type: object
            additionalProperties: true
            description: "`contents`, a list of `{text}` or `{blob}`. Each gets the `uri` and `mimeType` unless it has its own."
            x-telo-context:
              type: object
              additionalProperties: false
              properties:
                request: *request
                result: { type: object, additionalProperties: true, x-telo-context-ref-from: handler/outputType }
          catches:
            $ref: telo://Self/Catches
            description: As on a tool.
            x-telo-outcome-list: catches
            x-telo-catches-for: handler
            x-telo-context:
              type: object
              additionalProperties: false
              properties:
                request: *request
                error: { type: object, additionalProperties: true }
---
kind: Telo.Definition
metadata:
  name: Prompts
  description: Prompts for a server to offer, each of which a handler fills in.
capability: Telo.Type
schema:
  type: object
  required: [entries]
  additionalProperties: false
  properties:
    entries:
      type: array
      description: The prompts, in the order in which they are listed.
      x-telo-topology-role: entries
      items:
        type: object
        required: [name, handler, inputs, result]
        additionalProperties: false
        properties:
          name: { type: string, x-telo-topology-role: matcher, description: What a client asks for it by. }
          title: { type: string, description: Its name for people. }
          description: { type: string, description: What it is for. }
          arguments:
            type: array
            description: The members of `request.arguments`. Each is text.
            items:
              type: object
              required: [name]
              additionalProperties: false
              properties:
                name: { type: string, description: The member's name. }
                description: { type: string, description: What to enter. }
                required: { type: boolean, description: A request without it is refused. }
                suggestions: { type: array, items: { type: string }, description: What a client may complete it to. }
          ask:
            $ref: telo://Self/Questions
            description: As on a tool.
            x-telo-context: &before
              type: object
              additionalProperties: false
              properties:
                request: &request
                  type: object
                  additionalProperties: false
                  properties:
                    name: { type: string }
                    arguments: { type: object, additionalProperties: true }
                    meta: { type: object, additionalProperties: true }
                    answers: { type: object, additionalProperties: true }
                    progress: { type: string }
                    session: { type: object, additionalProperties: true }
          handler:
            description: As on a tool.
            x-telo-topology-role: handler
            x-telo-ref: { kind: Telo.Executable, use: trigger.inbound, inputs: /inputs }
          inputs: { type: object, additionalProperties: true, description: The handler's inputs., x-telo-context: *before }
          result:
            type: object
            additionalProperties: true
            description: "`messages`, a list of `{role, content}`, and optionally a `description`."
            x-telo-context:
              type: object
              additionalProperties: false
              properties:
                request: *request
                result: { type: object, additionalProperties: true, x-telo-context-ref-from: handler/outputType }
          catches:
            $ref: telo://Self/Catches
            description: As on a tool.
            x-telo-outcome-list: catches
            x-telo-catches-for: handler
            x-telo-context:
              type: object
              additionalProperties: false
              properties:
                request: *request
                error: { type: object, additionalProperties: true }
---
kind: Telo.Definition
metadata:
  name: StdioServer
  description: Serves the client that started the process, on standard input and output, until that input ends.
capability: Telo.Service
schema:
  type: object
  required: [serverInfo]
  additionalProperties: false
  properties:
    serverInfo:
      type: object
      required: [name, version]
      additionalProperties: false
      x-telo-eval: compile
      description: How the server introduces itself.
      properties:
        name: { type: string, description: Its name. }
        version: { type: string, description: Its version. }
    instructions: { type: string, description: Tells a model how to use the server. }
    tools: { type: array, description: What it offers., items: { x-telo-ref: { kind: Self.Tools, use: dependency } } }
    resources: { type: array, description: Likewise., items: { x-telo-ref: { kind: Self.Resources, use: dependency } } }
    prompts: { type: array, description: Likewise., items: { x-telo-ref: { kind: Self.Prompts, use: dependency } } }
---
kind: Telo.Definition
metadata:
  name: HttpEndpoint
  description: Serves clients over Streamable HTTP, at the path where an HTTP server mounts it.
capability: Telo.Mount
schema:
  type: object
  required: [serverInfo]
  additionalProperties: false
  properties:
    serverInfo:
      type: object
      required: [name, version]
      additionalProperties: false
      x-telo-eval: compile
      description: How the server introduces itself.
      properties:
        name: { type: string, description: Its name. }
        version: { type: string, description: Its version. }
    instructions: { type: string, description: Tells a model how to use the server. }
    tools: { type: array, description: What it offers., items: { x-telo-ref: { kind: Self.Tools, use: dependency } } }
    resources: { type: array, description: Likewise., items: { x-telo-ref: { kind: Self.Resources, use: dependency } } }
    prompts: { type: array, description: Likewise., items: { x-telo-ref: { kind: Self.Prompts, use: dependency } } }
    stateful:
      type: boolean
      default: false
      description: Gives each client of revision 2025-11-25 or earlier a session, in this process's memory.
    maxSessions:
      type: integer
      minimum: 1
      default: 10000
      x-telo-eval: compile
      description: With so many, a new one is refused.
    sessionTimeout:
      type: string
      pattern: '^[0-9]+(\.[0-9]+)?\s*(ms|s|m|h|d)$'
      default: 1h
      x-telo-eval: compile
      description: A session ends when it has had no request for so long.
    allowedOrigins:
      type: array
      items: { type: string }
      x-telo-eval: compile
      description: "The web pages that may call beside those of `localhost`, as in `https://app.example.org`, or `*`."
    allowedHosts:
      type: array
      items: { type: string }
      x-telo-eval: compile
      description: "The names that it may be called by beside `localhost` and IP addresses, without a port, or `*`."
---
kind: Telo.Definition
metadata:
  name: Progress
  description: Tells a client how far its request has come. It does nothing if the client did not ask, or has its answer.
capability: Telo.Invocable
inputType:
  kind: Telo.JsonSchema
  schema:
    type: object
    required: [to, progress]
    additionalProperties: false
    properties:
      to: { type: string, description: "`request.progress`, handed down through the handler's inputs." }
      progress: { type: number, description: How much is done. One that is no more than the last is not sent. }
      total: { type: number, description: Of how much. }
      message: { type: string, description: What is going on. }
schema:
  type: object
  additionalProperties: false
---
kind: Telo.JsonSchema
metadata:
  name: Questions
schema:
  type: object
  additionalProperties:
    type: object
    required: [method]
    additionalProperties: false
    properties:
      method: { type: string, enum: [elicitation/create, sampling/createMessage, roots/list], description: Its kind. }
      params: { type: object, description: As MCP defines them for that method. }
      when: { type: boolean, description: False leaves it out. It sees the answers to earlier ones. }
---
kind: Telo.JsonSchema
metadata:
  name: Catches
schema:
  type: array
  items:
    type: object
    required: [error]
    additionalProperties: false
    properties:
      code: { type: string, description: The code of the errors that it takes. }
      when: { type: boolean, description: The first entry that both this and `code` allow is used. }
      error:
        type: object
        required: [code, message]
        additionalProperties: false
        description: What the client gets.
        properties:
          code: { type: integer, description: A JSON-RPC code. }
          message: { type: string, description: What went wrong. }
          data: { description: Any details. }
