"""The numbered scenarios that need a second process, or a worker.

Scenarios 57 to 60 and 67 are left out. They write to the store's port, which no SDK can reach.
"""
import json
import signal
import subprocess

from sdk_support import EBB, PATIENCE, Boom, Gate, LedgerTest, beside, ebb, main, wait_for

ROLL_BACK = """
    result = ebb.rollback(ebb.list_scopes()[0].ref)
    print(result.status, *[unit.status for unit in result.units])
"""


class Restarts(LedgerTest):
    def test_50_another_process_sees_the_receipt_before_the_executor_runs(self):
        def look(execution):
            command = [EBB, "effects", "show", execution.receipt_id, "--ledger", self.ledger, "--json"]
            return execution.idempotency_key, subprocess.run(command, capture_output=True, text=True).stdout

        key, shown = self.effect(look, recover=print)()
        self.assertIn(key, shown)
        self.assertEqual([receipt["outcome"] for receipt in json.loads(shown)["receipts"]], ["running"])

    def test_51_a_later_process_has_the_same_order_and_keys(self):
        keyed = """
            def undo(undo):
                note(f"{undo.input} {undo.idempotency_key}")
                if os.environ.get("BROKEN"):
                    raise ValueError
            keyed = ebb.effect("keyed", lambda name: None, recover=undo)
        """
        body = """
            with ebb.rollback_on_error():
                keyed("a"), keyed("b")
        """
        self.assertEqual(self.run_script(keyed, body, ROLL_BACK, BROKEN="1"), ["failed failed failed"])
        self.assertEqual(self.run_script(keyed, ROLL_BACK, ROLL_BACK),
                         ["completed recovered recovered", "completed already_recovered already_recovered"])
        self.assertEqual(([note[0] for note in self.notes], self.notes[:2]), (list("baba"), self.notes[2:]))

    def test_52_an_undo_whose_end_was_not_recorded_is_not_repeated(self):
        lossy = 'lossy = ebb.effect("lossy", lambda: None, recover=lambda: note("undo") or die())'
        [receipt] = self.crash(lossy, """
            import json
            receipt = lossy.run().receipt
            print(json.dumps(receipt), flush=True)
            ebb.recover(receipt)
        """)
        self.assertEqual(self.run_script(lossy, ROLL_BACK), ["not_possible ambiguous"])
        ebb.reconcile_effect(json.loads(receipt), outcome="succeeded", reason="looked it up")
        self.assertEqual((self.run_script(lossy, ROLL_BACK), self.notes), (["completed already_recovered"], ["undo"]))

    def test_53_another_version_does_not_undo(self):
        self.run_script('ebb.effect("versioned", lambda: None, recover=print)()')
        other = 'ebb.effect("versioned", lambda: None, version=2, recover=lambda: note("undo"))'
        self.assertEqual((self.run_script(other, ROLL_BACK), self.notes), (["not_possible handler_unavailable"], []))

    def test_54_only_a_process_that_defines_an_effect_can_undo_it(self):
        ref = self.scope_of("a")
        self.assertEqual(self.run_script(ROLL_BACK), ["not_possible handler_unavailable"])
        self.assertEqual((ebb.rollback(ref).status, self.undone), ("completed", ["a"]))

    def test_55_another_namespace_sees_nothing(self):
        receipt = self.step.run("a").receipt
        ebb.close()
        ebb.configure(namespace="other")
        self.assert_code("EFFECT_RECEIPT_NOT_FOUND", ebb.recover, receipt)
        self.assertEqual((ebb.list_scopes(), self.undone), ([], []))

    def test_61_a_death_in_an_executor_is_listed_as_unknown(self):
        fatal = 'fatal = ebb.effect("fatal", die, recover=lambda: note("undo fatal"))'
        self.crash(fatal, """
            with ebb.rollback_on_error(name="checkout"):
                step("a"), fatal()
        """)
        listed = self.run_script(fatal, "for scope in ebb.drain(): print(scope.name, *scope.attention)")
        self.assertEqual((listed, self.notes), (["checkout unknown_outcome"], ["do a", "undo a"]))

    def test_62_an_irreversible_effect_stays_in_the_plan(self):
        self.scope_of(self.irreversible)
        self.assertEqual(self.run_script(ROLL_BACK), ["not_possible irreversible"])


class Workers(LedgerTest):
    def test_66_a_frozen_process_loses_its_work_and_sends_nothing_more(self):
        frozen = self.start("""
            def freeze():
                os.kill(os.getpid(), signal.SIGSTOP)
            late = ebb.effect("late", lambda: note("do late"), recover=ebb.Recover(print, capture=freeze))
            try:
                with ebb.rollback_on_error():
                    step("a"), late()
            except ebb.EffectError:
                note("refused")
        """, EBB_LEASE="300ms")
        self.wait_for_note("do a")
        worker = self.start("ebb.start_worker().wait()")
        self.wait_for_note("undo a")
        frozen.send_signal(signal.SIGCONT)
        self.finish(frozen)
        self.assertEqual((self.notes, worker.poll()), (["do a", "undo a", "refused"], None))

    def test_68_a_worker_finishes_an_interrupted_rollback(self):
        fatal = """
            def undo(undo):
                note(undo.idempotency_key)
                if not os.path.exists("go"):
                    die()
            fatal = ebb.effect("fatal", lambda: None, recover=ebb.Recover(undo, idempotent="keyed"))
        """
        self.crash(fatal, """
            with ebb.rollback_on_error():
                step("a")
                with ebb.rollback_on_error():
                    step("b"), fatal()
                step("c")
                raise ValueError
        """)
        self.release()
        self.run_script(fatal, "ebb.start_worker()", "wait_for(lambda: not ebb.list_scopes(attention=True))")
        key = self.notes[4]
        self.assertEqual(self.notes[3:], ["undo c", key, key, "undo b", "undo a"])
        self.assertEqual(ebb.list_scopes()[0].status, "completed")

    def test_69_a_worker_retries_a_failed_undo_and_leaves_an_unknown_one(self):
        def undo(undo):
            self.events.append(undo.input)
            if undo.input == "unknown":
                raise TimeoutError
            if self.events.count("failed") < 3:
                raise Boom()

        effect = self.effect(lambda _: None, recover=undo)
        for name in ("unknown", "failed"):
            ebb.rollback(self.scope_of(lambda: effect(name)))
        ebb.start_worker()
        wait_for(lambda: len(ebb.list_scopes(attention=True)) == 1)
        self.assertEqual(self.events, ["unknown", "failed", "failed", "failed"])
        self.assertEqual(ebb.list_scopes(attention=True)[0].attention, ("unknown_outcome",))

    def test_70_a_worker_that_stops_ends_the_unit_in_hand_and_no_other(self):
        gate = Gate()

        def undo(undo):
            if undo.attempt == 1:
                raise Boom()
            gate()
            self.events.append("undo")

        effect = self.effect(recover=undo)
        for _ in range(2):
            ebb.rollback(self.scope_of(effect))
        worker = ebb.start_worker(concurrency=1)
        gate.reached()
        stopped = beside(worker.stop)
        self.assertRaises(TimeoutError, stopped.result, 0.2)
        gate.open()
        stopped.result(PATIENCE)
        self.assertEqual((self.events, len(ebb.list_scopes(attention=True))), (["undo"], 1))


if __name__ == "__main__":
    main()
