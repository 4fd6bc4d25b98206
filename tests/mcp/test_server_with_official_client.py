"""Boundaries, keyed scopes, questions and cancellation, through the official client in each era and transport."""
import subprocess
import unittest

from ebb_mcp import MCP_TESTS, skip_without_packages
from ebb_support import EBB, PATIENCE, EbbTest

SHOP = MCP_TESTS / "shop.yaml"


class OfficialClient(EbbTest):
    def shop(self, revision, *server):
        done = subprocess.run(["node", MCP_TESTS / "shop_client.mjs", revision, *server], cwd=self.folder,
                              capture_output=True, text=True, timeout=PATIENCE)
        self.assertEqual(done.returncode, 0, done.stderr)

    def url(self):
        return f"http://127.0.0.1:{self.serve(SHOP, env={'EBB_LEDGER': 'memory'}).port}/mcp"

    def test_modern_on_stdio(self):
        self.shop("2026-07-28", EBB, "run", SHOP)

    def test_legacy_on_stdio(self):
        self.shop("2025-11-25", EBB, "run", SHOP)

    def test_modern_over_http(self):
        self.shop("2026-07-28", self.url())

    def test_legacy_over_http(self):
        self.shop("2025-11-25", self.url())


if __name__ == "__main__":
    skip_without_packages()
    unittest.main()
