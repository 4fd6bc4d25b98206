# Durable runs: many that wait, and one with many turns.
kind: Telo.Application
metadata: { name: Runs, version: 1.0.0 }
logging: { level: warn }
imports:
  Durable: ebb:durable
  Effect: ebb:effect
  Files: ebb:durable-journal-file
  Http: ebb:http-server
  Local: ebb:durable-local
  Run: ebb:run
variables:
  journal: { env: JOURNAL, type: string }
ports:
  http: { env: PORT, default: 8080 }
targets: [!ref bookingResumer, !ref turnsResumer, !ref server]
---
kind: Files.Journal
metadata: { name: journal }
directory: !cel "variables.journal"
---
kind: Run.Value
metadata: { name: nothing }
value: { done: true }
---
kind: Effect.Action
metadata: { name: change }
execute: { invoke: !ref nothing }
recover: { invoke: !ref nothing, idempotent: it does nothing }
---
kind: Durable.Await
metadata: { name: signal }
token: !cel "inputs.token"
---
kind: Local.Workflow
metadata: { name: booking }
journal: !ref journal
runId: !cel "inputs.run"
steps:
  - name: trip
    invoke:
      kind: Effect.Boundary
      steps:
        - { name: charge, invoke: !ref change }
        - { name: approval, invoke: !ref signal, inputs: { token: !cel "inputs.run", timeout: 48h } }
    inputs: { run: !cel "inputs.run" }
---
kind: Local.Resumer
metadata: { name: bookingResumer }
workflow: !ref booking
---
kind: Local.Workflow
metadata: { name: turns }
journal: !ref journal
runId: turns
steps:
  - name: all
    invoke:
      kind: Run.Loop
      condition: !cel "iteration < inputs.before + inputs.woken"
      steps:
        - { name: change, invoke: !ref change }
        - { name: gate, when: !cel "iteration == inputs.before", invoke: !ref signal, inputs: { token: turns } }
        - { name: nap, when: !cel "iteration >= inputs.before", invoke: { kind: Durable.Sleep, for: 5ms } }
    inputs: { before: !cel "inputs.before", woken: !cel "inputs.woken" }
---
kind: Local.Resumer
metadata: { name: turnsResumer }
workflow: !ref turns
---
kind: Run.Iteration
metadata: { name: bookAll }
collection: !cel "inputs.runs"
concurrency: 32
steps:
  - { name: book, invoke: !ref booking, inputs: { run: !cel "item" } }
---
kind: Http.Server
metadata: { name: server }
host: 127.0.0.1
port: !cel "ports.http"
mounts: [{ path: /, mount: !ref routes }]
---
kind: Http.Api
metadata: { name: routes }
routes:
  - request: { method: POST, path: /book }
    handler: !ref bookAll
    inputs: { runs: !cel "request.body" }
    returns: [{ status: 204 }]
  - request: { method: POST, path: /turns }
    handler: !ref turns
    inputs: !cel "request.body"
    returns: [{ status: 204 }]
  - request: { method: POST, path: "/deliver/{token}" }
    handler: { kind: Local.Deliver, journal: !ref journal, token: !cel "inputs.token" }
    inputs: { token: !cel "request.params.token" }
    returns: [{ status: 200, content: { application/json: { body: !cel "result.delivered" } } }]
    catches: [{ status: 400 }]
  - request: { method: GET, path: "/status/{run}" }
    handler: { kind: Local.Status, journal: !ref journal }
    inputs: { run: !cel "request.params.run" }
    returns: [{ status: 200, content: { text/plain: { body: !cel "result.status" } } }]
  - request: { method: GET, path: "/end/{run}" }
    handler: { kind: Local.Result, journal: !ref journal, wait: 10m, poll: 10s }
    inputs: { run: !cel "request.params.run" }
    returns: [{ status: 200, content: { text/plain: { body: !cel "result.status" } } }]
