# A booking is charged at once, and then waits up to three days for someone to approve it. If it is denied,
# or nobody answers, the charge is refunded. Stop or kill the process at any point: the run goes on.
#
#   ebb run examples/approval
#   curl localhost:8080/bookings --json '{"id": "B-1", "cents": 4200}'
#   curl localhost:8080/bookings/B-1/decision --json '{"approved": false}'
#   curl localhost:8080/bookings/B-1
kind: Telo.Application
metadata: { name: Approval, version: 1.0.0 }
logging: { level: warn }
imports:
  Durable: ebb:durable
  Effect: ebb:effect
  Files: ebb:durable-journal-file
  Http: ebb:http-server
  Local: ebb:durable-local
  Run: ebb:run
  Sql: ebb:sql
  SQLite: ebb:sqlite
variables:
  data: { env: DATA_DIR, type: string, default: .ebb }
ports:
  http: { env: PORT, default: 8080 }
targets: [!ref tables, !ref resumer, !ref server]
---
kind: Local.Workflow
metadata: { name: booking }
journal: !ref journal
runId: !cel "inputs.id"
steps:
  - name: paidUnlessDenied
    invoke:
      kind: Effect.Boundary
      steps:
        - { name: charge, invoke: !ref chargeCard, inputs: { id: !cel "inputs.id", cents: !cel "inputs.cents" } }
        - { name: decision, invoke: !ref approval, inputs: { id: !cel "inputs.id" } }
        - name: check
          if: !cel "!steps.decision.result.approved"
          then:
            - { name: deny, throw: { code: DENIED, message: the booking was not approved } }
    inputs: { id: !cel "inputs.id", cents: !cel "inputs.cents" }
---
kind: Durable.Await
metadata: { name: approval }
token: "approve:${{ inputs.id }}"
timeout: 72h
outputType:
  kind: Telo.JsonSchema
  schema:
    type: object
    required: [approved]
    properties: { approved: { type: boolean } }
---
# A table stands in for the payment gateway.
kind: Effect.Action
metadata: { name: chargeCard }
resource: { type: booking, id: !cel "inputs.id" }
execute:
  invoke: !ref write
  inputs:
    sql: !sql "INSERT OR IGNORE INTO payments VALUES (${{ effect.idempotencyKey }}, ${{ inputs.id }}, ${{ inputs.cents }})"
  idempotent: a payment is keyed on the idempotency key
recover:
  invoke: !ref write
  inputs:
    sql: !sql "INSERT OR IGNORE INTO payments VALUES (${{ effect.idempotencyKey }}, ${{ inputs.id }}, ${{ -inputs.cents }})"
  idempotent: so is a refund
---
kind: Files.Journal
metadata: { name: journal }
directory: "${{ variables.data }}/journal"
---
kind: Local.Resumer
metadata: { name: resumer }
workflow: !ref booking
---
kind: SQLite.Connection
metadata: { name: bank }
file: "${{ variables.data }}/bank.db"
---
kind: SQLite.Schema
metadata: { name: tables }
connection: !ref bank
migrations:
  001_payments:
    statement: CREATE TABLE payments (key TEXT PRIMARY KEY, booking TEXT NOT NULL, cents INTEGER NOT NULL)
---
kind: Sql.Command
metadata: { name: write }
connection: !ref bank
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
      path: /bookings
      schema:
        body:
          type: object
          required: [id, cents]
          properties: { id: { type: string }, cents: { type: integer, minimum: 1 } }
    handler: !ref booking
    inputs: { id: !cel "request.body.id", cents: !cel "request.body.cents" }
    returns: &result
      - status: 200
        content: { application/json: { body: !cel "result" } }
  - request: { method: POST, path: "/bookings/{id}/decision" }
    handler:
      kind: Local.Deliver
      journal: !ref journal
      await: !ref approval
      token: "approve:${{ inputs.id }}"
      payload: !cel "inputs.decision"
    inputs: { id: !cel "request.params.id", decision: !cel "request.body" }
    returns: *result
    catches:
      - status: 400
        content: { application/json: { body: { error: !cel "error.message" } } }
  - request: { method: GET, path: "/bookings/{id}" }
    handler:
      kind: Run.Sequence
      steps:
        - { name: run, invoke: { kind: Local.Result, journal: !ref journal }, inputs: { run: !cel "inputs.id" } }
        - name: payments
          invoke: { kind: Sql.Query, connection: !ref bank }
          inputs: { sql: !sql "SELECT cents FROM payments WHERE booking = ${{ inputs.id }} ORDER BY cents DESC" }
      outputs:
        status: !cel "steps.run.result.status"
        payments: !cel "steps.payments.result.rows.map(row, row.cents)"
    inputs: { id: !cel "request.params.id" }
    returns: *result
