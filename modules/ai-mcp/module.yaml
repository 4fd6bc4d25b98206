kind: Telo.Library
metadata:
  name: AiMcp
  version: 0.11.4
  description: The tools of an MCP server, for an agent.
imports:
  Ai: ebb:ai
  Mcp: ebb:mcp-client
exports:
  kinds: [ToolProvider]
---
kind: Telo.Definition
metadata:
  name: ToolProvider
  description: Offers an agent the tools that a server lists. A call of one is no action, so no rollback undoes it.
capability: Telo.Mount
extends: Ai.ToolProvider
schema:
  type: object
  additionalProperties: false
  required: [client]
  properties:
    client:
      description: The way to the server.
      x-telo-ref: { kind: Mcp.Client, use: call }
