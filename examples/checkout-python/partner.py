"""The client of the warehouse, the payment gateway and the carrier. It knows nothing of Ebb."""
import json
import os
from urllib.error import HTTPError
from urllib.request import Request, urlopen

URL = os.environ.get("PARTNER", "http://127.0.0.1:8081")


class Refusal(Exception):
    """The partner turned the request down, so it changed nothing."""


def call(method: str, path: str, idempotency_key: str, body: object = None) -> str:
    """Returns the id of the reservation, the charge or the shipment."""
    headers = {"content-type": "application/json", "idempotency-key": idempotency_key}
    data = None if body is None else json.dumps(body).encode()
    try:
        with urlopen(Request(URL + path, data, headers, method=method), timeout=2) as response:
            return str(json.load(response)["id"])
    except HTTPError as error:
        if error.code in (402, 422):
            raise Refusal(json.load(error)["error"]) from error
        raise
