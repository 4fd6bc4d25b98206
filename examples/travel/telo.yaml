# A trip is booked whole or not at all: its rooms, a flight, and a payment that a webhook confirms. See README.md.
kind: Telo.Application
metadata: { name: Travel, version: 1.0.0 }
logging: { level: warn }
imports:
  Durable: ebb:durable
  Effect: ebb:effect
  Files: ebb:durable-journal-file
  Http: ebb:http-server
  HttpClient: ebb:http-client
  Local: ebb:durable-local
  Run: ebb:run
variables:
  partners: { env: PARTNERS_URL, type: string, default: "http://127.0.0.1:8081" }
  data: { env: DATA_DIR, type: string, default: .ebb }
secrets:
  login: { env: LOGIN_SECRET, type: string }
  webhook: { env: WEBHOOK_SECRET, type: string }
ports:
  http: { env: PORT, default: 8080 }
targets: [!ref resumer, !ref server]
---
kind: Http.Server
metadata: { name: server }
host: 127.0.0.1
port: !cel ports.http
mounts:
  - path: /
    mount: !ref routes
    auth: { kind: Http.Jwt, secret: !cel secrets.login, issuer: "https://login.example", audience: travel }
---
kind: Http.Api
metadata: { name: routes }
routes:
  - request:
      method: POST
      path: /trips
      schema:
        body:
          type: object
          required: [rooms, flight, email]
          properties:
            rooms: { type: array, items: { type: string }, maxItems: 8 }
            flight: { type: string }
            email: { type: string }
    idempotencyKey: required    # a repeat by the same customer gets the same trip
    handler: !ref booking
    inputs: { customer: !cel request.caller.id, trip: !cel request.body }
    returns:
      - { status: 202, content: { application/json: { body: { trip: !cel result.runId } } } }
  - request: { method: GET, path: "/trips/{trip}/booking" }
    handler: !ref findTrip
    inputs: &customersTrip { customer: !cel request.caller.id, run: !cel request.params.trip }
    returns:
      - { status: 200, content: { application/json: { body: { status: !cel result.status } } } }
    catches: &notFound
      - { status: 404, when: !cel "error.code == 'NO_SUCH_TRIP'" }
  - request: { method: DELETE, path: "/trips/{trip}" }
    handler: !ref cancelTrip
    inputs: *customersTrip
    returns:
      - { status: 200, content: { application/json: { body: { undo: !cel result.undo } } } }
    catches: *notFound
  - request: { method: POST, path: /webhooks/payments }
    auth: []                    # the gateway has no token: it signs what it sends
    signature: { form: stripe, secret: !cel secrets.webhook }
    handler:
      kind: Run.Sequence
      steps: [{ name: tell, when: !cel has(inputs.payment), invoke: !ref tellBooking, inputs: !cel inputs }]
    inputs: !cel request.body
    returns: [{ status: 204 }]
    catches: [{ status: 500 }]  # so that the gateway sends it again
---
kind: Local.Deliver
metadata: { name: tellBooking }
journal: !ref journal
token: "payment:${{ inputs.payment }}"
payload: !cel inputs
id: !cel inputs.id              # the gateway may send an event twice
keep: 24h                       # and before it has answered the charge
---
kind: Local.Workflow
metadata: { name: booking }
journal: !ref journal
steps:
  - { name: book, invoke: !ref allOrNothing, inputs: !cel inputs.trip }
---
kind: Effect.Boundary
metadata: { name: allOrNothing }
steps:
  - name: rooms
    invoke:
      kind: Run.Iteration
      collection: !cel inputs.rooms
      concurrency: 8
      steps:
        - { name: room, invoke: !ref reserve, inputs: { type: room, name: !cel item } }
    inputs: { rooms: !cel inputs.rooms }
  - { name: flight, invoke: !ref reserve, inputs: { type: flight, name: !cel inputs.flight } }
  - { name: charge, invoke: !ref charge, inputs: { cents: !cel "30000 + 9000 * size(inputs.rooms)" } }
  - name: payment
    invoke: { kind: Durable.Await, token: "payment:${{ inputs.id }}", timeout: 1h }
    inputs: { id: !cel steps.charge.result.id }
  - name: check
    if: !cel "!steps.payment.result.paid"
    then:
      - { name: declined, throw: { code: NOT_PAID, message: the payment did not go through } }
  - name: confirm               # stored with the boundary, and sent only once that is kept
    invoke: { kind: Effect.AfterKept, action: !ref sendMail }
    inputs: { to: !cel inputs.email, text: "You are booked on ${{ inputs.flight }}." }
---
kind: Run.Sequence
metadata: { name: findTrip }
steps:
  - name: trip
    invoke: { kind: Local.Result, journal: !ref journal, withInputs: true }
    inputs: { run: !cel inputs.run }
  - name: check
    if: !cel "steps.trip.result.status == 'unknown' || steps.trip.result.inputs.customer != inputs.customer"
    then:
      - { name: notTheirs, throw: { code: NO_SUCH_TRIP } }
outputs: { status: !cel steps.trip.result.status, effects: !cel steps.trip.result.effects }
---
# It undoes a trip that is booked, or still being booked. The undo comes first: once begun, nothing stops it.
kind: Run.Sequence
metadata: { name: cancelTrip }
steps:
  - { name: trip, invoke: !ref findTrip, inputs: !cel inputs }
  - name: undo
    invoke: { kind: Effect.Rollback }
    inputs: { scope: !cel steps.trip.result.effects, reason: the customer cancelled }
  - { name: stop, invoke: { kind: Local.Cancel, journal: !ref journal }, inputs: { run: !cel inputs.run } }
outputs: { undo: !cel steps.undo.result.status }
---
kind: Effect.Action
metadata: { name: reserve }
resource: { type: !cel inputs.type, id: !cel inputs.name }
execute:
  invoke: !ref callPartner
  inputs: { method: PUT, url: "/reservations/${{ effect.receiptId }}", body: !cel inputs }
  idempotent: a reservation is named after its receipt, and one that is cancelled stays so
  retry: { attempts: 3 }
  refused: !cel error.data.status == 409
recover:
  invoke: !ref callPartner
  inputs: { method: DELETE, url: "/reservations/${{ effect.receiptId }}" }
  idempotent: it can be cancelled only once
---
kind: Effect.Action
metadata: { name: charge }
execute:
  invoke: !ref callPartner
  inputs:
    method: POST
    url: /payments
    headers: { idempotency-key: !cel effect.idempotencyKey }
    body: !cel inputs
  output: !cel result.body
  idempotent: the gateway answers a repeated key with its first answer
  retry: { attempts: 3 }
recover:
  invoke: !ref callPartner
  inputs:
    method: POST
    url: /refunds
    headers: { idempotency-key: !cel effect.idempotencyKey }
    body: { payment: !cel output.id }
  idempotent: the gateway answers a repeated key with its first answer
---
kind: Effect.Action
metadata: { name: sendMail }
execute:
  invoke: !ref callPartner
  inputs:
    method: POST
    url: /mails
    headers: { idempotency-key: !cel effect.idempotencyKey }
    body: !cel inputs
  idempotent: the mail service sends one mail for each key
---
kind: HttpClient.Request
metadata: { name: callPartner }
client: { kind: HttpClient.Client, baseUrl: !cel variables.partners, timeout: 5000 }
---
kind: Files.Journal
metadata: { name: journal }
directory: "${{ variables.data }}/journal"
---
kind: Local.Resumer
metadata: { name: resumer }
workflow: !ref booking
