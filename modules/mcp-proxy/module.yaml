kind: Telo.Library
metadata:
  name: McpProxy
  version: 0.1.0
  description: For a recipe of `ebb mcp`, the way to the server that stands behind it.
exports:
  kinds: [Call]
  resources: [call]
---
kind: Telo.Definition
metadata:
  name: Call
  description: >-
    Calls a tool of the server. Inside `execute`, a call of the tool that the client asked for goes out as the
    client's own request, and the server's answer goes back to the client.
capability: Telo.Invocable
throws:
  codes:
    ERR_MCP_TOOL_ERROR: { description: The tool reported an error. The data is its result., x-ebb-optional: true }
    ERR_MCP_JSON_RPC_ERROR: { description: The server refused the request. The data is its error., x-ebb-optional: true }
    ERR_MCP_UNFINISHED: { description: "The server asked for more input, or started a task.", x-ebb-optional: true }
    ERR_MCP_TRANSPORT: { description: "The server has gone, or its answer was lost.", x-ebb-optional: true }
schema: { type: object, additionalProperties: false }
inputType:
  kind: Telo.JsonSchema
  schema:
    type: object
    additionalProperties: false
    required: [name]
    properties:
      name: { description: The tool., type: string }
      arguments: { description: What the tool is given., type: object }
      cancellable:
        description: >-
          If false, a call that has been sent runs to its answer although the client cancels it. That is for a server
          that would finish the work all the same, and only keep silent about it.
        type: boolean
outputType:
  kind: Telo.JsonSchema
  schema:
    type: object
    properties:
      content: { description: The blocks that a model would read., type: array }
      structuredContent: { description: "The result as data, if the tool gives that." }
---
kind: Self.Call
metadata:
  name: call
  description: A Call that is ready to use.
