// A shop in which an order is reserved, charged and shipped, or none of the three, whatever dies when.
import { EffectError, effect, rollbackOnError, startWorker } from "ebb-sdk";
import express from "express";

import { PartnerError, call, isRefusal } from "./partner.mjs";

/** @typedef {{id: string, cents: number, card: string, address: string}} Order */
/** @typedef {import("ebb-sdk").EffectExecutionContext} Execution */
/** @typedef {import("ebb-sdk").EffectRecoveryContext<Order, {id: string}>} Undo */

const keyed = "the partner answers a repeated key with its first answer";

/** @param {string} path */
function postTo(path) {
  return (/** @type {Order} */ order, /** @type {Execution} */ { idempotencyKey }) =>
    call("POST", path, idempotencyKey, order);
}

/** @param {string} path */
function deleteFrom(path) {
  return {
    execute: (/** @type {Undo} */ { output, idempotencyKey }) => call("DELETE", `${path}/${output.id}`, idempotencyKey),
    idempotent: keyed,
  };
}

const reserve = effect("stock.reserve", postTo("/reservations"), {
  recover: deleteFrom("/reservations"),
  idempotent: keyed,
});

const charge = effect("payment.charge", postTo("/charges"), {
  recover: deleteFrom("/charges"),
  idempotent: keyed,
  refused: isRefusal,
});

// The carrier would send a second parcel for a repeated key, so after a doubt Ebb asks it what happened.
const ship = effect("parcel.ship", postTo("/shipments"), {
  recover: deleteFrom("/shipments"),
  verify: {
    after: "3s",
    async check(_order, { idempotencyKey: key }) {
      try {
        return { outcome: "succeeded", output: await call("GET", `/shipments/${key}`, key) };
      } catch (error) {
        return { outcome: error instanceof PartnerError && error.status === 404 ? "failed" : "unknown" };
      }
    },
  },
});

/**
 * With its id as the key, an order that is placed again gets its first result.
 * @param {Order} order
 */
function checkout(order) {
  return rollbackOnError(
    async () => {
      await reserve(order);
      await charge(order);
      const shipment = await ship(order);
      return { shipment: shipment.id };
    },
    { name: "checkout", key: order.id, inputs: order },
  );
}

const app = express();

app.post("/orders", express.json(), async (request, response) => {
  if (typeof request.body?.id !== "string") return response.status(400).json({ error: "An order needs an id." });
  try {
    return response.status(201).json(await checkout(request.body));
  } catch (error) {
    if (isRefusal(error)) return response.status(409).type("json").send(error.message);
    if (!(error instanceof EffectError)) throw error;
    if (["EFFECT_INVALID", "EFFECT_KEY_MISMATCH", "EFFECT_LIMIT_EXCEEDED"].includes(error.code)) {
      return response.status(422).json({ error: error.message });
    }
    // The order may be kept or undone in the end. Placing it again is safe, and tells which.
    return response.status(503).json({ error: error.code });
  }
});

const worker = await startWorker();
const server = app.listen(Number(process.env.PORT ?? 8080), "127.0.0.1", (error) => {
  if (error) throw error;
  const { port } = /** @type {import("node:net").AddressInfo} */ (server.address());
  console.log(`Listening on http://127.0.0.1:${port}`);
});

// The orders in hand end first, and then the worker's undos.
for (const signal of ["SIGINT", "SIGTERM"]) process.once(signal, () => server.close(() => worker.stop()));
