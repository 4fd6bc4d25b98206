"""Runs by status, as a monitoring system sees them."""
import re
import subprocess
import unittest

from ebb_durable import post
from ebb_support import ROOT, free_port, request, wait_for
from runs import APPROVAL, RENAMED, RunsTest

NONE = dict.fromkeys(["scheduled", "queued", "running", "parked", "held", "failed"], 0)


class Gauges(RunsTest):
    def deploy_watched(self):
        self.monitor = free_port()
        self.deploy([post("first"), APPROVAL], arguments=["--metrics", f"127.0.0.1:{self.monitor}"])

    def metrics(self):
        return request(self.monitor, "GET", "/metrics").body.decode()

    def counts_become(self, **counts):
        def counted():
            found = re.findall(r'(?m)^ebb_runs{journal="journal",status="(\w+)"} (\d+)$', self.metrics())
            return {status: int(count) for status, count in found}
        wait_for(lambda: counted() == {**NONE, **counts}, counts)

    def test_they_follow_the_journal_across_processes(self):
        self.deploy_watched()
        self.counts_become()
        self.fail_run("failed")
        self.park("a", "b", "cancelled")
        self.call("schedule", "later", after="1h")
        self.call("cancel", "cancelled")
        self.counts_become(failed=1, parked=2, scheduled=1)

        self.edits = RENAMED
        self.deploy_watched()
        self.counts_become(failed=1, held=3)
        alerted = re.findall(r'ebb_runs{status="(\w+)"}', (ROOT / "packaging" / "alerts.yml").read_text())
        self.assertEqual(set(alerted), {"held", "failed"})
        subprocess.run(["promtool", "check", "metrics"], input=self.metrics(), text=True, check=True)


class GaugesOfPostgres(Gauges):
    postgres = True


if __name__ == "__main__":
    unittest.main()
