"""A shop in which an order is reserved, charged and shipped, or none of the three, whatever dies when."""
import os
import signal
import threading
from typing import Any
from urllib.error import HTTPError

import ebb
from flask import Flask, request
from werkzeug.serving import ThreadedWSGIServer

from partner import Refusal, call

Order = dict[str, Any]
KEYED = "the partner answers a repeated key with its first answer"


def delete_from(path: str) -> ebb.Recover:
    return ebb.Recover(lambda undo: call("DELETE", f"{path}/{undo.output}", undo.idempotency_key), idempotent=KEYED)


@ebb.effect("stock.reserve", recover=delete_from("/reservations"), idempotent=KEYED)
def reserve(order: Order, execution: ebb.Execution) -> str:
    return call("POST", "/reservations", execution.idempotency_key, order)


@ebb.effect("payment.charge", recover=delete_from("/charges"), idempotent=KEYED,
            refused=lambda error: isinstance(error, Refusal))
def charge(order: Order, execution: ebb.Execution) -> str:
    return call("POST", "/charges", execution.idempotency_key, order)


def find_shipment(order: Order, execution: ebb.Execution) -> ebb.Verdict:
    key = execution.idempotency_key
    try:
        return ebb.Verdict("succeeded", call("GET", f"/shipments/{key}", key))
    except HTTPError as error:
        return ebb.Verdict("failed" if error.code == 404 else "unknown")


# The carrier would send a second parcel for a repeated key, so after a doubt Ebb asks it what happened.
@ebb.effect("parcel.ship", recover=delete_from("/shipments"), verify=find_shipment, verify_after="3s")
def ship(order: Order, execution: ebb.Execution) -> str:
    return call("POST", "/shipments", execution.idempotency_key, order)


def checkout(order: Order) -> dict[str, str]:
    reserve(order)
    charge(order)
    return {"shipment": ship(order)}


app = Flask(__name__)


@app.post("/orders")
def place_order() -> tuple[dict[str, str], int]:
    order = request.get_json()
    if not isinstance(order, dict) or not isinstance(order.get("id"), str):
        return {"error": "An order needs an id."}, 400
    try:
        # With its id as the key, an order that is placed again gets its first result.
        return ebb.run_once(order["id"], lambda: checkout(order), name="checkout", inputs=order), 201
    except Refusal as refusal:
        return {"error": str(refusal)}, 409
    except ebb.EffectError as error:
        if error.code in ("EFFECT_INVALID", "EFFECT_KEY_MISMATCH", "EFFECT_LIMIT_EXCEEDED"):
            return {"error": str(error)}, 422
        # The order may be kept or undone in the end. Placing it again is safe, and tells which.
        return {"error": error.code}, 503


def main() -> None:
    server = ThreadedWSGIServer("127.0.0.1", int(os.environ.get("PORT", 8080)), app)
    server.daemon_threads = False  # so that it waits for the orders in hand when it stops
    for number in signal.SIGINT, signal.SIGTERM:
        signal.signal(number, lambda *_: threading.Thread(target=server.shutdown).start())
    worker = ebb.start_worker()
    print(f"Listening on http://127.0.0.1:{server.port}", flush=True)
    server.serve_forever()
    worker.stop()


if __name__ == "__main__":
    main()
