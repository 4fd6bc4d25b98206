"""Connecting, and what a publisher's caller and the ledger learn."""
import json
import textwrap

from ebb_support import free_port
from shop import LosingRelay, ShopTest

ACTION = """
---
kind: Effect.Action
metadata: { name: announce }
id: shop.announce
execute:
  invoke: !ref publisher
  inputs: { body: { key: !cel effect.idempotencyKey } }
"""
REPEATED = "  idempotent: consumers know a message by its id\n  retry: { attempts: 1, initialDelay: 0 }\n"


def publisher(fields="queue: !cel variables.queue"):
    return f"---\n{{ kind: Queue.Publisher, metadata: {{ name: publisher }}, connection: !ref broker, {fields} }}\n"


class Publishing(ShopTest):
    def run_steps(self, documents, *steps):
        """Prints the code of each step's error, or `ok`."""
        tried = "".join(textwrap.dedent(f"""
            - name: try{index}
              try:
                - {{ name: call{index}, {step} }}
                - {{ name: ok{index}, invoke: !ref Console.writeLine, inputs: {{ output: ok }} }}
              catch: [{{ name: no{index}, invoke: !ref Console.writeLine, inputs: {{ output: !cel error.code }} }}]
            """) for index, step in enumerate(steps))
        main = f"---\nkind: Run.Sequence\nmetadata: {{ name: main }}\nsteps:{tried}"
        done = self.ebb("run", self.manifest(documents + main, "[!ref main]"), env=self.env)
        self.assertEqual(done.returncode, 0, done.stderr)
        return done.stdout.split()

    def send(self, *inputs, fields="queue: !cel variables.queue"):
        return self.run_steps(publisher(fields), *(f"invoke: !ref publisher, inputs: {each}" for each in inputs))

    def announce(self, fields="queue: !cel variables.queue", declared=""):
        return self.run_steps(publisher(fields) + ACTION + declared, "invoke: !ref announce")

    def test_another_client_reads_what_is_published(self):
        outcomes = self.send("{ body: { n: 1 }, id: one, correlationId: c, headers: { a: [1, true, { b: é }] } }",
                             f"{{ body: {'x' * 300_000}, contentType: text/csv }}", "{ body: !cel \"b'\\\\xff'\" }")
        self.assertEqual(outcomes, ["ok"] * 3)
        (_, first, as_json), (_, second, text), (_, third, raw) = self.take_all(self.queue)
        self.assertEqual([json.loads(as_json), text, raw], [{"n": 1}, b"x" * 300_000, b"\xff"])
        self.assertEqual([each.content_type for each in (first, second, third)],
                         ["application/json", "text/csv", "application/octet-stream"])
        self.assertEqual((first.message_id, first.correlation_id, first.delivery_mode, first.headers),
                         ("one", "c", 2, {"a": [1, True, {"b": "é"}]}))
        self.assertNotEqual(second.message_id, third.message_id)

    def test_a_message_that_fails_leaves_the_next_alone(self):
        self.channel.queue_bind(self.queue, "amq.topic", f"{self.queue}.*")
        routed = f"routingKey: {self.queue}.paid, body: a"
        outcomes = self.send("{ routingKey: nowhere, body: a }", f"{{ {routed}, id: {'x' * 256} }}",
                             f"{{ {routed}, headers: {{ {'x' * 256}: 1 }} }}", f"{{ {routed}, headers: {{ CC: 1 }} }}",
                             f"{{ {routed} }}", fields="exchange: amq.topic")
        self.assertEqual(outcomes, ["ERR_QUEUE_UNROUTABLE", "ERR_QUEUE_MESSAGE_INVALID", "ERR_QUEUE_MESSAGE_INVALID",
                                    "ERR_QUEUE_REFUSED", "ok"])
        self.assertEqual(len(self.take_all(self.queue)), 1)

    def test_many_calls_at_once_each_get_their_own_answer(self):
        self.channel.queue_bind(self.queue, "amq.direct", self.queue)
        everyone = """
            ---
            kind: Run.Iteration
            metadata: { name: everyone }
            collection: !cel range(600)
            concurrency: 600
            steps:
              - name: one
                try:
                  - name: send
                    invoke: !ref publisher
                    inputs: { body: !cel item, routingKey: !cel "item % 3 == 0 ? 'nowhere' : variables.queue" }
                catch: [{ name: say, invoke: !ref Console.writeLine, inputs: { output: !cel string(item) } }]
            """
        *failed, _ = self.run_steps(publisher("exchange: amq.direct, timeout: 60s") + textwrap.dedent(everyone),
                                    "invoke: !ref everyone")
        self.assertEqual(sorted(map(int, failed)), list(range(0, 600, 3)))
        self.assertEqual(sorted(int(body) for *_, body in self.take_all(self.queue)), [n for n in range(600) if n % 3])

    def test_an_action_fails_plainly_only_if_no_queue_can_have_its_message(self):
        full = f"{self.queue}-full"
        self.channel.queue_declare(full, arguments={"x-max-length": 0, "x-overflow": "reject-publish"})
        self.assertEqual(self.announce("queue: absent"), ["ERR_QUEUE_UNROUTABLE"])
        self.assertEqual(self.announce("exchange: absent"), ["ERR_QUEUE_REFUSED"])
        self.assertEqual(self.announce(f"queue: {full}"), ["EFFECT_OUTCOME_AMBIGUOUS"])
        self.channel.exchange_declare(self.queue, "fanout")
        for queue in self.queue, full:
            self.channel.queue_bind(queue, self.queue)
        self.assertEqual(self.announce(f"exchange: {self.queue}"), ["EFFECT_OUTCOME_AMBIGUOUS"])
        self.assertEqual(len(self.take_all(self.queue)), 1)

    def test_a_lost_confirmation_is_doubt(self):
        self.through(LosingRelay(self.broker.port, LosingRelay.PUBLISH, passes_cue=True))
        self.assertEqual(self.announce(), ["EFFECT_OUTCOME_AMBIGUOUS"])

    def test_each_send_of_a_change_has_its_idempotency_key_as_the_id(self):
        self.through(LosingRelay(self.broker.port, LosingRelay.PUBLISH, passes_cue=True))
        self.assertEqual(self.announce(declared=REPEATED), ["ok"])
        (_, first, body), (_, second, _) = self.take_all(self.queue)
        self.assertEqual([first.message_id, second.message_id], [json.loads(body)["key"]] * 2)

    def test_a_broker_that_blocks_leaves_one_message_in_doubt_and_gets_no_more(self):
        with self.broker.memory_alarm():
            outcomes = self.send("{ body: a }", "{ body: b }", fields="queue: !cel variables.queue, timeout: 2s")
        self.assertEqual(outcomes, ["ERR_QUEUE_UNCONFIRMED", "ERR_QUEUE_UNAVAILABLE"])
        self.assertNotIn(b"b", [body for *_, body in self.take_all(self.queue)])

    def test_tls_carries_messages_to_a_broker_whose_certificate_is_trusted(self):
        self.env |= {"BROKER": self.broker.url("amqps", "localhost", self.broker.tls_port) + "/%2F",
                     "SSL_CERT_FILE": str(self.broker.certificate)}
        self.assertEqual(self.send(f"{{ body: {{ order: a, padding: {'x' * 300_000} }} }}"), ["ok"])
        self.consume()
        self.assert_ends(["a"])

    def test_a_start_that_fails_names_the_cause_and_never_the_password(self):
        url, tls_port = self.broker.url, self.broker.tls_port
        trusting = {"SSL_CERT_FILE": str(self.broker.certificate)}
        for broker, env, phrase in [
                (url(password="w0rd"), {}, "ACCESS_REFUSED"),
                (url() + "/absent", {}, "vhost absent not found"),
                (url(port=free_port()), {}, "Connection refused"),
                (url("amqps", "localhost", tls_port), {}, "certificate is not trusted"),
                (url("amqps", "127.0.0.1", tls_port), trusting, "IP address mismatch"),
                (url("amqps", "localhost", tls_port), {"SSL_CERT_FILE": "absent.pem"}, "read from absent.pem"),
                (url(port=tls_port), {}, "unavailable"),
                (url("amqps"), {}, "unavailable"),
                (url(password="12/w0rd"), {}, "%2F"),
                (url(password="w0rd#"), {}, "%23"),
                (url("http"), {}, "must begin with amqp://"),
                (url() + "?verify=verify_none", {}, "not implemented"),
                (url(), {"HEARTBEAT": "1500ms"}, "whole seconds")]:
            with self.subTest(broker):
                done = self.ebb("run", self.manifest("", "[]"), env={**self.env, **env, "BROKER": broker})
                self.assertEqual(done.returncode, 1)
                self.assertIn(phrase, done.stderr)
                self.assertNotIn("w0rd", done.stderr)

    def test_librabbitmq_is_loaded_only_for_a_connection(self):
        watching = {**self.env, "LD_DEBUG": "files"}
        self.assertIn("librabbitmq", self.ebb("run", self.manifest("", "[]"), env=watching).stderr)
        plain = self.write("plain.yaml", "{ kind: Telo.Application, metadata: { name: Plain } }")
        self.assertNotIn("librabbitmq", self.ebb("run", plain, env=watching).stderr)
