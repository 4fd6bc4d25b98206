"""Customers who keep placing orders at each shop, and place some of them again at any."""
import http.client
import itertools
import random
import threading
from collections import deque

from ebb_support import request
from judge import KEPT, REFUSED, UNANSWERED

CALLERS_FOR_EACH_SHOP = 8


def new_order(id, chance):
    return {"id": id, "cents": chance.randrange(100, 10_000),
            "card": "declined" if chance.random() < 0.1 else "good",
            "address": "Atlantis" if chance.random() < 0.2 else "Lisbon"}


class Callers:
    def __init__(self, shops, seed):
        self.answers = {}  # for each order, one for each time that it was placed
        self.to_repeat = deque()
        self.stopping = threading.Event()
        self.in_hand = {shop: {} for shop in shops}  # for each caller that is waiting, its order
        self.threads = [threading.Thread(target=self.call, args=(shop, f"{seed}-{number}"), daemon=True)
                        for number, shop in enumerate(shops * CALLERS_FOR_EACH_SHOP)]
        for thread in self.threads:
            thread.start()

    def call(self, shop, name):
        chance = random.Random(name)
        ids = (f"{name}-{number}" for number in itertools.count())
        while not self.stopping.wait(chance.uniform(0, 0.05)):
            if port := shop.port:
                order = self.next_repeat() or new_order(next(ids), chance)
                self.in_hand[shop][name] = order["id"]
                status = self.place(port, order)
                del self.in_hand[shop][name]
                if chance.random() < (0.05 if status in (KEPT, REFUSED) else 0.5):
                    self.to_repeat.append(order)

    def next_repeat(self):
        try:
            return self.to_repeat.popleft()
        except IndexError:
            return None

    def place(self, port, order):
        try:
            status = request(port, "POST", "/orders", order).status
        except (ConnectionError, http.client.HTTPException):
            status = UNANSWERED
        self.answers.setdefault(order["id"], []).append(status)
        return status

    def waiting_at(self, shop):
        """The orders that the shop has not answered yet."""
        return set(self.in_hand[shop].copy().values())

    def stop(self):
        self.stopping.set()
        for thread in self.threads:
            thread.join()
        unanswered = [order for shop in self.in_hand for order in self.waiting_at(shop)]
        assert not unanswered, f"a shop neither answered these nor hung up: {unanswered}"
