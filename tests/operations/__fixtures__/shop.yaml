# Each change is one call to the partner of shop.py. Only releasing stock may be sent twice.
kind: Telo.Application
metadata: { name: Shop, version: 1.0.0 }
logging: { level: warn }
imports:
  Effect: ebb:effect
  Http: ebb:http-server
  HttpClient: ebb:http-client
variables:
  partnerUrl: { env: PARTNER_URL, type: string }
ports:
  http: { env: PORT, protocol: tcp }
targets: [!ref server]
---
kind: HttpClient.Client
metadata: { name: partner }
baseUrl: !cel "variables.partnerUrl"
timeout: 120000
---
kind: HttpClient.Request
metadata: { name: send }
client: !ref partner
---
kind: Effect.Action
metadata: { name: reserve }
id: stock.reserve
resource: { type: order, id: !cel "inputs.order" }
execute:
  invoke: !ref send
  inputs: { method: POST, url: /reserve, body: { order: !cel "inputs.order" } }
recover:
  invoke: !ref send
  inputs: { method: POST, url: /release, body: { order: !cel "inputs.order" } }
  idempotent: releasing twice frees the stock once
---
kind: Effect.Action
metadata: { name: charge }
id: payment.charge
resource: { type: order, id: !cel "inputs.order" }
execute:
  invoke: !ref send
  inputs: { method: POST, url: /charge, body: { order: !cel "inputs.order", card: !cel "inputs.card" } }
  output: !cel "result.body"
recover:
  invoke: !ref send
  inputs:
    method: POST
    url: /refund
    body: { order: !cel "inputs.order", charge: !cel "output.id", conflict: !cel "effect.conflict" }
---
kind: Effect.Boundary
metadata: { name: checkout }
steps:
  - { name: reserve, invoke: !ref reserve, inputs: { order: !cel "inputs.order" } }
  - { name: charge, invoke: !ref charge, inputs: { order: !cel "inputs.order", card: "4242-secret" } }
  - name: approve
    invoke: !ref send
    inputs: { method: POST, url: /approve, body: { order: !cel "inputs.order" } }
  - name: decide
    if: !cel "steps.approve.result.status != 200"
    then:
      - { name: reject, throw: { code: REJECTED, message: the order was not approved } }
outputs:
  scope: !cel "boundary.ref.id"
  charge: !cel "steps.charge.receipt.id"
---
kind: Http.Api
metadata: { name: routes }
routes:
  - request: { method: POST, path: /orders }
    handler: !ref checkout
    inputs: { order: !cel "request.body.order" }
    returns:
      - status: 201
        content:
          application/json: { body: !cel "result" }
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
