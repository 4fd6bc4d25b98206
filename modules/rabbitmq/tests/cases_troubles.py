"""A consumer whose process, connection or queue goes away."""
import json
import time

from ebb_postgres import fresh_database
from ebb_relays import Relay
from ebb_support import wait_for
from shop import HANDLER, LosingRelay, ShopTest, consumer

QUEUE_A_MAIL = """\
  - name: mail
    invoke:
      kind: Effect.AfterKept
      action:
        kind: Effect.Action
        execute: { invoke: !ref send, inputs: { method: POST, url: /ship, body: { order: mail } } }
"""


class Troubles(ShopTest):
    def test_prefetch_bounds_the_work_also_across_connections(self):
        self.partner.on_ship = self.hold
        relay = self.through(Relay(self.broker.port))
        running = self.consume(prefetch=3)
        for order in "abcdef":
            self.publish(order)
        wait_for(lambda: len(self.partner.inputs) == 3, "three calls")
        self.assertEqual(self.broker.count(self.queue, "messages_ready"), 3)
        relay.hang_up()
        wait_for(lambda: "has its queue again" in running.log, "a new connection")
        wait_for(lambda: self.broker.count(self.queue, "messages_ready") == 3, "the redeliveries")
        self.assertEqual(len(self.partner.charges), 3)
        self.release.set()
        self.assert_ends("abcdef")
        self.assertEqual(len(self.partner.charges), 6)

    def test_a_lost_acknowledgement_repeats_nothing_though_the_broker_counts_deliveries(self):
        self.channel.queue_delete(self.queue)
        self.channel.queue_declare(self.queue, durable=True, arguments={"x-queue-type": "quorum"})
        self.through(LosingRelay(self.broker.port, LosingRelay.ACK))
        self.consume()
        self.publish("a", headers={"own": 1})
        wait_for(lambda: self.metric("deliveries_total", "handled") == 2, "the redelivery")
        self.assertEqual(self.partner.tries("a"), 1)

    def test_a_dead_letter_whose_acknowledgement_is_lost_is_neither_handled_nor_sent_again(self):
        self.partner.on_ship = lambda order, tries: 200 if tries > 3 else 503
        relay = self.through(LosingRelay(self.broker.port, LosingRelay.ACK))
        self.consume()
        self.publish("a")
        self.assert_ends([], {"a": "ERR_HTTP_STATUS"})
        self.assertTrue(relay.has_cut.is_set())

    def test_a_dead_letter_whose_confirmation_is_lost_is_looked_for_before_it_is_sent_again(self):
        dead = f"{self.queue}.dead"
        for arguments, ids in (None, "xya"), ({"x-queue-type": "quorum"}, "xyaa"):
            with self.subTest(arguments):
                self.channel.queue_delete(dead)
                self.channel.queue_declare(dead, durable=True, arguments=arguments)
                for earlier in "xy":
                    self.publish(earlier, queue=dead)
                relay = self.through(LosingRelay(self.broker.port, LosingRelay.PUBLISH, passes_cue=True))
                running = self.consume()
                self.publish("a", "{")
                wait_for(lambda: self.metric("deliveries_total", "dead_lettered"), "the dead letter")
                self.assertEqual(running.stop(), 0)
                self.assertTrue(relay.has_cut.is_set())
                self.assertEqual([properties.message_id for _, properties, _ in self.take_all(dead)], list(ids))

    def test_the_key_of_a_killed_process_is_waited_for_and_costs_no_attempt(self):
        self.env |= {"EBB_LEDGER": self.enterContext(fresh_database()), "EBB_LEASE": "2s"}
        self.partner.on_ship = lambda order, tries: 200 if tries > 1 else self.hold()
        first = self.consume(retry="{ attempts: 0 }")
        self.publish("a")
        wait_for(lambda: self.partner.tries("a"), "the call")
        self.resume()
        first.kill()
        self.assert_ends(["a"])
        self.assertEqual(len(self.partner.refunded), 1)

    def test_a_message_that_kills_the_process_is_given_up_and_its_neighbours_are_not(self):
        def ship(order, _):
            if order == "fatal":
                time.sleep(0.1)
                wait_for(lambda: len(lives) > len(deaths), "the start to be noticed")
                deaths.append(lives[-1].kill())
            else:
                time.sleep(0.3)
            return 200

        def live_on():
            if len(deaths) == len(lives):
                lives.append(self.resume())
            return self.broker.count(self.queue) == 0

        self.partner.on_ship = ship
        deaths = []
        lives = [self.consume()]
        for order in "a", "fatal", "b":
            self.publish(order)
        wait_for(live_on, "the queue to be empty")
        wait_for(lambda: not self.partner.standing()["fatal"], "the last undo")
        self.assert_ends("ab", {"fatal": "ERR_QUEUE_MESSAGE_FATAL"})
        self.assertEqual(len(deaths), 5)
        wait_for(lambda: json.loads(self.ebb("effects", "groups", "--json").stdout)["scopes"] == 0, "nothing listed")

    def test_a_message_whose_boundary_was_kept_before_the_last_death_is_no_dead_letter(self):
        def ship(order, tries):
            if order == "mail" or tries < 5:
                wait_for(lambda: len(lives) > len(deaths), "the start to be noticed")
                deaths.append(lives[-1].kill())
            return 200

        self.partner.on_ship = ship
        self.manifest(HANDLER.replace("outputs:", QUEUE_A_MAIL + "outputs:") + consumer())
        deaths, lives = [], [self.resume()]
        self.publish("a")
        for count in range(1, 6):
            wait_for(lambda: len(deaths) == count, "a death")
            lives.append(self.resume())
        self.assert_ends(["a"])

    def test_a_first_failure_during_a_shutdown_is_counted(self):
        self.partner.on_ship = lambda *_: self.hold() and 400
        running = self.consume(prefetch=2, retry="{ attempts: 0 }")
        self.publish("a")
        wait_for(lambda: self.partner.tries("a"), "the call")
        running.process.terminate()
        wait_for(lambda: self.broker.count(self.queue, "consumers") == 0, "the shutdown")
        self.release.set()
        self.assertEqual(running.process.wait(), 0, running.log)
        self.resume()
        self.assert_ends([], {"a": "ERR_HTTP_STATUS"})
        self.assertEqual(self.partner.tries("a"), 1)

    def test_shutdown_finishes_the_calls_in_hand_and_gives_back_the_rest_at_once(self):
        self.partner.on_ship = lambda order, _: self.hold() if order == "slow" else 503
        running = self.consume(prefetch=2, retry="{ initialDelay: 30000, jitter: none }")
        for order in "slow", "waiting", "later":
            self.publish(order)
        wait_for(lambda: self.partner.tries("slow") and "tried again" in running.log, "both calls")
        running.process.terminate()
        wait_for(lambda: self.broker.count(self.queue, "messages_ready") == 2, "the waiting message")
        self.release.set()
        self.assertEqual(running.process.wait(), 0, running.log)
        self.assertEqual([properties.message_id for _, properties, _ in self.take_all(self.queue)],
                         ["waiting", "later"])
        self.assertEqual(self.partner.standing(), {"slow": 1})

    def test_a_call_that_outlasts_the_grace_period_is_undone_and_is_no_failure(self):
        self.partner.on_ship = lambda order, tries: 200 if tries > 2 else self.hold()
        self.publish("a")
        for tries in 1, 2:
            running = self.consume("--grace", "50ms", retry="{ attempts: 0 }")
            wait_for(lambda: self.partner.tries("a") == tries, "the call")
            self.assertEqual(running.stop(), 0, running.log)
        self.resume()
        self.assert_ends(["a"])

    def test_heartbeats_go_on_under_a_slow_handler_and_find_a_broker_that_has_vanished(self):
        self.partner.on_ship = self.hold
        self.env["HEARTBEAT"] = "1s"
        relay = self.through(Relay(self.broker.port))
        running = self.consume()
        self.publish("a")
        time.sleep(3.5)  # either side would have given up by now
        self.assertNotIn("lost its queue", running.log)
        relay.gone.set()
        wait_for(lambda: "missed two heartbeats" in running.log, "the silence to be noticed")
        relay.gone.clear()
        self.release.set()
        self.assert_ends(["a"])
        self.assertEqual(self.partner.tries("a"), 1)

    def test_a_backoff_longer_than_the_brokers_consumer_timeout_keeps_its_count_and_its_pace(self):
        self.partner.on_ship = lambda *_: 503
        with self.broker.consumer_timeout(300):
            running = self.consume(retry="{ attempts: 2, initialDelay: 700, factor: 1, jitter: none }")
            self.publish("a")
            wait_for(lambda: self.metric("deliveries_total", "dead_lettered"), "the dead letter")
        self.assert_ends([], {"a": "ERR_HTTP_STATUS"})
        self.assertIn("PRECONDITION_FAILED", running.log)
        first, second, third = self.partner.shipments["a"]
        self.assertGreater(min(second - first, third - second), 0.69)

    def test_deleted_queues_are_made_again(self):
        running = self.consume()
        self.channel.queue_delete(self.queue)
        wait_for(lambda: "has its queue again" in running.log, "a new subscription")
        self.assertIn("when a queue is deleted", running.log)
        self.channel.queue_delete(f"{self.queue}.dead")
        self.publish("a")
        self.publish("broken", "{")
        self.assert_ends(["a"], {"broken": "ERR_QUEUE_MESSAGE_INVALID"})
        self.assertEqual(self.metric("consumers"), 1)

    def test_a_memory_alarm_holds_up_only_the_dead_letters(self):
        self.publish("broken", "{")
        for order in "abcd":
            self.publish(order)
        with self.broker.memory_alarm():
            self.consume(prefetch=2)
            wait_for(lambda: self.broker.count(self.queue) == 1, "the others")
        self.assert_ends("abcd", {"broken": "ERR_QUEUE_MESSAGE_INVALID"})
