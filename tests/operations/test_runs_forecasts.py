"""`ebb runs check` and `ebb runs rebind` say what then happens."""
import unittest

from ebb_durable import act, post, wait
from runs import APPROVAL, BOOKING, RENAMED, RunsTest, without_effect

MAIL = "{ name: mail, invoke: !ref mailer }"
MAILER = "{ kind: Client.Request, metadata: { name: mailer }, inputs: { method: POST, url: !cel variables.partner } }"


def outlooks(answer):
    return {run: group["outlook"] for group in answer["runs"] for run in group["runs"]}


class Check(RunsTest):
    def check(self, steps, resources="", code=0):
        self.manifest(steps, resources, "new/telo.yaml")
        return self.runs_json("check", app="new", code=code)

    def test_each_run_is_told_apart_and_the_deploy_bears_it_out(self):
        self.deploy([post("old"), APPROVAL, MAIL], MAILER)
        self.park("held")
        self.deploy([post("older"), APPROVAL])
        self.park("own")
        self.deploy([post("new"), APPROVAL], MAILER)
        self.park("fits", "cancelled")
        self.call("cancel", "cancelled")
        self.app.stop()
        self.partner.calls.clear()
        tables = [f"SELECT * FROM {{p}}{table} ORDER BY 1, 2" for table in ("runs", "entries", "versions", "owners")]
        before = [self.query(table) for table in tables]

        new = [post("new"), APPROVAL, post("added")]
        answer = self.check(new, code=1)
        self.assertEqual(outlooks(answer), {"held": "held", "own": "own_steps", "fits": "goes_on"})
        self.assertRegex(self.runs_text("check", app="new", code=1),
                         r"(?s)1 +Runs\.flow +be held +held .*mailer.*1 run would be held, and 0 receipts")
        self.assertEqual(outlooks(self.check(new, MAILER))["held"], "own_steps")
        self.assertEqual(([self.query(table) for table in tables], self.partner.calls), (before, []))

        self.deploy(new)
        for run in "held", "own", "fits":
            self.call("deliver", token=f"{run}-ok")
        self.assertEqual(self.reaches("held", "held")["reason"], answer["runs"][0]["reason"])
        self.reaches("completed", "own")
        self.reaches("completed", "fits")
        self.assertEqual(self.partner.calls, ["added"])

    def test_a_receipt_that_would_lose_its_handler_is_named(self):
        self.deploy(BOOKING)
        self.park()
        self.assertEqual(self.check(BOOKING)["lostHandlers"], [])
        self.edits = {"metadata: { name: change }\n": "metadata: { name: change }\nversion: 2\n"}
        [lost] = self.check(BOOKING, code=1)["lostHandlers"]
        self.assertEqual(lost["id"], self.runs_json("show", "r")["receipts"][0]["id"])
        self.assertRegex(self.runs_text("check", app="new", code=1), r"\n1 +Runs\.change@1 ")

    def test_a_renamed_workflow_would_hold_its_runs(self):
        self.deploy(BOOKING)
        self.park()
        self.edits = RENAMED
        self.assertEqual(outlooks(self.check(BOOKING, code=1)), {"r": "held"})

    def test_a_run_would_be_held_for_its_receipts(self):
        self.deploy([act("charge"), APPROVAL])
        self.park()
        lasting, self.env["EBB_LEDGER"] = self.env["EBB_LEDGER"], "memory"
        self.assertIn("receipts are missing", self.check([act("charge"), APPROVAL], code=1)["runs"][0]["reason"])
        self.env["EBB_LEDGER"] = lasting
        without_effect(self)
        self.assertEqual(outlooks(self.check([post("charge"), APPROVAL], code=1)), {"r": "held"})


class CheckInPostgres(Check):
    postgres = True


class Rebind(RunsTest):
    STEPS = [wait("go", "${{ inputs.run }}"), *BOOKING]

    def replace_ledger(self):
        self.env["EBB_LEDGER"] = str(self.folder / "new.db")
        refused = self.ebb("run", "app", env={**self.env, "PORT": "1"})
        self.assertIn("ebb runs rebind --app PATH", refused.stderr)

    def test_it_is_the_way_out_of_a_lost_ledger(self):
        self.deploy(self.STEPS)
        self.park("charged", "fresh")
        self.call("deliver", token="charged")
        self.has_called("charge")
        self.reaches("parked", "charged")
        self.app.kill()
        self.replace_ledger()
        self.assertIn("would be bound", self.runs_text("rebind", "--dry-run"))
        self.assert_refused(["check"], 1, "ERR_DURABLE_LEDGER_MISMATCH")

        self.assertEqual(outlooks(self.runs_json("rebind")), {"charged": "held"})
        self.assertRegex(self.runs_text("rebind"), r"(?s)is bound to the ledger .*new\.db.*be held +charged")
        self.crash_and_restart()
        self.call("deliver", token="charged-ok")
        self.call("deliver", token="fresh")
        self.call("keep", token="fresh-ok", id="1")
        self.reaches("held", "charged")
        self.reaches("completed", "fresh")

    def test_it_is_refused_while_a_process_has_the_old_ledger(self):
        self.deploy(self.STEPS)
        self.replace_ledger()
        self.assert_refused(["rebind"], 1, "Stop every such process")
        self.replace_ledger()


if __name__ == "__main__":
    unittest.main()
