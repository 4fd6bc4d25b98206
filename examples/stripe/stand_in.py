#!/usr/bin/env python3
"""Stands in for the two calls of Stripe's API that the shop makes. GET / shows its books."""
import json
import os
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl

Answer = tuple[int, object]
Form = dict[str, str]


def refusal(status: int, kind: str, message: str) -> Answer:
    return status, {"error": {"type": kind, "message": message}}


class StandIn(ThreadingHTTPServer):
    def __init__(self, port: int) -> None:
        super().__init__(("127.0.0.1", port), Request)
        self.charges: list[str] = []
        self.refunds: list[str] = []
        self._answers: dict[str, Answer] = {}
        self._lock = threading.Lock()

    def post(self, path: str, key: str, form: Form) -> Answer:
        """Like Stripe, it answers a repeated key with its first answer."""
        calls = {"/v1/payment_intents": self._charge, "/v1/refunds": self._refund}
        if path not in calls:
            return refusal(404, "invalid_request_error", f"the stand-in has no {path}")
        with self._lock:
            if key not in self._answers:
                self._answers[key] = calls[path](form)
            return self._answers[key]

    def _charge(self, form: Form) -> Answer:
        if form["payment_method"] != "pm_card_visa":
            return refusal(402, "card_error", "The card was declined.")
        self.charges.append(f"pi_{len(self.charges) + 1}")
        return 200, {"id": self.charges[-1], "object": "payment_intent", "status": "succeeded"}

    def _refund(self, form: Form) -> Answer:
        if form["payment_intent"] not in self.charges:
            return refusal(400, "invalid_request_error", "There is no such payment.")
        self.refunds.append(form["payment_intent"])
        return 200, {"id": f"re_{len(self.refunds)}", "object": "refund", "status": "succeeded"}


class Request(BaseHTTPRequestHandler):
    server: StandIn

    def do_GET(self) -> None:
        self.answer(200, {"charges": self.server.charges, "refunds": self.server.refunds})

    def do_POST(self) -> None:
        form = dict(parse_qsl(self.rfile.read(int(self.headers["content-length"])).decode()))
        self.answer(*self.server.post(self.path, self.headers["idempotency-key"], form))

    def answer(self, status: int, body: object) -> None:
        text = json.dumps(body).encode() + b"\n"
        self.send_response(status)
        self.send_header("content-type", "application/json")
        self.send_header("content-length", str(len(text)))
        self.end_headers()
        self.wfile.write(text)


if __name__ == "__main__":
    StandIn(int(os.environ.get("STAND_IN_PORT", "12111"))).serve_forever()
