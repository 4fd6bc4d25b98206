"""MCP's own conformance suite against fixture_server.yaml. An expected failure that passes fails it too."""
import re
import subprocess
import unittest

from ebb_mcp import MCP_TESTS, conformance_command
from ebb_support import PATIENCE, EbbTest


class ServerConformance(EbbTest):
    def conforms(self, path, revision, least_checks):
        server = self.serve(MCP_TESTS / "fixture_server.yaml")
        done = subprocess.run(
            [*SUITE, "server", "--url", f"http://127.0.0.1:{server.port}{path}", "--suite", "all",
             "--spec-version", revision, "--expected-failures", MCP_TESTS / "server_failures.yaml"],
            cwd=self.folder, capture_output=True, text=True, timeout=3 * PATIENCE)
        self.assertEqual(done.returncode, 0, done.stdout + done.stderr)
        self.assertGreaterEqual(int(re.search(r"Total: (\d+) passed", done.stdout)[1]), least_checks)

    def test_2026_07_28(self):
        self.conforms("/stateless", "2026-07-28", 147)

    def test_2025_11_25(self):
        self.conforms("/mcp", "2025-11-25", 76)


if __name__ == "__main__":
    SUITE = conformance_command()
    unittest.main()
