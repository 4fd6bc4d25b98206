# Many boundaries at once, or one with many actions. Each route takes a list, and works once for each item.
kind: Telo.Application
metadata: { name: Crowd, version: 1.0.0 }
logging: { level: error }
imports:
  Console: ebb:console
  Effect: ebb:effect
  Http: ebb:http-server
  HttpClient: ebb:http-client
  Run: ebb:run
  Timer: ebb:timer
variables:
  partnerPort: { env: PARTNER_PORT, type: integer, default: 1 }
ports:
  http: { env: PORT, default: 8080 }
targets: [!ref server]
---
kind: Run.Value
metadata: { name: nothing }
value: { done: true }
---
kind: Effect.Action
metadata: { name: change }
resource: { type: order, id: !cel "string(inputs.order)" }
execute: { invoke: !ref nothing }
recover: { invoke: !ref nothing, idempotent: it does nothing }
---
kind: Effect.Action
metadata: { name: askPartner }
execute:
  invoke:
    kind: HttpClient.Request
    client: { kind: HttpClient.Client, timeout: 200000 }
  inputs: { method: POST, url: "http://127.0.0.1:${{ variables.partnerPort }}/" }
recover: { invoke: !ref nothing }
---
kind: Run.Projection
metadata: { name: crowd }
collection: !cel "inputs.orders"
concurrency: 10000
steps:
  - name: saga
    invoke:
      kind: Effect.Boundary
      steps:
        - { name: reserve, invoke: !ref change, inputs: { order: !cel "inputs.order" } }
        - { name: ask, invoke: !ref askPartner }
      outputs: { kept: true }
    inputs: { order: !cel "item" }
---
kind: Run.Detach
metadata: { name: orphans }
invoke:
  kind: Run.Projection
  collection: !cel "inputs.orders"
  concurrency: 10000
  steps:
    - name: saga
      invoke:
        kind: Effect.Boundary
        steps:
          - { name: reserve, invoke: !ref change, inputs: { order: !cel "inputs.order" } }
          - { name: charge, invoke: !ref change, inputs: { order: !cel "inputs.order" } }
          - { name: ship, invoke: !ref change, inputs: { order: !cel "inputs.order" } }
          - { name: tell, invoke: !ref Console.writeLine, inputs: { output: waiting } }
          - { name: wait, invoke: { kind: Timer.Delay }, inputs: { duration: 1h } }
      inputs: { order: !cel "item" }
---
kind: Run.Projection
metadata: { name: sagas }
collection: !cel "inputs.orders"
concurrency: 64
steps:
  - name: saga
    invoke:
      kind: Effect.Boundary
      steps:
        - { name: reserve, invoke: !ref change, inputs: { order: !cel "inputs.order" } }
        - { name: charge, invoke: !ref change, inputs: { order: !cel "inputs.order" } }
        - { name: ship, invoke: !ref change, inputs: { order: !cel "inputs.order" } }
      outputs: { kept: true }
    inputs: { order: !cel "uuidv4()" }
---
kind: Effect.Boundary
metadata: { name: wide }
steps:
  - name: all
    invoke:
      kind: Run.Iteration
      collection: !cel "inputs.orders"
      concurrency: 64
      steps: [{ name: one, invoke: !ref change, inputs: { order: !cel "item" } }]
    inputs: { orders: !cel "inputs.orders" }
  - { name: reject, throw: { code: REJECTED } }
---
kind: Http.Api
metadata: { name: routes }
routes:
  - request: { method: POST, path: /crowd }
    handler: !ref crowd
    inputs: { orders: !cel "request.body" }
    returns: &count
      - status: 200
        content: { application/json: { body: !cel "size(result)" } }
    catches: &any-error
      - status: 500
        content: { application/json: { body: !cel "error.code" } }
  - request: { method: POST, path: /orphans }
    handler: !ref orphans
    inputs: { orders: !cel "request.body" }
    returns: [{ status: 202 }]
  - request: { method: POST, path: /sagas }
    handler: !ref sagas
    inputs: { orders: !cel "request.body" }
    returns: *count
    catches: *any-error
  - request: { method: POST, path: /wide }
    handler: !ref wide
    inputs: { orders: !cel "request.body" }
    returns: [{ status: 200 }]
    catches: *any-error
  - request: { method: POST, path: /echo }
    handler: { kind: Run.Value, value: !cel "inputs.body" }
    inputs: { body: !cel "request.body" }
    returns:
      - status: 200
        content: { application/json: { body: !cel "result" } }
---
kind: Http.Server
metadata: { name: server }
host: 127.0.0.1
port: !cel "ports.http"
mounts:
  - { path: /, mount: !ref routes }
