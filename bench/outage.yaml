# POST /orders takes a list of ids. Each order is charged and then fails, so its refund goes to the partner.
kind: Telo.Application
metadata: { name: Outage }
logging: { level: fatal }
imports: { Effect: "ebb:effect", Http: "ebb:http-server", HttpClient: "ebb:http-client", Run: "ebb:run" }
variables:
  partner: { env: PARTNER, type: string }
ports:
  http: { env: PORT }
targets: [!ref server]
---
kind: Effect.Action
metadata: { name: charge }
resource: { type: order, id: !cel "inputs.order" }
execute: { invoke: { kind: Run.Value, value: charged } }
recover:
  invoke: { kind: HttpClient.Request, client: { kind: HttpClient.Client, baseUrl: !cel "variables.partner" } }
  inputs: { method: POST, url: "/${{ inputs.order }}" }
  idempotent: an order is refunded once
---
kind: Effect.Boundary
metadata: { name: order }
steps:
  - { name: charge, invoke: !ref charge, inputs: !cel "inputs" }
  - { name: fail, throw: { code: NO_STOCK } }
---
kind: Run.Iteration
metadata: { name: orders }
collection: !cel "inputs.ids"
concurrency: 3000
steps:
  - name: attempt
    try: [{ name: order, invoke: !ref order, inputs: { order: !cel "item" } }]
    catch: [{ name: failed, value: true }]
---
kind: Http.Server
metadata: { name: server }
host: 127.0.0.1
port: !cel "ports.http"
mounts:
  - path: /
    mount:
      kind: Http.Api
      routes:
        - request: { method: POST, path: /orders }
          handler: !ref orders
          inputs: { ids: !cel "request.body" }
          returns: [{ status: 204 }]
