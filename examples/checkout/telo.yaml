# A shop whose orders are reserved, charged and shipped, or none of the three. `make demo` runs it.
kind: Telo.Application
metadata: { name: Shop, version: 1.0.0 }
logging: { level: warn }
imports:
  Effect: ebb:effect
  Http: ebb:http-server
  HttpClient: ebb:http-client
  Sql: ebb:sql
  SQLite: ebb:sqlite
variables:
  partnerUrl: { env: PARTNER_URL, type: string, default: "http://127.0.0.1:8081" }
  stockFile: { env: STOCK_DB, type: string, default: ./stock.db }
ports:
  http: { env: PORT, default: 8080 }
targets: [!ref tables, !ref server]
---
# The boundary. If a step throws, or the process dies, what the steps before it did is undone.
kind: Effect.Boundary
metadata: { name: placeOrder }
steps:
  - { name: hold, invoke: !ref holdStock, inputs: { order: !cel "inputs.order" } }
  - { name: pay, invoke: !ref takePayment, inputs: { order: !cel "inputs.order" } }
  - { name: ship, invoke: !ref sendParcel, inputs: { order: !cel "inputs.order", to: !cel "inputs.to" } }
outputs:
  order: !cel "inputs.order"
  scope: !cel "boundary.ref.id"
---
# An action is one change, with the way to undo it.
kind: Effect.Action
metadata: { name: holdStock }
id: stock.hold
resource: { type: order, id: !cel "inputs.order" }
execute:
  invoke: !ref updateStock
  inputs:
    sql: !sql "INSERT OR IGNORE INTO holds VALUES (${{ effect.receiptId }}, ${{ inputs.order }})"
  idempotent: a second insert under the same receipt is ignored
recover:
  invoke: !ref updateStock
  inputs:
    sql: !sql "DELETE FROM holds WHERE receipt = ${{ effect.receiptId }}"
  idempotent: a hold can be released only once
---
kind: Effect.Action
metadata: { name: takePayment }
id: payment.take
resource: { type: order, id: !cel "inputs.order" }
execute:
  invoke: !ref callPartner
  inputs: { method: PUT, url: "/payments/${{ effect.receiptId }}", body: { order: !cel "inputs.order" } }
  output: !cel "result.body"
  idempotent: the payment is named after the receipt
  retry: { attempts: 3 }
recover:
  invoke: !ref callPartner
  inputs: { method: DELETE, url: "/payments/${{ effect.receiptId }}" }
  idempotent: a payment can be refunded only once
---
# A second request would send a second parcel. So after a crash Ebb asks the carrier what happened.
kind: Effect.Action
metadata: { name: sendParcel }
id: parcel.send
resource: { type: order, id: !cel "inputs.order" }
execute:
  invoke: !ref callPartner
  inputs:
    method: POST
    url: /parcels
    body: { id: !cel "effect.receiptId", order: !cel "inputs.order", to: !cel "inputs.to" }
  output: !cel "result.body"
  refused: !cel "error.data.status == 422"
  verify:
    invoke: !ref callPartner
    inputs: { url: "/parcels/${{ effect.receiptId }}" }
    succeeded: !cel "result.status == 200"
    failed: !cel "result.status == 404"
    output: !cel "result.body"
    after: 2s
recover:
  invoke: !ref callPartner
  inputs: { method: DELETE, url: "/parcels/${{ effect.receiptId }}" }
  idempotent: a parcel can be recalled only once
---
kind: HttpClient.Request
metadata: { name: callPartner }
client:
  kind: HttpClient.Client
  baseUrl: !cel "variables.partnerUrl"
---
kind: SQLite.Connection
metadata: { name: stock }
file: !cel "variables.stockFile"
---
kind: SQLite.Schema
metadata: { name: tables }
connection: !ref stock
migrations:
  001_holds:
    statement: CREATE TABLE holds (receipt TEXT PRIMARY KEY, order_id TEXT NOT NULL)
---
kind: Sql.Command
metadata: { name: updateStock }
connection: !ref stock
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
    handler: !ref placeOrder
    inputs: { order: !cel "request.body.order", to: !cel "request.body.to" }
    returns:
      - status: 201
        content: { application/json: { body: !cel "result" } }
    catches:
      - when: !cel "error.code == 'EFFECT_REFUSED'"
        status: 409
        content: { application/json: { body: { error: "we cannot ship there, and nothing was charged" } } }
      - status: 500
        content: { application/json: { body: { error: !cel "error.code" } } }
  - request: { method: GET, path: /holds }
    handler: { kind: Sql.Query, connection: !ref stock }
    inputs: { sql: SELECT order_id FROM holds ORDER BY order_id }
    returns:
      - status: 200
        content: { application/json: { body: !cel "result.rows.map(row, row.order_id)" } }
