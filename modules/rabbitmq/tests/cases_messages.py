"""What a consumer makes of each kind of message."""
import datetime
import json
import struct

import pika

from ebb_support import wait_for
from shop import HANDLER, ShopTest, consumer

WORKFLOW = """
---
{ kind: Journal.Journal, metadata: { name: journal }, directory: runs }
---
kind: Local.Workflow
metadata: { name: later }
journal: !ref journal
steps: [{ name: fulfil, invoke: !ref fulfil, inputs: !cel inputs }]
"""


class DeepHeaders(pika.BasicProperties):
    """Lists nested as deeply as a frame allows, which pika cannot write."""

    def encode(self):
        levels = 25_000
        nested = b"".join(b"A" + struct.pack(">I", 5 * inside) for inside in reversed(range(levels)))
        table = b"\4deep" + nested
        return [struct.pack(">HI", self.FLAG_HEADERS | self.FLAG_MESSAGE_ID, len(table)), table, b"\4deep"]


class Messages(ShopTest):
    def test_a_repeated_id_runs_once_and_another_body_under_it_is_a_dead_letter(self):
        self.consume()
        for _ in range(5):
            self.publish("a")
        self.wait_until_empty()
        self.publish("a", json.dumps({"order": "b"}))
        self.assert_ends(["a"], {"a": "EFFECT_KEY_MISMATCH"})
        self.assertEqual(self.partner.tries("a"), 1)
        self.assertEqual([self.metric("deliveries_total", name) for name in ("handled", "dead_lettered")], [5, 1])

    def test_two_queues_that_feed_one_boundary_do_not_share_their_ids(self):
        other = f"{self.queue}-other"
        self.channel.queue_declare(other)
        self.manifest(HANDLER + consumer() + consumer("others", queue=other), "[!ref orders, !ref others]")
        self.resume()
        self.publish("1", json.dumps({"order": "a"}))
        self.publish("1", json.dumps({"order": "b"}), queue=other)
        self.wait_until_empty(other)
        self.assert_ends(["a", "b"])

    def test_expressions_see_the_message(self):
        self.consume(inputs="{ order: !cel message.id, seen: !cel message }")
        headers = {"text": "é", "count": -3, "flag": True, "list": [1, {"deep": None}], "raw": b"\xff",
                   "when": datetime.datetime(2020, 1, 2, 3, 4, 5)}
        self.publish("json", '\ufeff{"n": 9007199254740993}'.encode(), headers=headers, correlation_id="c",
                     content_type="Application/Order+JSON; charset=utf-8")
        self.publish("text", "{not json", content_type=None)
        self.publish("bytes", b"\xff\0", content_type=None)
        self.publish("empty", b"", content_type="text/plain")
        self.publish("long", "x" * 500_000, content_type="text/plain")
        self.assert_ends(["json", "text", "bytes", "empty", "long"])
        seen = {order: inputs["seen"] for order, inputs in self.partner.inputs.items()}
        self.assertEqual(seen.pop("json"), {
            "id": "json", "body": {"n": 9007199254740993}, "routingKey": self.queue, "correlationId": "c",
            "contentType": "Application/Order+JSON; charset=utf-8",
            "headers": {**headers, "raw": "/w==", "when": "2020-01-02T03:04:05Z"}})
        self.assertEqual({order: message["body"] for order, message in seen.items()},
                         {"text": "{not json", "bytes": "/wA=", "empty": "", "long": "x" * 500_000})

    def test_the_id_may_come_from_a_body_without_a_content_type(self):
        self.consume(id="!cel message.body.order", bodyType="json")
        for order in 7, 7, "":
            self.publish(order, message_id=None, content_type=None)
        self.assert_ends([7], {None: "ERR_QUEUE_MESSAGE_ID_MISSING"})

    def test_what_cannot_be_read_is_a_dead_letter_at_once_and_whole(self):
        self.consume(maxBytes=1000)
        large = json.dumps({"order": "large", "padding": "x" * 300_000}).encode()
        self.publish("large", large)
        self.publish("broken", "{")
        self.publish("other", "{}")
        self.channel.basic_publish("", self.queue, "{}", DeepHeaders())
        self.publish("full", "{", headers={"padding": "x" * 130_950})
        for _ in range(2):
            self.publish("nameless", message_id=None)
        letters = self.dead_letters()
        self.assertCountEqual([(letter.id, letter.code) for letter in letters], [
            ("large", "ERR_QUEUE_MESSAGE_TOO_LARGE"), ("broken", "ERR_QUEUE_MESSAGE_INVALID"),
            ("other", "ERR_CEL_EVALUATION"), ("deep", "ERR_QUEUE_MESSAGE_INVALID"),
            ("full", "ERR_QUEUE_MESSAGE_INVALID"), *[(None, "ERR_QUEUE_MESSAGE_ID_MISSING")] * 2])
        self.assertIn(large, [letter.body for letter in letters])
        self.assertEqual(self.partner.charges, {})

    def test_a_failure_is_retried_with_backoff_and_then_dead_lettered_with_its_reason(self):
        self.partner.on_ship = lambda order, tries: 200 if order == "flaky" and tries == 3 else 503
        self.consume(retry="{ attempts: 2, initialDelay: 100, jitter: none }")
        self.publish("flaky")
        self.publish("bad", headers={"own": 1}, expiration="60000", user_id="shop", app_id="till")
        [letter] = self.assert_ends(["flaky"], {"bad": "ERR_HTTP_STATUS"})
        first, second, third = self.partner.shipments["bad"]
        self.assertGreater(second - first, 0.09)
        self.assertGreater(third - second, 0.19)
        self.assertIn("503", letter.headers["x-ebb-error-message"])
        self.assertEqual([letter.headers[name] for name in ("own", "x-ebb-attempts", "x-ebb-queue")],
                         [1, 3, self.queue])
        self.assertEqual((letter.properties.expiration, letter.properties.app_id), (None, "till"))
        self.assertEqual(self.metric("failed_attempts_total"), 5)

    def test_only_the_dead_letter_itself_has_a_new_chance_even_under_new_inputs(self):
        self.partner.on_ship = lambda order, tries: 200 if tries > 1 else 400
        running = self.consume(retry="{ nonRetryable: [ERR_HTTP_STATUS] }")
        for _ in range(2):
            self.publish("a", headers={"own": 1})
            self.wait_until_empty()
        self.assert_ends([], {"a": "ERR_HTTP_STATUS"})
        self.publish("a")
        [letter] = self.assert_ends([], {"a": "ERR_HTTP_STATUS"})
        self.assertEqual((self.partner.tries("a"), running.stop()), (1, 0))
        self.consume(inputs="{ order: !cel message.body.order, mended: true }")
        for _ in range(2):
            self.channel.basic_publish("", self.queue, letter.body, letter.properties)
        self.assert_ends(["a"])

    def test_messages_that_differ_only_in_a_computed_id_are_retried_apart(self):
        self.partner.on_ship = lambda order, tries: 200 if tries > 1 else 503
        self.consume(id="!cel message.correlationId", inputs="{ order: !cel message.correlationId }")
        for order in "abc":
            self.publish(None, "{}", correlation_id=order)
        self.assert_ends("abc")

    def test_a_header_does_not_overrule_the_key_that_an_exchange_routed_by(self):
        self.channel.queue_bind(self.queue, "amq.direct", "public")
        self.consume(inputs="{ order: !cel message.routingKey }")
        forged = pika.BasicProperties(message_id="a", headers={"x-ebb-routing-key": "admin"})
        self.channel.basic_publish("amq.direct", "public", "", forged)
        self.assert_ends(["public"])

    def test_a_partial_rollback_holds_the_retry_back_until_it_is_finished(self):
        self.partner.on_ship = lambda order, tries: 200 if tries > 1 else 400
        self.partner.on_refund = lambda: 200 if self.release.is_set() else 503
        self.consume(retry="{ attempts: 1, initialDelay: 0 }")
        self.publish("a")
        wait_for(lambda: self.metric("attempt_duration_seconds_count") >= 4, "calls that find the key unsettled")
        self.assertEqual(self.partner.tries("a"), 1)
        self.release.set()
        self.assert_ends(["a"])

    def test_a_key_that_stays_unsettled_is_not_waited_for_for_ever(self):
        self.partner.on_ship = lambda *_: 400
        self.partner.on_refund = lambda: 503
        self.consume(settleTimeout="200ms")
        self.publish("a")
        [letter] = self.assert_ends(["a"], {"a": "EFFECT_KEY_UNSETTLED"})
        self.assertIn("ebb effects show", letter.headers["x-ebb-error-message"])

    def test_a_workflow_starts_one_run_for_each_id(self):
        self.manifest(HANDLER + WORKFLOW + consumer(handler="!ref later"))
        running = self.resume()
        for order in "aab":
            self.publish(order)
        self.wait_until_empty()
        wait_for(lambda: self.partner.tries("a") and self.partner.tries("b"), "the runs")
        self.assertEqual(running.stop(), 0)
        self.assert_ends(["a", "b"])

    def test_what_could_not_run_once_is_refused_at_the_start(self):
        for fields, phrase in [({"inputs": "{ order: !cel uuidv4() }"}, "calls uuidv4()"),
                               ({"handler": "!ref send", "inputs": "{}"}, "key"),
                               ({"deadLetterQueue": self.queue}, "own queue"),
                               ({"queue": "amq.mine"}, "ACCESS_REFUSED")]:
            with self.subTest(phrase):
                done = self.ebb("run", self.manifest(HANDLER + consumer(**fields)), env=self.env)
                self.assertEqual(done.returncode, 1)
                self.assertIn(phrase, done.stderr)

    def test_the_checker_knows_that_no_zone_reaches_a_handler(self):
        done = self.ebb("check", self.write("telo.yaml", """
            kind: Telo.Application
            metadata: { name: Shop }
            imports: { Effect: "ebb:effect", Queue: "ebb:queue", RabbitMQ: "ebb:rabbitmq", Sql: "ebb:sql",
                       SQLite: "ebb:sqlite" }
            ---
            { kind: SQLite.Connection, metadata: { name: db }, file: shop.db }
            ---
            { kind: Sql.Command, metadata: { name: other }, connection: !ref db }
            ---
            { kind: Sql.Transaction, metadata: { name: tx }, connection: !ref db, steps: !ref other }
            ---
            kind: Queue.Consumer
            metadata: { name: orders }
            connection: { kind: RabbitMQ.Connection, url: "amqp://127.0.0.1" }
            queue: orders
            handler:
              kind: Effect.Boundary
              steps: [{ name: pay, invoke: { kind: Sql.Command, transaction: !ref tx }, inputs: { sql: SELECT 1 } }]
            """))
        self.assertRegex(done.stdout + done.stderr, "ZONE_REQUIREMENT_UNSATISFIED.*orders")
