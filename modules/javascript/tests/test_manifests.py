"""Each manifest of manifests/ passes if it exits with 0. They are run from here so that they can be skipped."""
import unittest
from pathlib import Path

from ebb_apps import log_records
from ebb_support import EbbTest, skip_without_node


class Manifests(EbbTest):
    def test_each_passes_and_logs_nothing(self):
        manifests = sorted((Path(__file__).resolve().parent / "manifests").glob("*.yaml"))
        self.assertTrue(manifests)
        for manifest in manifests:
            with self.subTest(manifest.name):
                done = self.ebb("run", manifest, env={"EBB_LEDGER": "memory"})
                self.assertEqual((done.returncode, log_records(done.stderr)), (0, []), done.stderr)


skip_without_node()
unittest.main()
