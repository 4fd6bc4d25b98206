"""Telo's support-inbox-mcp, unchanged. TELO_EXAMPLES names the folder `examples` of a checkout of Telo."""
import os
import shutil
import sys
import unittest
from pathlib import Path

from ebb_support import SHARED, EbbTest
from offering import call, message

EXAMPLE = Path(os.environ.get("TELO_EXAMPLES", SHARED / "examples")) / "support-inbox-mcp" / "telo.yaml"


class SupportInbox(EbbTest):
    def test_each_tool_works_on_the_tickets_that_the_routes_see(self):
        server = self.serve(shutil.copy(EXAMPLE, self.folder))

        def result(body):
            return server.request("POST", "/mcp", body).json["result"]

        self.assertEqual([tool["name"] for tool in result(message("tools/list"))["tools"]],
                         ["search_tickets", "close_ticket"])
        self.assertFalse(result(message("tools/call", name="close_ticket", arguments={"id": 3}))["isError"])
        self.assertTrue(result(message("tools/call", name="close_ticket", arguments={"id": 99}))["isError"])
        self.assertIn("#3 [closed]", result(call("search_tickets", query="login"))["content"][0]["text"])
        self.assertEqual([ticket["status"] for ticket in server.request("GET", "/api/tickets?q=login").json],
                         ["open", "closed"])


if __name__ == "__main__":
    if not EXAMPLE.exists():
        print(f"skipped: {EXAMPLE} is absent")
        sys.exit(77)
    unittest.main()
