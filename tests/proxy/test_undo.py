"""ebb_changes, ebb_checkpoint and ebb_undo, with a recipe of our own."""
import contextlib
import os
import sqlite3
import unittest

from ebb_postgres import fresh_database
from ebb_support import PATIENCE, wait_for
from proxy_support import ProxyTest, statuses, text_of

EXECUTE = 'inputs: { name: write_note, arguments: !cel "inputs" }\n'
VERIFY = """\
  verify:
    invoke: !ref Proxy.call
    inputs: { name: read_note, arguments: { title: !cel "inputs.title" } }
    succeeded: !cel "result.structuredContent.text == inputs.text"
    failed: !cel "result.structuredContent.text != inputs.text"
    after: 600ms
"""


class Undoing(ProxyTest):
    def test_it_goes_back_to_the_latest_checkpoint_a_named_one_or_the_start(self):
        client = self.proxy()
        for text, checkpoint in [("1", {"name": "one"}), ("2", {}), ("3", None), ("4", None)]:
            client.call("write_note", title="a", text=text)
            if checkpoint is not None:
                client.call("ebb_checkpoint", **checkpoint)
        for arguments, count, left in [({}, 2, {"a": "2"}), ({}, 0, {"a": "2"}),
                                       ({"checkpoint": "one"}, 1, {"a": "1"}), ({"checkpoint": "start"}, 1, {})]:
            before = self.notes()
            self.assertEqual(statuses(client.call("ebb_undo", dryRun=True, **arguments)), ["undoable"] * count)
            self.assertEqual(self.notes(), before)
            result = client.call("ebb_undo", **arguments)
            self.assertEqual((statuses(result), self.notes()), (["undone"] * count, left))
            self.assertTrue(result["structuredContent"]["complete"])
        listed = client.call("ebb_changes", limit=3)
        self.assertEqual((statuses(listed), listed["structuredContent"]["more"]), (["undone"] * 3, True))
        self.assertEqual(self.effects("list", "--attention"), [])

    def test_wrong_arguments_undo_nothing(self):
        client = self.proxy()
        client.call("write_note", title="a", text="1")
        for arguments, words in [({"checkpoint": "absent"}, "absent"), ({"force": True}, "force"),
                                 ({"dry_run": True}, "dry_run"), ({"dryRun": "yes"}, "dryRun")]:
            result = client.call("ebb_undo", **arguments)
            self.assertTrue(result["isError"])
            self.assertIn(words, text_of(result))
        self.assertEqual(self.notes(), {"a": "1"})

    def test_the_history_outlives_the_process_and_belongs_to_its_name(self):
        client = self.proxy()
        for number in range(210):
            client.call("write_note", title="a", text=str(number))
        client.kill()
        self.assertEqual(statuses(self.proxy(name="other").call("ebb_undo")), [])
        self.assertEqual(statuses(self.proxy().call("ebb_undo")), ["undone"] * 210)
        self.assertEqual(self.notes(), {})

    def test_only_a_person_can_undo_over_an_edit(self):
        client = self.proxy()
        for title, text in [("a", "1"), ("b", "1"), ("a", "2")]:
            client.call("write_note", title=title, text=text)
        self.write("notes/a", "mine")
        self.assertEqual(statuses(client.call("ebb_undo", dryRun=True)), ["refused", "undoable", "waiting"])
        self.assertEqual(self.effects("list", "--attention"), [])
        result = client.call("ebb_undo")
        self.assertEqual((statuses(result), result["isError"]), (["refused", "undone", "waiting"], True))
        self.assertIn("the note has been edited since", text_of(result))
        self.assertEqual(self.notes(), {"a": "mine"})

        [listed] = self.effects("list", "--attention")
        self.assertEqual((listed["namespace"], listed["name"]), ("notes", "write_note"))
        self.assertEqual(self.effects("rollback", listed["id"], "--force", "--reason", "agreed")["workers"], 1)
        wait_for(lambda: self.notes() == {"a": "1"}, "the forced undo")
        self.assertEqual((statuses(client.call("ebb_undo")), self.notes()), (["undone"], {}))

    def test_a_dismissed_change_is_left_alone(self):
        client = self.proxy()
        client.call("write_note", title="a", text="1")
        self.write("notes/a", "mine")
        [change] = client.call("ebb_undo")["structuredContent"]["changes"]
        self.effects("dismiss", change["scope"], "--reason", "it stays")
        self.write("notes/a", "1")
        self.assertEqual((statuses(client.call("ebb_undo")), self.notes()), ([], {"a": "1"}))
        self.assertEqual(statuses(client.call("ebb_changes")), ["dismissed"])

    def test_what_cannot_be_undone_is_reported_and_passed(self):
        client = self.proxy()
        client.call("write_note", title="a", text="1")
        client.call("send_mail", to="a\nundone: b")
        result = client.call("ebb_undo")
        self.assertEqual((statuses(result), self.notes()), (["irreversible", "undone"], {}))
        self.assertFalse(result["structuredContent"]["complete"])
        self.assertEqual(len(text_of(result).splitlines()), 3)

    def test_a_change_waits_for_its_recipe_to_come_back(self):
        self.proxy().call("write_note", title="a", text="1")
        newer = self.recipe_with("id: write_note", "id: write_note\nversion: 2")
        self.assertEqual(statuses(self.proxy(recipe=newer).call("ebb_undo")), ["unavailable"])
        self.assertEqual(statuses(self.proxy().call("ebb_undo")), ["undone"])

    def test_a_recipe_can_add_the_idempotency_key(self):
        keyed = self.recipe_with(EXECUTE, """inputs:
    name: write_note
    arguments: { title: !cel "inputs.title", text: !cel "inputs.text", key: !cel "effect.idempotencyKey" }\n""")
        client = self.proxy(recipe=keyed)
        number = client.begin_call("write_note", title="a", text="1")
        self.assertEqual(text_of(client.answer(number)["result"]), "done")
        [call], [change] = self.calls_of("write_note"), client.call("ebb_changes")["structuredContent"]["changes"]
        self.assertEqual((call["id"], call["params"]["arguments"]["key"]), (number, change["receipt"] + "-do"))

    def test_an_undo_that_errs_is_not_sent_again(self):
        erring = self.recipe_with('text: !cel "inputs.captured.text"', 'text: !cel "inputs.captured.text", how: refuse')
        client = self.proxy(recipe=erring)
        client.call("write_note", title="a", text="1")
        for _ in range(2):
            self.assertEqual(statuses(client.call("ebb_undo")), ["unknown"])
        self.assertEqual(len(self.calls_of("write_note")), 2)

    def test_a_call_that_is_not_cancellable_runs_to_its_answer(self):
        client = self.proxy(recipe=self.recipe_with(EXECUTE, EXECUTE.replace(" }", ", cancellable: false }")))
        number = client.begin_call("write_note", title="a", text="1", how="hold")
        self.wait_for_call("write_note")
        client.notify("notifications/cancelled", requestId=number)
        self.assertEqual(statuses(client.call("ebb_changes")), ["running"])
        self.write("go", "")
        self.assertEqual((statuses(client.call("ebb_undo")), self.notes()), (["undone"], {}))
        self.assertNotIn("cancelled", "".join(self.heard()))
        self.assertNotIn(number, client.answers)

    def test_a_misspelt_action_is_named(self):
        client = self.proxy(recipe=self.recipe_with("id: write_note", "id: write_notes"))
        wait_for(lambda: '"tool":"write_notes"' in client.log_file.read_text(), "the warning")

    def test_a_failed_capture_sends_nothing(self):
        result = self.proxy().call("write_note", text="1")
        self.assertTrue(result["isError"])
        self.assertIn("changed nothing", text_of(result))
        self.assertEqual(self.calls_of("write_note"), [])

    def test_proxies_of_one_name_take_turns(self):
        first, second = self.proxy(), self.proxy()
        first.begin_call("write_note", title="a", text="1", how="hold")
        self.wait_for_call("write_note")
        later = second.begin_call("write_note", title="a", text="2")
        second.call("say")
        self.assertEqual(len(self.calls_of("read_note")), 1)
        self.write("go", "")
        second.answer(later)
        self.assertEqual((statuses(first.call("ebb_undo")), self.notes()), (["undone", "undone"], {}))


class ALedgerInTrouble(ProxyTest):
    def alter_ledger(self, statement, *values):
        with contextlib.closing(sqlite3.connect(self.folder / self.ledger)) as database, database:
            database.execute(statement, values)

    def test_damage_hides_no_other_change_and_moves_no_checkpoint(self):
        client = self.proxy()
        client.call("write_note", title="a", text="1")
        client.call("ebb_checkpoint")
        client.call("write_note", title="a", text="2")
        client.call("write_note", title="b", text="1")
        listed = client.call("ebb_changes")["structuredContent"]
        client.close()
        for row in (listed["changes"][0], listed["checkpoints"][0]):
            self.alter_ledger("UPDATE entries SET records = x'ff00ff' WHERE tree = ?", row["scope"])
        client = self.proxy()
        self.assertEqual(statuses(client.call("ebb_changes")), ["unavailable", "undoable", "undoable"])
        self.assertEqual(statuses(client.call("ebb_undo")), ["unavailable", "undone"])
        self.assertEqual(self.notes(), {"a": "1", "b": "1"})

    def test_while_it_cannot_be_written_only_reads_are_sent(self):
        client = self.proxy()
        number = client.begin_call("write_note", title="a", text="1", how="hold")
        self.wait_for_call("write_note")
        self.alter_ledger("CREATE TRIGGER full BEFORE INSERT ON entries BEGIN SELECT raise(FAIL, 'full'); END")
        self.write("go", "")
        self.assertIn("may be unable to undo", text_of(client.answer(number)["result"]))
        for tool in ("write_note", "send_mail"):
            self.assertIn("changed nothing", text_of(client.call(tool, title="b", text="1")))
        self.assertEqual((self.calls_of("send_mail"), self.notes()), ([], {"a": "1"}))
        self.assertEqual(text_of(client.call("say")), "done")
        self.alter_ledger("DROP TRIGGER full")
        wait_for(lambda: statuses(client.call("ebb_changes")) == ["undoable"], "the late record")
        self.assertEqual((statuses(client.call("ebb_undo")), self.notes()), (["undone"], {}))


class LostAnswers(ProxyTest):
    def test_one_is_never_sent_again_and_is_undone_once_a_person_has_settled_it(self):
        client = self.proxy()
        client.call("write_note", title="a", text="1")
        result = client.call("write_note", title="a", text="2", how="die")
        self.assertTrue(result["isError"])
        self.assertIn("unknown whether write_note happened", text_of(result))
        self.assertEqual(client.process.wait(PATIENCE), 1)

        client = self.proxy()
        result = client.call("ebb_undo")
        self.assertEqual(statuses(result), ["unknown", "waiting"])
        self.assertEqual(len(self.calls_of("write_note")), 2)
        receipt = result["structuredContent"]["changes"][0]["receipt"]
        self.effects("reconcile", receipt, "--outcome", "succeeded", "--reason", "it is there")
        wait_for(lambda: self.notes() == {"a": "1"}, "the undo")
        self.assertEqual((statuses(client.call("ebb_undo")), self.notes()), (["undone"], {}))

    def test_one_without_a_recipe_is_left_to_a_person_after_a_kill(self):
        client = self.proxy()
        client.begin_call("send_mail", how="hold")
        self.wait_for_call("send_mail")
        client.kill()
        self.assertEqual(statuses(self.proxy().call("ebb_undo")), ["unknown"])
        self.assertEqual(len(self.calls_of("send_mail")), 1)
        [listed] = self.effects("list", "--attention")
        self.assertIn("a person must reconcile", listed["reason"])

    def test_verify_settles_it_before_the_next_write_hides_it(self):
        recipe = self.recipe_with(EXECUTE, EXECUTE + VERIFY)
        for how, count in [("hold", 1), ("ignore", 2)]:
            client = self.proxy(recipe=recipe)
            calls = len(self.calls_of("write_note"))
            client.begin_call("write_note", title="a", text="1", how=how)
            self.wait_for_call("write_note", calls + 1)
            wait_for(lambda: how == "hold" or self.notes() == {"a": "1"})
            client.kill()
            client = self.proxy(recipe=recipe)
            client.call("write_note", title="a", text="2")
            self.assertEqual((statuses(client.call("ebb_undo")), self.notes()), (["undone"] * count, {}))
            self.assertEqual(self.effects("list", "--attention"), [])
            client.close()

    def test_it_does_so_too_when_another_proxy_of_the_name_is_killed(self):
        recipe = self.recipe_with(EXECUTE, EXECUTE + VERIFY)
        survivor, other = self.proxy(recipe=recipe), self.proxy(recipe=recipe)
        survivor.call("write_note", title="a", text="1")
        other.begin_call("write_note", title="a", text="2", how="ignore")
        wait_for(lambda: self.notes() == {"a": "2"})
        number = survivor.begin_call("write_note", title="a", text="3")
        other.kill()
        survivor.answer(number)
        self.assertEqual((statuses(survivor.call("ebb_undo")), self.notes()), (["undone"] * 3, {}))


@unittest.skipUnless("EBB_TEST_POSTGRES" in os.environ, "there is no PostgreSQL")
class OnPostgres(ProxyTest):
    def test_a_later_process_undoes(self):
        with fresh_database() as self.ledger:
            client = self.proxy()
            client.call("write_note", title="a", text="1")
            client.call("ebb_checkpoint")
            client.call("write_note", title="a", text="2")
            client.close()
            client = self.proxy()
            self.assertEqual((statuses(client.call("ebb_undo")), self.notes()), (["undone"], {"a": "1"}))
            client.close()


if __name__ == "__main__":
    unittest.main()
