"""The promise under `kill -9`, on both stores. EBB_DRILL_SEED chooses another run."""
import os
import unittest
from collections import Counter

from ebb_postgres import fresh_database
from ebb_support import EbbTest
from kill_drill import NO_ANSWER, KillDrill

SEED = os.environ.get("EBB_DRILL_SEED", "1")


class Drill(EbbTest):
    def expect_the_promise_kept(self, ledger):
        drill = KillDrill(self, ledger, SEED)
        drill.sell_and_kill()
        # Unaided, the workers leave nothing half done but tickets, and they list each of those.
        self.assertEqual(drill.faults_after_waiting(lambda: drill.faults(listed=drill.answers)), [])
        self.assertEqual(drill.faults_after_waiting(lambda: drill.faults(listed=drill.tickets_in_doubt())), [])

        def left_after_reconciling():
            drill.reconcile(drill.tickets_in_doubt())
            return drill.listed_scopes()

        self.assertEqual(drill.faults_after_waiting(left_after_reconciling), [])
        self.assertEqual(drill.faults(), [])

        answers = Counter(answer for answer, _ in drill.answers.values())
        print(f"seed {SEED}: {dict(answers)}, {drill.partner.lost_answers} answers lost, "
              f"{len(drill.reconciled)} reconciled")
        for answer in "SOLD", "EFFECT_REFUSED", "EFFECT_ROLLBACK_PARTIAL", NO_ANSWER:
            self.assertIn(answer, answers, "the drill was too gentle")
        self.assertTrue(drill.reconciled, "the drill was too gentle")
        for process in drill.processes:
            self.assertEqual(process.stop(), 0, process.log)

    def test_sqlite(self):
        self.expect_the_promise_kept(str(self.folder / "ledger.db"))

    def test_postgres(self):
        with fresh_database() as url:
            self.expect_the_promise_kept(url)

    def test_a_ledger_that_dies_with_its_process_fails_the_drill(self):
        drill = KillDrill(self, "memory", SEED)
        drill.sell_and_kill()
        # Even if every order counts as listed, the seats and payments of killed processes stay.
        faults = drill.faults_after_waiting(lambda: drill.faults(listed=drill.answers), seconds=2)
        killed = [order for order, (answer, _) in drill.answers.items() if answer == NO_ANSWER]
        self.assertTrue(any(f"{order} is half done" in fault for order in killed for fault in faults), faults)


if __name__ == "__main__":
    unittest.main()
