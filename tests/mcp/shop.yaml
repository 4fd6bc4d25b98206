# Tools that book seats and can undo that, on stdio or, given a PORT, over HTTP.
kind: Telo.Application
metadata: { name: Shop }
imports:
  Effect: ebb:effect
  Http: ebb:http-server
  Mcp: ebb:mcp-server
  Run: ebb:run
  Sql: ebb:sql
  SQLite: ebb:sqlite
  Timer: ebb:timer
variables:
  port: { env: PORT, type: integer, default: 1 }
targets:
  - { invoke: !ref change, inputs: { sql: CREATE TABLE seats (seat TEXT) } }
  - { ref: !ref stdio, when: !cel variables.port == 1 }
  - { ref: !ref http, when: !cel variables.port != 1 }
---
kind: Mcp.StdioServer
metadata: { name: stdio }
serverInfo: { name: shop, version: "1" }
tools: [!ref Tools]
---
kind: Http.Server
metadata: { name: http }
host: 127.0.0.1
port: !cel variables.port
mounts:
  - path: /mcp
    mount: { kind: Mcp.HttpEndpoint, serverInfo: { name: shop, version: "1" }, stateful: true, tools: [!ref Tools] }
---
kind: SQLite.Connection
metadata: { name: db }
file: ":memory:"
---
kind: Sql.Command
metadata: { name: change }
connection: !ref db
---
kind: Effect.Action
metadata: { name: book }
execute:
  invoke: !ref change
  inputs: { sql: !sql "INSERT INTO seats VALUES (${{ inputs.seat }})" }
recover:
  invoke: !ref change
  inputs: { sql: !sql "DELETE FROM seats WHERE seat = ${{ inputs.seat }}" }
---
kind: Effect.Boundary
metadata: { name: buy }
steps:
  - { name: book, invoke: !ref book, inputs: { seat: !cel inputs.seat } }
  - { name: tell, invoke: { kind: Mcp.Progress }, inputs: { to: !cel inputs.progress, progress: 1, message: booked } }
  - name: pay
    switch: !cel inputs.card
    cases:
      bad: [{ name: decline, throw: { code: DECLINED, message: The card was declined. } }]
      slow: [{ name: wait, invoke: { kind: Timer.Delay }, inputs: { duration: 1h } }]
    default: []
---
kind: Effect.Scope
metadata: { name: plan }
key: !cel inputs.trip
steps:
  - { name: book, invoke: !ref book, inputs: { seat: !cel inputs.seat } }
outputs: { effects: !cel boundary.ref }
---
kind: Mcp.Tools
metadata: { name: Tools }
entries:
  - name: seats
    annotations: { readOnlyHint: true }
    argumentsSchema: { type: object }
    outputSchema: { type: object, required: [seats], properties: { seats: { type: array } } }
    handler: { kind: Sql.Query, connection: !ref db }
    inputs: { sql: SELECT seat FROM seats ORDER BY seat }
    result: { content: [], structuredContent: { seats: !cel "result.rows.map(row, row.seat)" } }
  - name: buy
    argumentsSchema: { type: object, properties: { seat: { type: string }, card: { type: string, default: good } } }
    handler: !ref buy
    inputs: { seat: !cel request.arguments.seat, card: !cel request.arguments.card, progress: !cel request.progress }
    result: { content: [] }
    catches:
      - { code: DECLINED, error: { code: 402, message: !cel error.message } }
      - &otherwise { error: { code: 500, message: !cel error.message } }
  - name: plan
    argumentsSchema: { type: object }
    handler: !ref plan
    inputs: { trip: !cel request.arguments.trip, seat: !cel request.arguments.seat }
    result: { content: [], structuredContent: !cel result }
    catches: [*otherwise]
  - name: abandon
    argumentsSchema: { type: object }
    ask:
      sure:
        method: elicitation/create
        params: { message: Give up the trip?, requestedSchema: { type: object, properties: {} } }
    handler:
      kind: Run.Sequence
      steps:
        - { name: undo, when: !cel inputs.sure, invoke: { kind: Effect.Rollback }, inputs: { scope: !cel inputs.effects } }
    inputs: { effects: !cel request.arguments.effects, sure: !cel "request.answers.sure.action == 'accept'" }
    result: { content: [] }
