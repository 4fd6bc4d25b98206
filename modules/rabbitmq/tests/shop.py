"""What the cases share: one broker, a manifest with a consumer, and pika as the other client."""
import collections
import json
import re
import textwrap
import threading
import uuid

import pika

from ebb_relays import Relay
from ebb_support import PATIENCE, EbbTest, free_port, request, wait_for
from partner import Partner

APPLICATION = """
kind: Telo.Application
metadata: { name: Shop }
imports:
  Console: ebb:console
  Effect: ebb:effect
  Http: ebb:http-client
  Journal: ebb:durable-journal-file
  Local: ebb:durable-local
  Queue: ebb:queue
  RabbitMQ: ebb:rabbitmq
  Run: ebb:run
variables:
  url: { env: BROKER, type: string }  # no secret, so only the driver keeps its password out of the log
  partner: { env: PARTNER, type: string }
  queue: { env: QUEUE, type: string }
  heartbeat: { env: HEARTBEAT, type: string, default: 15s }
targets: TARGETS
---
{ kind: RabbitMQ.Connection, metadata: { name: broker }, url: !cel variables.url, heartbeat: !cel variables.heartbeat }
"""

HANDLER = """
---
{ kind: Http.Client, metadata: { name: partner }, baseUrl: !cel variables.partner, timeout: 60000 }
---
{ kind: Http.Request, metadata: { name: send }, client: !ref partner, throwOnHttpError: true }
---
kind: Effect.Action
metadata: { name: charge }
id: shop.charge
execute:
  invoke: !ref send
  inputs: { method: POST, url: /charge, body: { order: !cel inputs.order, key: !cel effect.receiptId } }
  idempotent: the partner knows a charge by its key
recover:
  invoke: !ref send
  inputs: { method: POST, url: /refund, body: { key: !cel effect.receiptId } }
  idempotent: the partner knows a charge by its key
---
kind: Effect.Boundary
metadata: { name: fulfil }
steps:
  - { name: charge, invoke: !ref charge, inputs: { order: !cel inputs.order } }
  - { name: ship, invoke: !ref send, inputs: { method: POST, url: /ship, body: !cel inputs } }
outputs: { done: true }
"""

DeadLetter = collections.namedtuple("DeadLetter", "id code headers body properties")


def consumer(name="orders", **fields):
    fields = {"connection": "!ref broker", "queue": "!cel variables.queue", "handler": "!ref fulfil",
              "inputs": "{ order: !cel message.body.order, headers: !cel message.headers }",
              "retry": "{ attempts: 2, initialDelay: 10 }", **fields}
    lines = "".join(f"{field}: {value}\n" for field, value in fields.items())
    return f"---\nkind: Queue.Consumer\nmetadata: {{ name: {name} }}\n{lines}"


class LosingRelay(Relay):
    """Hangs up, once, instead of passing on the method `cue`. With `passes_cue` only the answer is lost."""
    ACK, PUBLISH = b"\0\x3c\0\x50", b"\0\x3c\0\x28"

    def __init__(self, target, cue, passes_cue=False):
        self.cue, self.passes_cue, self.has_cut = cue, passes_cue, threading.Event()
        super().__init__(target)

    def from_client(self, data):
        if self.has_cut.is_set() or self.cue not in data:
            return data
        self.has_cut.set()
        if not self.passes_cue:
            raise ConnectionAbortedError
        for link in self.links:
            if link.fileno() >= 0 and link.getsockname()[1] == self.port:
                link.shutdown(1)
        return data


class ShopTest(EbbTest):
    broker = None

    def setUp(self):
        super().setUp()
        self.queue = f"orders-{uuid.uuid4().hex[:8]}"
        self.partner = Partner()
        self.addCleanup(self.partner.server_close)
        self.addCleanup(self.partner.shutdown)
        self.release = threading.Event()
        self.addCleanup(self.release.set)
        self.connect()
        self.addCleanup(lambda: self.client.close())
        self.channel.queue_declare(self.queue, durable=True)
        self.env = {"BROKER": self.broker.url(), "PARTNER": f"http://127.0.0.1:{self.partner.server_port}",
                    "QUEUE": self.queue}

    def connect(self):
        self.client = self.broker.connect()
        self.channel = self.client.channel()
        self.channel.confirm_delivery()

    def through(self, relay):
        self.enterContext(relay)
        self.env["BROKER"] = self.broker.url(port=relay.port)
        return relay

    def hold(self, *_):
        """As `on_ship`: answers once the test releases it."""
        self.release.wait(PATIENCE)
        return 200

    def manifest(self, documents, targets="[!ref orders]"):
        return self.write("telo.yaml", APPLICATION.replace("TARGETS", targets) + textwrap.dedent(documents))

    def consume(self, *arguments, **fields):
        self.manifest(HANDLER + consumer(**fields))
        return self.resume(*arguments)

    def resume(self, *arguments):
        self.metrics_port = free_port()
        running = self.start("run", "telo.yaml", "--metrics", f"127.0.0.1:{self.metrics_port}", *arguments,
                             env=self.env)
        wait_for(lambda: "consuming" in running.log or running.process.poll() is not None, "the consumer")
        self.assertIn("consuming", running.log)
        return running

    def metric(self, name, label=""):
        text = request(self.metrics_port, "GET", "/metrics").body.decode()
        return float(re.search(rf"^ebb_queue_{name}{{.*{label}.*}} (\S+)$", text, re.MULTILINE)[1])

    def publish(self, order, body=None, queue=None, **properties):
        properties = {"message_id": order, "content_type": "application/json", "delivery_mode": 2, **properties}
        self.channel.basic_publish("", queue or self.queue, json.dumps({"order": order}) if body is None else body,
                                   pika.BasicProperties(**properties), mandatory=True)

    def wait_until_empty(self, queue=None):
        wait_for(lambda: self.broker.count(queue or self.queue) == 0, "the queue to be empty")

    def take_all(self, queue):
        taken = []
        while (got := self.channel.basic_get(queue, auto_ack=True))[0]:
            taken.append(got)
        return taken

    def dead_letters(self):
        """Takes them, once every message has come to its end."""
        self.wait_until_empty()
        return [DeadLetter(properties.message_id, properties.headers["x-ebb-error-code"], properties.headers, body,
                           properties) for _, properties, body in self.take_all(f"{self.queue}.dead")]

    def assert_ends(self, handled=(), dead=None):
        """`dead` has the code of each dead letter, by id."""
        letters = self.dead_letters()
        self.assertCountEqual([(letter.id, letter.code) for letter in letters], list((dead or {}).items()))
        self.assertEqual(self.partner.standing(), collections.Counter(handled))
        return letters
