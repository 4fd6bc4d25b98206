"""Starts `ebb console` in the environment of a test, such as one on the ledger of shop.py."""
import re
from urllib.parse import urlsplit

from ebb_support import request, wait_for
from shop import ShopTest


class WithConsole:
    def open_console(self, *arguments):
        self.console = self.start("console", *arguments, env=self.env)
        wait_for(lambda: "http://" in self.console.log or self.console.process.poll() is not None, "its URL")
        self.assertIsNone(self.console.process.poll(), self.console.log)
        self.url = re.search(r"^http://\S+$", self.console.log, re.MULTILINE)[0]
        self.port, self.root = urlsplit(self.url).port, urlsplit(self.url).path

    def ask_console(self, path, body=None, headers=None):
        return request(self.port, "GET" if body is None else "POST", self.root + path, body, headers)


class ConsoleTest(WithConsole, ShopTest):
    def leave_unknown_charges(self, shop, *orders):
        self.partner.statuses["charge"] = 500
        for order in orders:
            self.order(shop, order)
        del self.partner.statuses["charge"]
        wait_for(lambda: self.effects_text("list", "--attention").count("a person") == len(orders),
                 "the worker to give up")
