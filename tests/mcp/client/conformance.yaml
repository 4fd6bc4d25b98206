# The client that the official suite drives. It lists the tools, and calls each with what the scenario wants.
kind: Telo.Application
metadata: { name: ConformanceClient }
imports: { Mcp: "ebb:mcp-client", Run: "ebb:run" }
variables:
  url: { env: URL, type: string }
  context: { env: MCP_CONFORMANCE_CONTEXT, type: object, default: {} }
targets: [!ref main]
---
kind: Mcp.HttpClient
metadata: { name: client }
url: !cel variables.url
timeoutMs: 20000
---
kind: Run.Sequence
metadata: { name: main }
steps:
  - name: list
    invoke: { kind: Mcp.ToolsList, client: !ref client }
    inputs: {}
  - name: calls
    invoke: !ref callEach
    inputs:
      calls: !cel >-
        has(variables.context.toolCalls) ? variables.context.toolCalls : steps.list.result.tools.map(tool, {
          'name': dyn(tool.name),
          'arguments': dyn({'a': dyn(2), 'b': dyn(3), 'region': dyn('west'),
                            'schema': dyn(steps.list.result.tools[0].inputSchema)})})
---
kind: Run.Iteration
metadata: { name: callEach }
inputType: { type: object, properties: { calls: { type: array } } }
collection: !cel inputs.calls
steps:
  - name: attempt
    try:
      - name: call
        invoke: { kind: Mcp.ToolsCall, client: !ref client }
        inputs: { name: !cel item.name, arguments: !cel item.arguments }
    # Some scenarios list a tool that cannot be called. The suite judges by what it receives.
    catch: [{ name: failed, value: !cel error.code }]
