"""The partner of __fixtures__/box_office.yaml. It keeps the truth, and loses some requests and some answers.

`POST /ORDER/THING/make` and `POST /ORDER/THING/undo` each take effect, unless their body repeats a `key`. A GET of
either path tells how often that was.
"""
import contextlib
import http.server
import json
import random
import threading
from collections import Counter

THINGS = frozenset({"seat", "payment", "ticket"})
# What becomes of a request: whether it takes effect, its status (None hangs up), and how often in a hundred.
FATES = {(True, 200): 88, (True, None): 4, (True, 503): 2, (False, None): 3, (False, 503): 3}
SOLD_OUT = 0.2  # the share of orders whose ticket is refused


class LossyPartner(http.server.ThreadingHTTPServer):
    request_queue_size = 128

    def __init__(self, seed):
        super().__init__(("127.0.0.1", 0), LossyRequest)
        self.seed = seed
        self.changed = threading.Condition()
        self.requests = Counter()  # by (order, thing, verb)
        self.effects = Counter()  # likewise, those that took effect
        self.keys = set()
        self.lost_answers = 0

    def receive(self, call, key):
        """Return the status to answer with, or None. The seed and the call decide, whatever the timing."""
        with self.changed:
            self.requests[call] += 1
            self.changed.notify_all()
            dice = random.Random(f"{self.seed} {call} {self.requests[call]}")
            if call[1:] == ("ticket", "make") and dice.random() < SOLD_OUT:
                return 422
            [(takes_effect, status)] = dice.choices(list(FATES), FATES.values())
            if takes_effect and key not in self.keys:
                self.effects[call] += 1
                self.lost_answers += status != 200
                if key:
                    self.keys.add(key)
            return status

    def count(self, order, thing, verb):
        with self.changed:
            return self.effects[order, thing, verb]

    def held_by(self, order):
        """Return the things that were made for the order and not undone."""
        with self.changed:
            return {thing for thing in THINGS if self.count(order, thing, "make") > self.count(order, thing, "undo")}

    def wait_for_requests(self, number, timeout):
        """Return true once that many more have arrived."""
        with self.changed:
            wanted = self.requests.total() + number
            return self.changed.wait_for(lambda: self.requests.total() >= wanted, timeout)


class LossyRequest(http.server.BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"  # connections are reused, which tempts a client to resend when one breaks
    disable_nagle_algorithm = True

    @property
    def call(self):
        return tuple(self.path.strip("/").split("/"))

    def handle(self):
        with contextlib.suppress(OSError):  # the caller may be killed at any point
            super().handle()

    def do_POST(self):
        length = int(self.headers.get("content-length", 0))
        body = self.rfile.read(length)
        is_whole = length > 0 and len(body) == length
        status = self.server.receive(self.call, json.loads(body).get("key")) if is_whole else None
        if status:
            self.answer(status, {})
        else:
            self.close_connection = True

    def do_GET(self):
        self.answer(200, {"count": self.server.count(*self.call)})

    def answer(self, status, body):
        text = json.dumps(body).encode()
        self.send_response(status)
        self.send_header("content-type", "application/json")
        self.send_header("content-length", str(len(text)))
        self.end_headers()
        self.wfile.write(text)

    def log_message(self, *_):
        pass
