"""The official conformance suite, with the mcp-client module as the client."""
import json
import os
import re
import shlex
import subprocess
import unittest
from fnmatch import fnmatch

from ebb_mcp import MCP_TESTS, conformance_command
from ebb_support import EBB, EbbTest

# Each scenario that a pattern matches must fail, and every other must pass. docs/conformance.md has the reasons.
EXPECTED_FAILURES = {
    "2025-11-25": ["auth/*", "elicitation-sep1034-client-defaults"],
    "2026-07-28": ["auth/*", "sep-2322-client-request-state"],
}


class Conformance(EbbTest):
    def checks_by_scenario(self, revision):
        node, suite = conformance_command()
        fixtures, results = MCP_TESTS / "client", self.folder / revision
        done = subprocess.run(
            [node, "--import", fixtures / "loopback.mjs", suite, "client", "--requirements", revision,
             "--command", shlex.quote(str(fixtures / "conformance.sh")), "--output-dir", results],
            cwd=self.folder, env={**os.environ, "EBB": EBB}, capture_output=True, text=True, timeout=300)
        self.assertIn("SUITE SUMMARY", done.stdout, done.stderr)
        # A scenario's folder ends with the time of its run.
        return {re.sub(r"-\d{4}-\d\d-\d\dT.*", "", str(path.parent.relative_to(results))): json.loads(path.read_text())
                for path in results.rglob("checks.json")}

    def test_both_revisions(self):
        for revision, patterns in EXPECTED_FAILURES.items():
            scenarios = self.checks_by_scenario(revision)
            for pattern in ("tools_call", *patterns):
                self.assertTrue(any(fnmatch(name, pattern) for name in scenarios), f"{pattern} did not run")
            for name, checks in scenarios.items():
                faults = [check for check in checks if check["status"] in ("FAILURE", "WARNING")]
                with self.subTest(revision=revision, scenario=name):
                    if any(fnmatch(name, pattern) for pattern in patterns):
                        self.assertTrue(faults, "it passes now, so take it off the list")
                    else:
                        self.assertEqual(faults, [])
                        self.assertIn("SUCCESS", [check["status"] for check in checks])


if __name__ == "__main__":
    conformance_command()
    unittest.main()
