import os
import subprocess
import sys
import unittest

from ebb_support import EbbTest, ROOT, free_port, is_listening, request, wait_for

TRAVEL = ROOT / "examples" / "travel"
NOTHING = {"reserved": [], "charged": [], "mailed": []}
BOOKED = {"reserved": ["101", "102", "EB12"], "charged": [48000], "mailed": ["ada@example.com"]}
UNPAID = {**BOOKED, "mailed": []}


class Travel(EbbTest):
    def open(self, webhook_delay=0):
        port, self.partners = free_port(), free_port()
        self.env = {"PORT": str(port), "TRAVEL_URL": f"http://127.0.0.1:{port}", "WEBHOOK_DELAY": str(webhook_delay),
                    "PARTNERS_PORT": str(self.partners), "PARTNERS_URL": f"http://127.0.0.1:{self.partners}",
                    "LOGIN_SECRET": "l" * 32, "WEBHOOK_SECRET": "w" * 32,
                    "DATA_DIR": str(self.folder), "EBB_LEDGER": str(self.folder / "ledger.db")}
        partners = subprocess.Popen([sys.executable, TRAVEL / "partners.py"], env={**os.environ, **self.env},
                                    stderr=subprocess.DEVNULL)
        self.addCleanup(partners.wait)
        self.addCleanup(partners.kill)
        self.app = self.serve(TRAVEL, env=self.env)
        wait_for(lambda: is_listening(self.partners), "the partners")

    def call(self, method, path, body=None, customer="ada", **headers):
        token = request(self.partners, "GET", f"/token/{customer}").body.decode().strip()
        return self.app.request(method, path, body, {"authorization": f"Bearer {token}", **headers})

    def post(self, rooms=("101", "102"), key="summer", customer="ada"):
        trip = {"rooms": list(rooms), "flight": "EB12", "email": f"{customer}@example.com"}
        return self.call("POST", "/trips", trip, customer, **{"idempotency-key": key})

    def book(self, status="completed", **trip):
        """The trip's path, once its booking has this status."""
        path = f"/trips/{self.post(**trip).json['trip']}"
        customer = trip.get("customer", "ada")
        wait_for(lambda: self.call("GET", f"{path}/booking", customer=customer).json == {"status": status}, status)
        return path

    def books(self):
        return request(self.partners, "GET", "/").json

    def wait_for_books(self, wanted):
        wait_for(lambda: self.books() == wanted, wanted)

    def test_a_trip_is_booked_once_with_an_early_webhook_and_cancelled_later(self):
        self.open()
        trip = self.book()
        self.assertEqual(self.book(), trip)
        self.assertEqual(self.post(rooms=["103"]).status, 422)
        self.assertEqual(self.books(), BOOKED)
        for _ in range(2):
            self.assertEqual(self.call("DELETE", trip).json, {"undo": "completed"})
            self.assertEqual(self.books(), {**NOTHING, "mailed": BOOKED["mailed"]})

    def test_a_kill_while_it_waits_loses_nothing(self):
        self.open(webhook_delay=1)
        self.post()
        wait_for(lambda: self.books()["charged"], "the charge")
        self.app.kill()
        self.app = self.serve(TRAVEL, env=self.env)
        self.book()
        self.wait_for_books(BOOKED)

    def test_a_full_room_and_a_failed_payment_leave_nothing(self):
        self.open()
        self.book("failed", rooms=["101", "full", "102"], key="a")
        self.book("failed", rooms=list("1234567"), key="b")
        self.wait_for_books(NOTHING)

    def test_a_trip_is_cancelled_while_it_waits_or_at_once(self):
        self.open(webhook_delay=3600)
        trip = self.book("parked")
        self.assertEqual(self.books(), UNPAID)
        self.assertEqual(self.call("DELETE", trip).json, {"undo": "completed"})
        for number in range(10):
            self.assertEqual(self.call("DELETE", f"/trips/{self.post(key=str(number)).json['trip']}").status, 200)
        self.wait_for_books(NOTHING)

    def test_a_customer_reaches_only_their_own_trips_and_keys(self):
        self.open()
        trip = self.book()
        self.assertEqual(self.call("GET", f"{trip}/booking", customer="bob").status, 404)
        self.assertEqual(self.call("DELETE", trip, customer="bob").status, 404)
        self.assertEqual(self.call("DELETE", "/trips/none").status, 404)
        self.assertEqual(self.app.request("DELETE", trip).status, 401)
        self.assertEqual(self.books(), BOOKED)
        self.assertNotEqual(self.book(customer="bob"), trip)

    def test_an_unsigned_webhook_pays_for_nothing(self):
        self.open(webhook_delay=3600)
        self.book("parked")
        self.assertEqual(self.app.request("POST", "/webhooks/payments", {"id": "1", "paid": True}).status, 401)
        self.assertEqual(self.books(), UNPAID)


unittest.main()
