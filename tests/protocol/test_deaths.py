"""The end of the program or of its child, and the news that outlives the second."""
import shutil
import signal
import time
import unittest

from program import ProgramTest

DOUBT = {"code": -32000, "message": "timed out", "data": {"code": "Timeout", "unknown": True}}
FAILURE = {"code": -32000, "message": "declined", "data": {"code": "Declined"}}


class Deaths(ProgramTest):
    def send_that_outlives_its_child(self):
        first = self.program()
        _, execute = self.begin_charge_in_boundary(first)
        first.kill_child()
        return self.program(), execute["send"]

    def test_the_last_answer_of_a_program_that_dies_is_saved(self):
        first = self.program(lease="1h")
        _, execute = self.begin_charge_in_boundary(first)
        first.send(id=execute["id"], result="ch_1")
        self.assertEqual(first.hang_up(), 0)
        undo, listed = self.drain_with_one_undo(self.program())
        self.assertEqual((undo["input"], undo["output"], listed), (5, "ch_1", []))

    def test_a_later_child_takes_only_the_ledger_of_the_first(self):
        first = self.program()
        first.hang_up()
        self.assertEqual(self.program(identity=first.identity).hang_up(), 0)
        shutil.rmtree(self.folder / ".ebb")
        for _ in ("deleted", "replaced"):
            error = self.connect().refusal("initialize", protocol=1, identity=first.identity)
            self.assertEqual(error["data"]["code"], "EFFECT_STORE_MISSING")
            self.assertNotEqual(self.program().identity, first.identity)

    def test_signals_to_its_group_do_not_end_it(self):
        program = self.program()
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGQUIT):
            program.child.send_signal(number)
        self.assertEqual(program.ask("drain"), [])

    def test_news_of_a_success_is_undone_once_however_often_it_comes(self):
        second, send = self.send_that_outlives_its_child()
        self.assertIn("unknown_outcome", second.ask("drain")[0]["attention"])
        second.ask("news", send=send, result="ch_1")
        undo, listed = self.drain_with_one_undo(second)
        self.assertEqual((undo["output"], listed), ("ch_1", []))
        second.ask("news", send=send, result="ch_1")
        self.assertEqual(second.ask("drain"), [])

    def test_news_of_a_failure_leaves_nothing_and_news_of_doubt_is_listed(self):
        second, send = self.send_that_outlives_its_child()
        second.ask("news", send=send, error=FAILURE)
        self.assertEqual(second.ask("drain"), [])

        third, send = self.send_that_outlives_its_child()
        third.ask("news", send=send, error=DOUBT)
        self.assertIn("timed out", third.ask("drain")[0]["reason"])

    def test_news_whose_output_cannot_be_stored_is_listed_as_that(self):
        second, send = self.send_that_outlives_its_child()
        second.ask("news", send=send, result={"$ebb": "local", "v": 1})
        self.assertIn("could not be stored", second.ask("drain")[0]["reason"])

    def test_news_that_the_dead_child_had_recorded_changes_nothing(self):
        first = self.program()
        body, execute = self.begin_charge_in_boundary(first)
        first.send(id=execute["id"], result="ch_1")
        first.result()
        first.send(id=body["id"], error=FAILURE)
        first.send(id=first.callback("effect.recover")["id"], result=None)
        self.assertEqual(first.receive()["error"]["data"]["thrown"], body["id"])
        first.kill_child()

        second = self.program()
        second.ask("news", send=execute["send"], result="ch_1")
        self.assertEqual(second.ask("scope.list", attention=True), [])

    def test_a_lease_is_extended_while_it_holds_and_refused_once_it_is_lost(self):
        program = self.program(lease="2s")
        _, execute = self.begin_charge_in_boundary(program)
        monotonic, wall = program.ask("lease.check", call=execute["id"])
        self.assertAlmostEqual(wall - monotonic, (time.time() - time.monotonic()) * 1000, delta=1000)
        self.assertLessEqual(monotonic, time.monotonic() * 1000 + 2000)

        program.child.send_signal(signal.SIGSTOP)
        other = self.program()
        while not other.ask("drain"):
            time.sleep(0.1)
        program.child.send_signal(signal.SIGCONT)
        self.assertEqual(program.notified("cancel"), {"id": execute["id"]})
        self.assertIn("nothing was sent", program.refusal("lease.check", call=execute["id"])["message"])


if __name__ == "__main__":
    unittest.main()
