#!/usr/bin/env python3
"""Stands in for all that the travel service talks to: logins, hotels, an airline, a payment gateway and mail.

GET /token/NAME logs a customer in, and GET / shows the books. The room `full` cannot be had. A payment of more than
900.00 does not go through. The gateway's webhook comes WEBHOOK_DELAY seconds after a charge; at 0, before its answer.
"""
import base64
import contextlib
import hmac
import json
import os
import threading
import time
import urllib.request
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

Answer = tuple[int, object]
MOST_CENTS = 90_000


def base64url(data: bytes) -> str:
    return base64.urlsafe_b64encode(data).rstrip(b"=").decode()


def token_for(customer: str) -> str:
    claims = {"iss": "https://login.example", "aud": "travel", "sub": customer, "exp": int(time.time()) + 3600}
    signed = ".".join(base64url(json.dumps(part).encode()) for part in ({"alg": "HS256"}, claims))
    return f"{signed}.{base64url(hmac.digest(os.environ['LOGIN_SECRET'].encode(), signed.encode(), 'sha256'))}"


def send_webhook(event: dict[str, object]) -> None:
    """Tries once a second for a minute, as a gateway goes on until it is answered."""
    body = json.dumps(event)
    for _ in range(60):
        now = int(time.time())
        signature = hmac.digest(os.environ["WEBHOOK_SECRET"].encode(), f"{now}.{body}".encode(), "sha256")
        headers = {"content-type": "application/json", "stripe-signature": f"t={now},v1={signature.hex()}"}
        url = os.environ.get("TRAVEL_URL", "http://127.0.0.1:8080") + "/webhooks/payments"
        with contextlib.suppress(OSError), urllib.request.urlopen(urllib.request.Request(url, body.encode(), headers)):
            return
        time.sleep(1)


class Partners(ThreadingHTTPServer):
    def __init__(self, port: int) -> None:
        super().__init__(("127.0.0.1", port), Request)
        self.reservations: dict[str, str | None] = {}
        # By idempotency key.
        self.payments: dict[str, int] = {}
        self.refunds: dict[str, str] = {}
        self.mails: dict[str, str] = {}

    def books(self) -> dict[str, object]:
        return {"reserved": sorted(name for name in self.reservations.values() if name),
                "charged": [cents for key, cents in self.payments.items() if key not in self.refunds.values()],
                "mailed": list(self.mails.values())}

    def reserve(self, reservation: str, name: str) -> Answer:
        if name == "full":
            return 409, {"error": "sold out"}
        self.reservations.setdefault(reservation, name)
        return 200, {}

    def charge(self, key: str, cents: int) -> Answer:
        self.payments.setdefault(key, cents)
        event = {"id": f"event-{key}", "payment": key, "paid": cents <= MOST_CENTS}
        if delay := float(os.environ.get("WEBHOOK_DELAY", "0")):
            threading.Timer(delay, send_webhook, [event]).start()
        else:
            send_webhook(event)
        return 200, {"id": key}

    def post(self, path: str, key: str, body: Any) -> Answer:
        match path:
            case "/payments":
                return self.charge(key, body["cents"])
            case "/refunds":
                self.refunds.setdefault(key, body["payment"])
            case "/mails":
                self.mails.setdefault(key, body["to"])
            case _:
                return 404, {"error": f"the stand-in has no {path}"}
        return 200, {}


class Request(BaseHTTPRequestHandler):
    server: Partners

    def do_GET(self) -> None:
        customer = self.path.removeprefix("/token/")
        self.answer(200, self.server.books() if self.path == "/" else token_for(customer))

    def do_PUT(self) -> None:
        self.answer(*self.server.reserve(self.path, self.body()["name"]))

    def do_DELETE(self) -> None:
        self.server.reservations[self.path] = None
        self.answer(200, {})

    def do_POST(self) -> None:
        self.answer(*self.server.post(self.path, self.headers["idempotency-key"], self.body()))

    def body(self) -> Any:
        return json.loads(self.rfile.read(int(self.headers["content-length"])))

    def answer(self, status: int, body: object) -> None:
        text = (body if isinstance(body, str) else json.dumps(body)).encode() + b"\n"
        self.send_response(status)
        self.send_header("content-type", "text/plain" if isinstance(body, str) else "application/json")
        self.send_header("content-length", str(len(text)))
        self.end_headers()
        self.wfile.write(text)


if __name__ == "__main__":
    Partners(int(os.environ.get("PARTNERS_PORT", "8081"))).serve_forever()
