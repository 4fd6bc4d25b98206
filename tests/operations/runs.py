"""Gives the application of ebb_durable.py to `ebb runs`."""
import json

from ebb_durable import DurableTest, act, inline, post, wait

APPROVAL = wait("approval", "${{ inputs.run }}-ok")
PAID = inline("paid", "Effect.Boundary", act("charge"), APPROVAL, extra=", inputs: { run: !cel inputs.run }")
BOOKING = [PAID, post("ship")]
RENAMED = {"name: flow }": "name: journey }", "!ref flow": "!ref journey"}


def without_effect(test):
    """Takes the ledger out of what `test` deploys."""
    from_first_action = test.manifest([post("any")]).read_text().partition("kind: Effect.Action")
    actions = from_first_action[1] + from_first_action[2].partition("kind: Durable.Await")[0]
    test.edits.update({actions: "", ' Effect: "ebb:effect",': "",
                       "{ kind: Effect.Rollback }": "{ kind: Local.Status, journal: !ref journal }"})


class RunsTest(DurableTest):
    def runs(self, *arguments, app="app"):
        return self.ebb("runs", *arguments, *(["--app", app] if app else []), env={**self.env, "PORT": "1"})

    def runs_text(self, *arguments, code=0, **place):
        done = self.runs(*arguments, **place)
        self.assertEqual(done.returncode, code, done.stdout + done.stderr)
        return done.stdout

    def runs_json(self, *arguments, **expected):
        return json.loads(self.runs_text(*arguments, "--json", **expected))

    def listed(self, *arguments, **place):
        return [run["id"] for run in self.runs_json("list", *arguments, **place)]

    def assert_refused(self, arguments, code, *words, **place):
        done = self.runs(*arguments, **place)
        self.assertEqual((done.returncode, done.stdout), (code, ""), done.stderr)
        for word in words:
            self.assertIn(word, done.stderr)

    def fail_run(self, run):
        """For steps that begin with post("first")."""
        self.partner.statuses["first"] = 500
        self.call("start", run)
        self.reaches("failed", run)
        del self.partner.statuses["first"]
