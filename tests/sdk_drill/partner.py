#!/usr/bin/env python3
"""A stand-in, on loopback, for a warehouse, a payment gateway and a carrier.

POST /BOOK makes an entry in `reservations`, `charges` or `shipments`, whose id is the Idempotency-Key header.
GET /BOOK/ID finds it, DELETE /BOOK/ID undoes it, and GET /BOOK lists the orders of those that stand.
The warehouse and the gateway answer a repeated key with its first answer. The carrier does it again.
The gateway refuses the card `declined`, and the carrier the address `Atlantis`.
"""
import argparse
import json
import random
import sys
import threading
import time
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

BOOKS = ("reservations", "charges", "shipments")
MISHAPS = ("fails before", "fails after", "hangs up after")


@dataclass
class Entry:
    book: str
    id: str
    order: str
    undos: int = 0


class Books:
    def __init__(self):
        self.by_order = {}
        self.by_id = {}
        self.answers = {}
        self.denied = set()
        self.lock = threading.Lock()

    def serve(self, method, path, key, order):
        """Returns the status and the body."""
        with self.lock:
            match method, path:
                case "GET", [book] if book in BOOKS:
                    return 200, [each.order for each in self.by_id.values() if each.book == book and not each.undos]
                case "GET", [book, id] if (book, id) in self.by_id:
                    return 200, {"id": id}
                case "GET", [book, id]:
                    self.denied.add((book, id))
                case "POST", ["shipments"] if key:
                    return self.enter("shipments", key, order)
                case "POST", [book] if book in BOOKS and key:
                    return self.once(key, lambda: self.enter(book, key, order))
                case "DELETE", [book, id] if (book, id) in self.by_id and key:
                    return self.once(key, lambda: self.undo(book, id))
            return 404, {"error": "not found"}

    def once(self, key, change):
        if key not in self.answers:
            self.answers[key] = change()
        return self.answers[key]

    def enter(self, book, id, order):
        if book == "charges" and order.get("card") == "declined":
            return 402, {"error": "the card was declined"}
        if book == "shipments" and order.get("address") == "Atlantis":
            return 422, {"error": "no carrier goes there"}
        self.by_id[book, id] = entry = Entry(book, id, order["id"])
        self.by_order.setdefault(entry.order, []).append(entry)
        return 201, {"id": id}

    def undo(self, book, id):
        self.by_id[book, id].undos += 1
        return 200, {"id": id}

    def late_entries(self):
        """Those that arrived after a GET had been told that there was none."""
        return self.denied & self.by_id.keys()

    def undos_of(self, order):
        with self.lock:
            return sum(entry.undos for entry in self.by_order.get(order, []))


class Request(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def serve(self):
        length = int(self.headers.get("content-length", 0))
        body = self.rfile.read(length)
        if len(body) < length:
            raise ConnectionResetError
        mishap = self.server.next_mishap()
        if mishap == "fails before":
            return self.answer(503, {"error": "unavailable"})
        self.server.dawdle()
        status, result = self.server.books.serve(
            self.command, self.path.split("/")[1:], self.headers.get("idempotency-key"), json.loads(body or "{}"))
        self.server.dawdle()
        if mishap == "hangs up after":
            self.close_connection = True
        elif mishap == "fails after":
            self.answer(500, {"error": "internal"})
        else:
            self.answer(status, result)

    do_GET = do_POST = do_DELETE = serve

    def answer(self, status, result):
        body = json.dumps(result).encode()
        self.send_response(status)
        self.send_header("content-type", "application/json")
        self.send_header("content-length", len(body))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


class Partner(ThreadingHTTPServer):
    request_queue_size = 256

    def __init__(self, port=0, seed=0, mishap_rate=0):
        super().__init__(("127.0.0.1", port), Request)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.books = Books()
        self.random = random.Random(seed)
        self.mishap_rate = mishap_rate

    def next_mishap(self):
        return self.random.choice(MISHAPS) if self.random.random() < self.mishap_rate else None

    def dawdle(self):
        """So that a fault often finds a request on its way in, or an answer on its way out."""
        time.sleep(self.random.uniform(0, 0.02))

    def handle_error(self, request, address):
        if not isinstance(sys.exception(), ConnectionError):
            super().handle_error(request, address)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--port", type=int, default=8081)
    Partner(parser.parse_args().port).serve_forever()
