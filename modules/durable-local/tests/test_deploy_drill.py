"""A thousand waiting runs, and three rolling deploys by `kill -9` while their events come in."""
import collections
import contextlib
import http.client
import random
import unittest
from concurrent.futures import ThreadPoolExecutor

from ebb_durable import DurableTest, act, inline, wait
from ebb_support import wait_for

# The actions before the first wait. Each release after the first adds, reorders or removes one.
RELEASES = [["reserve", "charge"], ["reserve", "check", "charge"], ["check", "charge", "reserve"],
            ["charge", "reserve"]]
RUNS = [1000, 30, 30, 30]  # that begin under each


def plan(release):
    return [*RELEASES[release], "approved", f"confirm{release}", "travelled", f"invoice{release}"]


def rightful_calls(release):
    """What a run that began under it may do. It fits a later release that only reorders what it has passed."""
    fitting = [later for later in range(release, len(RELEASES)) if set(RELEASES[later]) == set(RELEASES[release])]
    return [[*RELEASES[release], f"confirm{ending}", f"invoice{ending}"] for ending in fitting]


def steps(release):
    return [inline("trip", "Effect.Boundary", *[
        wait(name, name + ":${{ inputs.run }}") if name in ("approved", "travelled") else
        act(name, what=name + ":${{ inputs.run }}") for name in plan(release)
    ], extra=", inputs: { run: !cel inputs.run }")]


class DeployDrill(DurableTest):
    def setUp(self):
        super().setUp()
        if self.postgres:
            self.env["EBB_LEDGER"] = self.journal
        self.random = random.Random(13)
        self.clients = self.enterContext(ThreadPoolExecutor(16))

    def ask(self, operation, body):
        """Tries the replicas until one answers."""
        def attempt():
            with contextlib.suppress(OSError, http.client.HTTPException):
                return self.random.choice(self.replicas).request("POST", f"/{operation}", body).status == 200
        wait_for(attempt, f"{operation} {body}")

    def count(self, status):
        return int(self.query(f"SELECT count(*) FROM {{p}}runs WHERE status = '{status}'")[0][0])

    def wait_until_none_is_running(self):
        while left := self.count("running"):
            wait_for(lambda: self.count("running") < left, f"progress with {left} runs")

    def roll_out(self, release, tokens):
        """Each replica is killed while runs are executing, and for a time the two have different releases."""
        manifest = self.manifest(steps(release), path=f"release{release}/telo.yaml")
        for index, half in enumerate((tokens[::2], tokens[1::2])):
            before = len(self.partner.calls)
            sent = [self.clients.submit(self.ask, "keep", {"token": token, "id": "only"}) for token in half]
            wait_for(lambda: len(self.partner.calls) >= before + 20, "runs to go on")
            self.replicas[index].kill()
            self.replicas[index] = self.serve(manifest, env=self.env)
            for each in sent:
                each.result()

    def test_all_finish_on_their_own_steps_or_on_fitting_ones_and_none_is_refunded(self):
        self.deploy(steps(0))
        self.replicas, began_under, tokens = [self.app, self.replica()], {}, []
        for release, count in enumerate(RUNS):
            if release:
                self.random.shuffle(tokens)
                self.roll_out(release, tokens[:500])
                del tokens[:500]
            runs = [f"v{release}-{n}" for n in range(count)]
            list(self.clients.map(lambda run: self.ask("start", {"run": run}), runs))
            self.wait_until_none_is_running()
            began_under.update(dict.fromkeys(runs, release))
            tokens += [f"{event}:{run}" for run in runs for event in ("approved", "travelled")]
        list(self.clients.map(lambda token: self.ask("keep", {"token": token, "id": "only"}), tokens))
        self.wait_until_none_is_running()

        made = collections.defaultdict(list)
        for call in self.partner.calls:
            name, run = call.split(":")
            made[run].append(name)
        for run, release in began_under.items():
            self.assertIn(made[run], rightful_calls(release), run)
        on_own_steps = sum(made[run][-1] == f"invoice{release}" for run, release in began_under.items())
        self.assertGreater(on_own_steps, sum(RUNS) // 2)
        self.assertEqual(self.count("completed"), sum(RUNS))
        self.assertEqual((self.scopes("--attention"), self.scopes("--status", "open")), ([], []))


class DeployDrillOnPostgres(DeployDrill):
    postgres = True


if __name__ == "__main__":
    unittest.main()
