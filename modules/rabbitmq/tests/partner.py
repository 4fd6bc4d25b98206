"""The other side of a handler, with its own record of what was done to it."""
import collections
import contextlib
import json
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


class Requests(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def handle(self):
        with contextlib.suppress(OSError, json.JSONDecodeError):  # its client was killed
            super().handle()

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["content-length"])))
        self.send_response(getattr(self.server, self.path[1:])(body))
        self.send_header("content-length", "0")
        self.end_headers()

    def log_message(self, *_):
        pass


class Partner(ThreadingHTTPServer):
    """A handler charges for an order and then ships it. A test chooses the status of that, and of refunds."""
    request_queue_size = 256

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Requests)
        self.lock = threading.Lock()
        self.charges, self.refunded = {}, set()
        self.shipments = collections.defaultdict(list)  # the times of each order's tries
        self.inputs = {}
        self.on_ship = lambda order, tries: 200
        self.on_refund = lambda: 200
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def charge(self, body):
        with self.lock:
            self.charges[body["key"]] = body["order"]
        return 200

    def refund(self, body):
        status = self.on_refund()
        with self.lock:
            if status == 200:
                self.refunded.add(body["key"])
        return status

    def ship(self, body):
        order = body["order"]
        with self.lock:
            self.inputs[order] = body
            self.shipments[order].append(time.monotonic())
            tries = len(self.shipments[order])
        return self.on_ship(order, tries)

    def tries(self, order):
        with self.lock:
            return len(self.shipments[order])

    def standing(self):
        """How many charges of each order are not refunded."""
        with self.lock:
            return collections.Counter(order for key, order in self.charges.items() if key not in self.refunded)
