# The application of the kill drill. Each of an order's three actions settles a doubt in another way.
kind: Telo.Application
metadata: { name: BoxOffice }
logging: { level: error }
imports: { Effect: "ebb:effect", Http: "ebb:http-server", HttpClient: "ebb:http-client" }
variables:
  partnerUrl: { env: PARTNER_URL, type: string }
ports:
  http: { env: PORT }
targets: [!ref server]
---
kind: Effect.Boundary
metadata: { name: sell }
steps:
  - { name: seat, invoke: !ref seat, inputs: &order { order: !cel "inputs.order" } }
  - { name: payment, invoke: !ref payment, inputs: *order }
  - { name: ticket, invoke: !ref ticket, inputs: *order }
outputs: { order: !cel "inputs.order" }
---
# In doubt, the worker sends it again.
kind: Effect.Action
metadata: { name: seat }
id: seat
resource: { type: order, id: !cel "inputs.order" }
execute:
  invoke: !ref partner
  inputs: { method: POST, url: "/${{ inputs.order }}/seat/make", body: { key: !cel "effect.idempotencyKey" } }
  idempotent: the partner honours this key
recover:
  invoke: !ref partner
  inputs: { method: POST, url: "/${{ inputs.order }}/seat/undo", body: { key: !cel "effect.idempotencyKey" } }
  idempotent: the partner honours this key
---
# In doubt, the worker asks. A second send would charge, or refund, twice.
kind: Effect.Action
metadata: { name: payment }
id: payment
resource: { type: order, id: !cel "inputs.order" }
execute:
  invoke: !ref partner
  inputs: { method: POST, url: "/${{ inputs.order }}/payment/make", body: {} }
  verify:
    invoke: !ref partner
    inputs: { url: "/${{ inputs.order }}/payment/make" }
    succeeded: !cel "result.body.count > 0"
    failed: !cel "result.body.count == 0"
    after: 1s
recover:
  invoke: !ref partner
  inputs: { method: POST, url: "/${{ inputs.order }}/payment/undo", body: {} }
  verify:
    invoke: !ref partner
    inputs: { url: "/${{ inputs.order }}/payment/undo" }
    succeeded: !cel "result.body.count > 0"
    failed: !cel "result.body.count == 0"
    after: 1s
---
# In doubt, it is listed for a person.
kind: Effect.Action
metadata: { name: ticket }
id: ticket
resource: { type: order, id: !cel "inputs.order" }
execute:
  invoke: !ref partner
  inputs: { method: POST, url: "/${{ inputs.order }}/ticket/make", body: {} }
  refused: !cel "error.data.status == 422"
recover:
  invoke: !ref partner
  inputs: { method: POST, url: "/${{ inputs.order }}/ticket/undo", body: { key: !cel "effect.idempotencyKey" } }
  idempotent: the partner honours this key
---
kind: HttpClient.Request
metadata: { name: partner }
client: { kind: HttpClient.Client, baseUrl: !cel "variables.partnerUrl" }
---
kind: Http.Api
metadata: { name: routes }
routes:
  - request: { method: POST, path: /orders }
    handler: !ref sell
    inputs: { order: !cel "request.body.order" }
    returns:
      - status: 201
        content:
          application/json: { body: { code: SOLD } }
    catches:
      - status: 500
        content:
          application/json: { body: { code: !cel "error.code" } }
---
kind: Http.Server
metadata: { name: server }
host: 127.0.0.1
port: !cel "ports.http"
mounts:
  - { path: /, mount: !ref routes }
