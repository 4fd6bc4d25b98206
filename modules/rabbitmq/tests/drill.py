"""2,000 messages, while Ebb is killed 20 times and the broker restarts twice. The partner and pika judge."""
import collections
import json
import random
import time

import pika

from ebb_support import wait_for
from shop import ShopTest

MESSAGES, KILLS, ATTEMPTS = 2000, 20, 3
# How many of an order's tries the partner fails. After `late`, a dead letter that ran again would succeed.
FAILURES = {"good": 0, "flaky": 1, "late": ATTEMPTS, "bad": float("inf")}


def kind_of(order):
    return order.partition("-")[0]


class Drill(ShopTest):
    def fill_queue(self, orders):
        """In one transaction, since a confirmation for each would take most of the drill's time."""
        channel = self.client.channel()
        channel.tx_select()
        for order in orders:
            channel.basic_publish("", self.queue, json.dumps({"order": order}), pika.BasicProperties(
                message_id=order, content_type="application/json", delivery_mode=2))
        channel.tx_commit()

    def test_each_message_is_handled_once_or_dead_lettered(self):
        chance = random.Random(18)
        kinds = chance.choices(list(FAILURES), [85, 9, 3, 3], k=MESSAGES)
        orders = [f"{kind}-{number}" for number, kind in enumerate(kinds)]
        self.fill_queue(orders)

        def ship(order, tries):
            time.sleep(0.01)  # so that a kill finds calls in hand
            return 503 if tries <= FAILURES[kind_of(order)] else 200

        self.partner.on_ship = ship
        running = self.consume()
        # The orderly one is first: killed seconds after it made a queue, RabbitMQ 3.10 sometimes forgets that queue.
        restarts = {KILLS // 3: self.broker.stop, 2 * KILLS // 3: self.broker.kill}
        for kill in range(KILLS):
            self.let_begin(running, chance.randint(50, 90))
            if kill in restarts:
                restarts[kill]()
                self.broker.start()
                wait_for(lambda: "has its queue again" in running.log, "the consumer to connect again")
                self.let_begin(running, 30)
            running.kill()
            running = self.resume()
        self.connect()
        letters = self.dead_letters()
        self.assertEqual(running.stop(), 0)
        self.judge(orders, letters)

    def let_begin(self, running, count):
        """Waits until the partner has heard of that many more orders."""
        goal = len(self.partner.inputs) + count
        self.assertLess(goal, MESSAGES, "the messages ran out before the kills did")
        deadline = time.monotonic() + 60
        while len(self.partner.inputs) < goal:
            self.assertLess(time.monotonic(), deadline, running.log)
            time.sleep(0.002)

    def judge(self, orders, letters):
        standing = self.partner.standing()
        dead = collections.Counter(letter.id for letter in letters)
        ends = {order: (standing[order], dead[order]) for order in orders}
        allowed = {"good": [(1, 0)], "flaky": [(1, 0)], "late": [(1, 0), (0, 1)], "bad": [(0, 1)]}
        self.assertEqual({order: end for order, end in ends.items() if end not in allowed[kind_of(order)]}, {})
        self.assertEqual({letter.code for letter in letters}, {"ERR_HTTP_STATUS"})
        interrupted = sum(kind_of(self.partner.charges[key]) == "good" for key in self.partner.refunded)
        self.assertGreater(interrupted, KILLS, "the kills found too little in hand")
        print(f"\n{len(standing)} handled, {len(dead)} dead-lettered, {interrupted} sound calls undone after a kill")
