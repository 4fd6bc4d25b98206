# A shop that charges through the `stripe` package, and refunds an order that it does not finish.
kind: Telo.Application
metadata: { name: Shop, version: 1.0.0 }
logging: { level: warn }
imports:
  Console: ebb:console
  Effect: ebb:effect
  Http: ebb:http-server
  JavaScript: ebb:javascript
  Timer: ebb:timer
variables:
  standInPort: { env: STAND_IN_PORT, type: integer, default: 12111 }
  packingTime: { env: PACKING_TIME, type: string, default: 10s }
secrets:
  stripeKey: { env: STRIPE_KEY, type: string, default: sk_test_stand_in }
ports:
  http: { env: PORT, default: 8080 }
targets: [!ref server]
---
kind: Effect.Boundary
metadata: { name: placeOrder }
steps:
  - { name: pay, invoke: !ref charge, inputs: { cents: !cel inputs.cents, card: !cel inputs.card } }
  - { name: tell, invoke: !ref Console.writeLine, inputs: { output: "charged ${{ steps.pay.result.id }}" } }
  - { name: pack, invoke: { kind: Timer.Delay }, inputs: { duration: !cel variables.packingTime } }
outputs:
  payment: !cel steps.pay.result.id
---
kind: Effect.Action
metadata: { name: charge }
id: stripe.charge
execute:
  idempotent: Stripe answers a repeated key with its first answer
  refused: !cel "error.code == 'CARD_DECLINED'"
  inputs:
    account: { port: !cel variables.standInPort, key: !cel secrets.stripeKey }
    idempotencyKey: !cel effect.idempotencyKey
    cents: !cel inputs.cents
    card: !cel inputs.card
  invoke:
    kind: JavaScript.Script
    code: |
      const { connect } = require("./client.js");

      async function main({ account, idempotencyKey, cents, card }) {
        const payment = {
          amount: cents,
          currency: "eur",
          payment_method: card,
          confirm: true,
          error_on_requires_action: true,
          automatic_payment_methods: { enabled: true, allow_redirects: "never" },
        };
        try {
          const { id } = await connect(account).paymentIntents.create(payment, { idempotencyKey });
          return { id };
        } catch (error) {
          throw error.type === "StripeCardError" ? new InvokeError("CARD_DECLINED", error.message) : error;
        }
      }
recover:
  idempotent: Stripe answers a repeated key with its first answer
  inputs:
    account: { port: !cel variables.standInPort, key: !cel secrets.stripeKey }
    idempotencyKey: !cel effect.idempotencyKey
    payment: !cel output.id
  invoke:
    kind: JavaScript.Script
    code: |
      const { connect } = require("./client.js");

      async function main({ account, idempotencyKey, payment }) {
        await connect(account).refunds.create({ payment_intent: payment }, { idempotencyKey });
      }
---
kind: Http.Server
metadata: { name: server }
host: 127.0.0.1
port: !cel ports.http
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
          required: [cents, card]
          properties: { cents: { type: integer, minimum: 1 }, card: { type: string } }
    handler: !ref placeOrder
    inputs: { cents: !cel request.body.cents, card: !cel request.body.card }
    returns:
      - status: 201
        content: { application/json: { body: !cel result } }
    catches:
      - when: !cel "error.code == 'EFFECT_REFUSED'"
        status: 402
        content: { application/json: { body: { error: the card was declined } } }
      - status: 500
        content: { application/json: { body: { error: !cel error.code } } }
