"""Effect.AfterKept: an action that is queued in a boundary, and sent once that is kept."""
import json
import shutil
import unittest

from ebb_changes import HANG
from ebb_durable import DurableTest, act, inline, wait
from ebb_support import wait_for
from ebb_undos import FAIL, UndoTest, action, post, step

MAYBE_FAIL = f"{{ name: maybe, if: !cel has(inputs.fail), then: [{FAIL}] }}"
LATER = "{ kind: Effect.AfterKept, action: !ref mail }"
KEY = 'headers: { idempotency-key: !cel "effect.idempotencyKey" }'


def mail(change="", fields="", name="mail"):
    """An action without an undo, which posts its inputs."""
    execute = post(name, f"!cel inputs, {KEY}", change)
    return f"{{ kind: Effect.Action, metadata: {{ name: {name} }}, id: {name}, execute: {execute}, {fields} }}"


def queue(name="mail", inputs="!cel inputs"):
    return f"{{ name: {name}, invoke: {{ kind: Effect.AfterKept, action: !ref {name} }}, inputs: {inputs} }}"


class InABoundary(UndoTest):
    def test_it_is_sent_after_the_last_step_and_never_after_a_failure(self):
        self.open([queue(), step("a"), MAYBE_FAIL], mail(), action("a"))
        receipt = self.work(to="ada")["mail"]["result"]["receipt"]
        self.assertEqual(self.work(fail=True)["code"], "FAILED")
        self.assertEqual(self.partner.paths, ["a", "mail", "a", "una"])
        self.assertEqual(self.bodies("mail"), [{"to": "ada"}])
        self.assertEqual(self.show(receipt["id"])["receipts"][0]["outcome"], "succeeded")
        undone, kept = json.loads(self.effects("list", "--json").stdout)
        self.assertEqual((kept["result"], undone["result"]), ("kept", "undone"))
        self.assertRegex(self.effects("show", undone["id"]).stdout, r"mail@1 +dropped")

    def test_the_actions_contract_is_applied_when_it_is_queued(self):
        schema = "{ type: object, required: [to], properties: { to: { type: string }, lang: { default: en } } }"
        contract = f"inputType: {{ kind: Telo.JsonSchema, schema: {schema} }}"
        self.open([step("a"), queue()], mail(fields=contract), action("a"))
        self.assertEqual(self.work()["code"], "ERR_INPUT_INVALID")
        self.work(to="ada")
        self.assertEqual(self.partner.paths, ["a", "una", "a", "mail"])
        self.assertEqual(self.bodies("mail"), [{"to": "ada", "lang": "en"}])

    def test_a_kill_during_one_send_loses_neither_it_nor_the_next(self):
        declared = [queue(), queue("text")], mail("idempotent: keyed"), mail(name="text")
        self.open(*declared, mail=[HANG])
        self.in_background()
        wait_for(lambda: self.partner.paths, "the first send")
        self.app.kill()
        self.open(*declared)
        self.wait_until_calm()
        self.assertEqual(self.partner.paths, ["mail", "mail", "text"])
        self.assertEqual(len({request["headers"]["idempotency-key"] for request in self.requests("mail")}), 1)

    def test_a_failure_does_not_reach_the_caller_and_the_worker_tries_again(self):
        self.open([queue()], mail(), mail=[429, 429, 200])
        self.assertNotIn("code", self.work())
        self.wait_until_calm()
        self.assertEqual(self.partner.paths, ["mail"] * 3)

    def test_a_refused_one_is_sent_by_the_command_that_show_prints(self):
        self.open([queue()], mail("refused: !cel error.data.status == 422"), mail=[422, 200])
        self.work()
        scope = self.wait_for_a_person()
        self.assertEqual(scope["attention"], ["unsent_action"])
        command = self.show(scope["id"])["advice"][0]["commands"][0].split()[2:]
        self.assertEqual(self.effects(*command, "--yes").returncode, 0)
        self.wait_until_calm()
        self.assertEqual(self.partner.paths, ["mail"] * 2)

    def test_callers_do_not_wait_for_an_action_that_hangs(self):
        self.open([queue()], mail("timeout: 3000"), mail=[HANG])
        outcomes = [self.show(self.work()["mail"]["result"]["receipt"]["id"])["receipts"][0]["outcome"] for _ in "ab"]
        self.assertEqual(outcomes[0], "unknown")
        self.assertIn(outcomes[1], ["queued", "running"])
        wait_for(lambda: len(self.partner.paths) == 2, "the worker's send")

    def test_an_application_that_ends_by_itself_first_sends_what_it_left_to_its_worker(self):
        timed = f"{{ name: work, timeout: 30000, invoke: {{ kind: Effect.Boundary, steps: [{queue(inputs='{}')}] }} }}"
        self.assertEqual(self.error_of(timed, resources=[mail()]), {})
        self.assertEqual(self.partner.paths, ["mail"])

    def test_a_caller_with_a_deadline_leaves_it_to_the_worker(self):
        self.open([queue()], mail(), mail=[HANG])
        self.app.kill()
        timed = self.manifest.read_text().replace("invoke: !ref work", "invoke: !ref work, timeout: 30000")
        self.manifest.write_text(timed)
        self.app = self.serve(self.manifest, env=self.env)
        self.assertNotIn("code", self.work())
        wait_for(lambda: self.partner.paths == ["mail"], "the worker's send")


class Checks(UndoTest):
    def check(self, *resources):
        head = ('kind: Telo.Application\nmetadata: { name: App }\nsecrets: { key: { env: KEY, type: string } }\n'
                'imports: { Effect: "ebb:effect", Http: "ebb:http-client", Sql: "ebb:sql", SQLite: "ebb:sqlite" }')
        send = "{ kind: Http.Request, metadata: { name: send } }"
        done = self.ebb("check", self.write("telo.yaml", "\n---\n".join([head, send, mail(), *resources])))
        return done.returncode, done.stdout + done.stderr

    def boundary(self, *steps):
        return f"{{ kind: Effect.Boundary, metadata: {{ name: work }}, steps: [{', '.join(steps)}] }}"

    def test_only_an_action_can_be_queued(self):
        status, output = self.check(self.boundary(queue("send")))
        self.assertEqual(status, 1)
        self.assertIn("REFERENCE_KIND_MISMATCH", output)

    def test_a_secret_in_its_inputs_is_found(self):
        status, output = self.check(self.boundary(queue(inputs="{ key: !cel secrets.key }")))
        self.assertEqual(status, 0, output)
        self.assertIn("EFFECT_SECRET_STORED", output)

    def test_it_cannot_be_queued_in_a_transaction(self):
        steps = f"{{ kind: Sql.Transaction, connection: {{ kind: SQLite.Connection }}, steps: {LATER} }}"
        status, output = self.check(self.boundary(f"{{ name: write, invoke: {steps} }}"))
        self.assertEqual(status, 1)
        self.assertIn("a queued action would outlive", output)


class InADurableRun(DurableTest):
    BOOKING = inline("booking", "Effect.Boundary", queue("forGood", "{ what: mail }"), act("charge"), wait("paid"))

    def test_it_outlasts_a_wait_and_a_crash_and_is_sent_once(self):
        self.deploy([self.BOOKING, wait("later")])
        self.park("r")
        self.crash_and_restart()
        self.assertEqual(self.partner.counts, {"charge": 1})
        self.call("deliver", token="paid")
        wait_for(lambda: self.partner.counts["mail"], "the mail")
        self.reaches("parked")
        self.crash_and_restart()
        self.call("deliver", token="later")
        self.reaches("completed")
        self.assertEqual(self.partner.counts, {"charge": 1, "mail": 1})

    def test_to_dismiss_a_missing_run_sends_nothing_unless_it_comes_back(self):
        self.deploy([self.BOOKING])
        self.park("r")
        self.app.kill()
        shutil.move(self.journal, self.folder / "away")
        self.crash_and_restart()
        wait_for(lambda: self.scopes("--attention"), "the run to be missed")
        [group] = json.loads(self.ebb("effects", "groups", "--json", env=self.env).stdout)["groups"]
        self.ebb("effects", "group", "dismiss", group["id"], "--reason", "gone", "--yes", env=self.env)
        [scope] = self.scopes()
        self.assertEqual((scope["status"], scope["attention"], scope.get("dueAt")), ("closed", [], None))
        self.assertEqual(self.partner.counts, {"charge": 1})

        self.app.kill()
        shutil.rmtree(self.journal)
        shutil.move(self.folder / "away", self.journal)
        self.crash_and_restart()
        self.call("deliver", token="paid")
        self.reaches("completed")
        self.assertEqual(self.partner.counts, {"charge": 1, "mail": 1})

    def test_a_cancelled_run_drops_it(self):
        self.deploy([self.BOOKING])
        self.park("r")
        self.call("cancel")
        self.reaches("cancelled")
        wait_for(lambda: [(scope.get("result"), scope["attention"]) for scope in self.scopes()] == [("undone", [])],
                 "the rollback")
        self.assertEqual(self.partner.counts, {"charge": 1, "undo-charge": 1})


if __name__ == "__main__":
    unittest.main()
