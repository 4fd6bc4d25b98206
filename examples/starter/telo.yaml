# A shop whose orders are reserved, charged and shipped, or leave nothing behind.
kind: Telo.Application
metadata: { name: Shop, version: 0.1.0 }
imports:
  Effect: ebb:effect
  Http: ebb:http-server
  Sql: ebb:sql
  SQLite: ebb:sqlite
  Timer: ebb:timer
variables:
  database: { env: SHOP_DB, type: string, default: ./shop.db }
  packingTime: { env: PACKING_TIME, type: string, default: 10ms }
ports:
  http: { env: PORT, default: 8080 }
targets: [!ref tables, !ref server]
---
# If a step throws, or the process dies, the actions before it are undone, last first.
kind: Effect.Boundary
metadata: { name: checkout }
steps:
  - { name: reserve, invoke: !ref reserve, inputs: { order: !cel "inputs.order" } }
  - { name: charge, invoke: !ref charge, inputs: { order: !cel "inputs.order" } }
  - { name: pack, invoke: { kind: Timer.Delay }, inputs: { duration: !cel "variables.packingTime" } }
  - name: ship
    if: !cel "inputs.to == 'Atlantis'"
    then:
      - { name: refuse, throw: { code: NO_CARRIER, message: no carrier goes there } }
outputs:
  shipped: !cel "inputs.order"
---
# An action is one change, with the way to undo it. Two tables stand in for a warehouse and a bank.
kind: Effect.Action
metadata: { name: reserve }
id: stock.reserve
resource: { type: order, id: !cel "inputs.order" }
execute:
  invoke: !ref write
  inputs:
    sql: !sql "INSERT OR IGNORE INTO holds VALUES (${{ effect.receiptId }}, ${{ inputs.order }})"
  idempotent: a second insert under the same receipt is ignored
recover:
  invoke: !ref write
  inputs:
    sql: !sql "DELETE FROM holds WHERE receipt = ${{ effect.receiptId }}"
  idempotent: a hold can be released only once
---
kind: Effect.Action
metadata: { name: charge }
id: payment.charge
resource: { type: order, id: !cel "inputs.order" }
execute:
  invoke: !ref write
  inputs:
    sql: !sql "INSERT OR IGNORE INTO payments VALUES (${{ effect.receiptId }}, ${{ inputs.order }}, 'paid')"
  idempotent: a second insert under the same receipt is ignored
recover:
  invoke: !ref write
  inputs:
    sql: !sql "UPDATE payments SET state = 'refunded' WHERE receipt = ${{ effect.receiptId }}"
  idempotent: a refunded payment stays refunded
---
kind: SQLite.Connection
metadata: { name: database }
file: !cel "variables.database"
---
kind: SQLite.Schema
metadata: { name: tables }
connection: !ref database
migrations:
  001_holds:
    statement: CREATE TABLE holds (receipt TEXT PRIMARY KEY, order_id TEXT NOT NULL)
  002_payments:
    statement: CREATE TABLE payments (receipt TEXT PRIMARY KEY, order_id TEXT NOT NULL, state TEXT NOT NULL)
---
kind: Sql.Command
metadata: { name: write }
connection: !ref database
---
kind: Http.Server
metadata: { name: server }
host: 127.0.0.1
port: !cel "ports.http"
mounts:
  - { path: /, mount: !ref routes }
---
kind: Http.Api
metadata: { name: routes }
routes:
  - request:
      method: POST
      path: /orders
      schema:
        body:
          type: object
          required: [order, to]
          properties: { order: { type: string }, to: { type: string } }
    handler: !ref checkout
    inputs: { order: !cel "request.body.order", to: !cel "request.body.to" }
    returns:
      - status: 201
        content: { application/json: { body: !cel "result" } }
    catches:
      - when: !cel "error.code == 'NO_CARRIER'"
        status: 409
        content: { application/json: { body: { error: !cel "error.message" } } }
      - status: 500
        content: { application/json: { body: { error: !cel "error.code" } } }
  - request: { method: GET, path: /payments }
    handler: { kind: Sql.Query, connection: !ref database }
    inputs: { sql: "SELECT order_id || ' ' || state AS line FROM payments ORDER BY order_id" }
    returns:
      - status: 200
        content: { application/json: { body: !cel "result.rows.map(row, row.line)" } }
