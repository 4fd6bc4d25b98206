"""A person forces in the console what the agent was refused."""
import unittest

from ebb_browser import ENTER, Browser
from ebb_support import wait_for
from proxy_support import ProxyTest, statuses


class Console(ProxyTest):
    def test_a_forced_rollback_overwrites_an_edit(self):
        client = self.proxy()
        client.call("write_note", title="a", text="1")
        self.write("notes/a", "mine")
        client.call("ebb_undo")
        console = self.start("console", "--ledger", self.ledger)
        browser = Browser()
        self.addCleanup(browser.close)
        browser.open(wait_for(lambda: console.log.strip(), "the console's address"))
        browser.wait_for_text(".row", "note:a")
        browser.click(".row")
        browser.wait_for_text("main", "the note has been edited since")

        browser.click("#rollback")
        browser.click("#force")
        self.assertEqual(self.notes(), {"a": "mine"})
        browser.fill("#reason", "my edit can go" + ENTER)
        wait_for(lambda: self.notes() == {}, "the forced undo")
        self.assertEqual(statuses(client.call("ebb_changes")), ["undone"])


if __name__ == "__main__":
    unittest.main()
