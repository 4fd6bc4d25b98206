"""What an operator is told of a script's failure."""
import unittest

from ebb_support import skip_without_node, wait_for
from hosted import APPLICATION, HostedTest

SCRIPT = """\
kind: JS.Script
metadata: { name: script }
code: |
  function main({ key }) {
    throw new Error("no answer", { cause: new Error(`refused by /pay?key=${encodeURIComponent(key)}`) });
  }
"""
COMMAND = """\
kind: Telo.Application
metadata: { name: Command }
imports: { JS: "ebb:javascript" }
secrets: { key: { env: KEY, type: string, default: "open/sesame+=" } }
targets: [{ invoke: !ref script, inputs: { key: !cel secrets.key } }]
---
"""
ROUTE = "  - { request: { method: GET, path: /fail }, handler: !ref script, returns: [{ status: 204 }] }\n---\n"


class Reports(HostedTest):
    def test_the_terminal_has_its_cause_and_its_line_but_no_secret(self):
        said = self.ebb("run", self.write("telo.yaml", COMMAND + SCRIPT)).stderr.splitlines()
        self.assertEqual(said[:2], ["error[INTERNAL_ERROR]: no answer", "  because: refused by /pay?key=[redacted]"])
        self.assertIn('at telo.yaml:11: throw new Error("no answer"', said[2])

    def test_the_log_of_a_request_has_its_line_and_the_client_does_not(self):
        app = self.serve(self.write("telo.yaml", APPLICATION + ROUTE + SCRIPT))
        reply = app.request("GET", "/fail")
        self.assertEqual(reply.status, 500)
        self.assertNotIn(b"throw", reply.body)
        wait_for(lambda: '"at":"telo.yaml:23: throw new Error' in app.log, "the line in the log")


if __name__ == "__main__":
    skip_without_node()
    unittest.main()
