"""The ledger's numbered scenarios that one process can show. test_restarts.py has the rest."""
import json
import sqlite3
import threading
from contextlib import closing

from sdk_support import (PATIENCE, Boom, Gate, LedgerTest, beside, ebb, in_boundary, main, raising, statuses, unique,
                         wait_for)


class Recovering(LedgerTest):
    def test_01_an_undo_is_told_what_was_done(self):
        told = []
        book = self.effect(lambda room, execution: told.append(execution) or {"booking": 7}, recover=told.append,
                           resource=lambda room: ebb.Resource("room", room))
        done = book.run("12a")
        unit = ebb.recover(done.receipt)
        execution, undo = told
        self.assertEqual((unit.status, unit.effect_ids, unit.resource), ("recovered", (book.id,), undo.resource))
        self.assertEqual((undo.input, undo.output, undo.receipt, undo.resource, undo.conflict),
                         ("12a", {"booking": 7}, done.receipt, ebb.Resource("room", "12a"), "fail"))
        self.assertEqual(execution.receipt_id, done.receipt.id)
        self.assertNotEqual(undo.idempotency_key, execution.idempotency_key)

    def test_02_a_receipt_is_undone_once(self):
        receipt = self.step.run("a").receipt
        self.assertEqual([self.step.recover(receipt).status for _ in range(2)], ["recovered", "already_recovered"])
        self.assertEqual(self.undone, ["a"])

    def test_03_an_effect_refuses_anothers_receipt(self):
        other = self.effect(recover=lambda: self.events.append("undo other"))
        self.assert_code("EFFECT_RECEIPT_NOT_FOUND", other.recover, self.step.run("a").receipt)
        self.assertEqual(self.undone, [])

    def test_04_recover_refuses_what_is_no_receipt(self):
        for ref in ({**self.step.run("a").receipt, "id": "missing"}, {}, None, "text"):
            self.assert_code("EFFECT_RECEIPT_NOT_FOUND", ebb.recover, ref)
        self.assert_code("EFFECT_SCOPE_NOT_FOUND", ebb.recover, self.scope_of("b"))

    def test_05_a_capture_comes_first_and_reaches_the_undo(self):
        rename = self.effect(lambda: self.events.append("execute"), recover=ebb.Recover(
            lambda undo: self.events.append(undo.captured), capture=lambda: self.events.append("capture") or "old"))
        ebb.recover(rename.run().receipt)
        self.assertEqual(self.events, ["capture", "execute", "old"])

    def test_06_a_failed_capture_sends_nothing(self):
        boom, receipts = Boom(), []

        def capture(_, receipt):
            receipts.append(receipt)
            raise boom

        effect = self.effect(lambda: self.events.append("execute"), recover=ebb.Recover(print, capture=capture))
        self.assertIs(self.assert_code("EFFECT_CAPTURE_FAILED", effect).__cause__, boom)
        self.assertEqual((self.events, ebb.recover(receipts[0]).status), ([], "unavailable"))

    def test_07_a_failed_resource_stops_all_that_follows(self):
        boom = Boom()
        effect = self.effect(lambda: self.events.append("execute"), resource=raising(boom),
                             recover=ebb.Recover(print, capture=lambda: self.events.append("capture")))
        self.assertIs(self.assert_code("EFFECT_RESOURCE_FAILED", effect).__cause__, boom)
        self.assertEqual(self.events, [])

    def test_08_what_cannot_be_stored_is_undone_by_its_own_process(self):
        given, captured, told = object(), threading.Lock(), []
        effect = self.effect(lambda _: None, recover=ebb.Recover(told.append, capture=lambda: captured))
        with self.assertLogs("ebb") as logs:
            receipt = effect.run(given).receipt
        self.assertEqual(ebb.recover(receipt).status, "recovered")
        self.assertEqual((told[0].input, told[0].captured, len(logs.output)), (given, captured, 1))


class Boundaries(LedgerTest):
    def setUp(self):
        super().setUp()
        self.boom, self.stuck = Boom("body"), Boom("undo")
        self.unrecoverable = self.effect(recover=raising(self.stuck))

    def fail_after(self, *calls, **options):
        with ebb.rollback_on_error(**options):
            for call in calls:
                self.step(call) if isinstance(call, str) else call()
            raise self.boom

    def test_09_two_calls_have_receipts_and_keys_of_their_own(self):
        keys = []
        effect = self.effect(lambda execution: keys.append(execution.idempotency_key),
                             recover=lambda undo: keys.append(undo.idempotency_key))
        with ebb.rollback_on_error() as boundary:
            receipts = [effect.run().receipt.id for _ in range(2)]
        self.assertEqual([unit.unit_id for unit in ebb.rollback(boundary.ref).units], receipts[::-1])
        self.assertEqual(len({*keys, *receipts}), 6)

    def test_10_a_failure_undoes_last_first_and_is_raised_as_itself(self):
        self.assertIs(self.raised(Boom, self.fail_after, "a", "b"), self.boom)
        self.assertEqual(self.events, ["do a", "do b", "undo b", "undo a"])

    def test_11_a_success_undoes_nothing(self):
        self.assertEqual(in_boundary(lambda _: self.step("a") or 42), 42)
        self.assertEqual(self.events, ["do a"])

    def test_12_an_irreversible_effect_is_refused(self):
        self.assert_code("EFFECT_RECOVERY_REQUIRED", in_boundary, lambda _: self.irreversible())
        self.assertEqual(self.events, [])

    def test_13_best_effort_reports_an_irreversible_effect(self):
        error = self.raised(ebb.RollbackError, self.fail_after, "a", self.irreversible, recovery="best-effort")
        self.assertEqual((error.result.status, statuses(error.result)), ("partial", ["irreversible", "recovered"]))

    def test_14_a_failed_undo_does_not_stop_the_others(self):
        error = self.raised(ebb.RollbackError, self.fail_after, "a", self.unrecoverable)
        self.assertEqual((error.code, error.result.status, self.undone), ("EFFECT_ROLLBACK_PARTIAL", "partial", ["a"]))
        self.assertEqual((error.__cause__, error.recovery_error), (self.boom, self.stuck))
        self.assertEqual(error.result.units[0].error, ebb.ErrorSummary("Boom", "undo"))

    def test_15_a_rollback_waits_for_an_effect_in_flight(self):
        for ending in (raising(self.boom), ebb.Boundary.rollback):
            gate = Gate()
            slow = self.effect(gate, recover=lambda: self.events.append("undo slow"))

            def body(boundary):
                beside(slow)
                gate.reached()
                ending(boundary)

            outcome = beside(in_boundary, body)
            self.wait_for_status("rolling_back")
            gate.open()
            outcome.exception(PATIENCE)
        self.assertEqual(self.undone, ["slow", "slow"])

    def break_ledger(self):
        with closing(sqlite3.connect(self.ledger, timeout=PATIENCE)) as database:
            database.execute("DROP TABLE entries")

    def test_16_a_rollback_that_the_ledger_fails_has_no_result(self):
        error = self.raised(ebb.RollbackError, self.fail_after, "a", self.break_ledger)
        self.assertEqual((error.result, error.__cause__), (None, self.boom))
        self.assertIsInstance(error.recovery_error, ebb.EffectError)

    def test_17_a_completed_manual_rollback_changes_no_ending(self):
        def body(boundary, ending):
            self.step("a")
            self.assertEqual(boundary.rollback().status, "completed")
            return ending()

        self.assertEqual(in_boundary(lambda boundary: body(boundary, lambda: 42)), 42)
        error = self.raised(Boom, in_boundary, lambda boundary: body(boundary, raising(self.boom)))
        self.assertEqual((error, self.undone), (self.boom, ["a", "a"]))

    def test_18_a_rollback_under_way_refuses_effects(self):
        gate, note = Gate(), self.events.append
        late = self.effect(lambda: note("execute"), resource=lambda: note("resource"),
                           recover=ebb.Recover(print, capture=lambda: note("capture")))
        with ebb.rollback_on_error() as boundary:
            self.effect(recover=gate)()
            beside(boundary.rollback)
            gate.reached()
            self.assert_code("EFFECT_SCOPE_TERMINAL", late)
            gate.open()
        self.assertEqual(self.events, [])

    def fail_to_roll_back(self, boundary):
        self.unrecoverable()
        return boundary.rollback().status

    def test_19_only_best_effort_returns_after_a_failed_manual_rollback(self):
        error = self.raised(ebb.RollbackError, in_boundary, self.fail_to_roll_back)
        self.assertEqual((error.result.status, error.__cause__), ("failed", None))
        self.assertEqual(in_boundary(self.fail_to_roll_back, recovery="best-effort"), "failed")

    def test_20_an_error_after_a_failed_manual_rollback_is_the_cause(self):
        with self.assertRaises(ebb.RollbackError) as caught, ebb.rollback_on_error() as boundary:
            self.fail_to_roll_back(boundary)
            raise self.boom
        self.assertIs(caught.exception.__cause__, self.boom)

    def test_21_swallowing_a_rollbacks_error_does_not_hide_it(self):
        with self.assertRaises(ebb.RollbackError) as caught, ebb.rollback_on_error() as boundary:
            self.step("a")
            self.break_ledger()
            self.raised(ebb.EffectError, boundary.rollback)
        self.assertEqual((caught.exception.result, caught.exception.__cause__), (None, None))


class RollingBack(LedgerTest):
    def test_22_a_ref_survives_json(self):
        ref = self.scope_of("a")
        result = ebb.rollback(json.loads(json.dumps(ref)))
        self.assertEqual((result.status, result.scope, self.undone), ("completed", ref, ["a"]))
        self.assertLessEqual(result.started_at, result.completed_at)

    def test_23_a_wrong_ref_is_not_found(self):
        ref = self.scope_of("a")
        for wrong in ({"runId": "other"}, {"kind": "effect.receipt"}):
            self.assert_code("EFFECT_SCOPE_NOT_FOUND", ebb.rollback, {**ref, **wrong})

    def test_24_a_signal_stops_it_between_units(self):
        ref = self.scope_of("a", "b", self.effect(recover=lambda undo: undo.signal.set()))
        result = ebb.rollback(ref, signal=threading.Event())
        self.assertEqual((result.status, statuses(result)), ("cancelled", ["recovered", "cancelled", "cancelled"]))

    def test_25_units_fold_into_one_status(self):
        firsts = ("a", self.effect(recover=raising(Boom())), self.irreversible)
        self.assertEqual([ebb.rollback(self.scope_of(first, self.irreversible)).status for first in firsts],
                         ["partial", "failed", "not_possible"])

    def test_26_overlapping_rollbacks_undo_once(self):
        gate = Gate()
        ref = self.scope_of(self.effect(recover=lambda: gate() or self.events.append("undo a")))
        both = [beside(ebb.rollback, ref) for _ in range(2)]
        gate.reached()
        gate.open()
        self.assertEqual(([each.result(PATIENCE).status for each in both], self.undone), (["completed"] * 2, ["a"]))

    def test_27_a_later_rollback_retries_only_what_failed(self):
        keys, fired = [], threading.Event()
        fired.set()

        def fail_once(undo):
            keys.append(undo.idempotency_key)
            if len(keys) == 1:
                raise Boom()

        ref = self.scope_of("a", self.effect(recover=fail_once))
        self.assertEqual([ebb.rollback(ref, signal=signal).status for signal in (None, None, fired)],
                         ["partial", "completed", "completed"])
        self.assertEqual((keys, self.undone), ([keys[0]] * 2, ["a"]))


class Nesting(LedgerTest):
    def test_28_a_child_is_one_row_in_its_place(self):
        result = ebb.rollback(self.scope_of("a", lambda: self.scope_of("b", "c"), "d"))
        self.assertEqual((self.undone, statuses(result)), (list("dcba"), ["recovered"] * 3))

    def test_29_a_child_that_undid_itself_is_not_undone_again(self):
        ref = self.scope_of(lambda: self.raised(Boom, self.scope_of, "a", raising(Boom())))
        self.assertEqual((statuses(ebb.rollback(ref)), self.undone), (["already_recovered"], ["a"]))

    def test_30_nor_is_one_that_was_rolled_back_by_its_ref(self):
        ref = self.scope_of(lambda: ebb.rollback(self.scope_of("a")))
        self.assertEqual((statuses(ebb.rollback(ref)), self.undone), (["already_recovered"], ["a"]))

    def test_31_an_executors_own_effects_are_undone_after_it(self):
        outer = self.effect(lambda: [self.step("x"), self.step("y")], recover=lambda: self.events.append("undo p"))
        ebb.rollback(self.scope_of(outer))
        self.assertEqual(self.undone, list("pyx"))

    def test_32_a_parents_rollback_ends_a_live_child(self):
        gate = Gate()
        with ebb.rollback_on_error() as parent:
            child = beside(self.scope_of, "a", gate, "b")
            gate.reached()
            result = beside(parent.rollback)
            self.wait_for_status("rolling_back")
            gate.open()
        self.assertEqual(child.exception(PATIENCE).code, "EFFECT_SCOPE_TERMINAL")
        self.assertEqual((statuses(result.result(PATIENCE)), self.events), (["already_recovered"], ["do a", "undo a"]))

    def test_33_a_signal_reaches_into_a_child(self):
        ref = self.scope_of(lambda: self.scope_of("a", self.effect(recover=lambda undo: undo.signal.set())))
        result = ebb.rollback(ref, signal=threading.Event())
        self.assertEqual((result.status, statuses(result), self.undone), ("cancelled", ["cancelled"], []))

    def test_34_an_irreversible_child(self):
        result = ebb.rollback(self.scope_of(lambda: self.scope_of(self.irreversible)))
        self.assertEqual((result.status, statuses(result)), ("not_possible", ["irreversible"]))

    def test_35_a_failure_in_a_child_outranks_an_irreversible_effect(self):
        failing = self.effect(recover=raising(Boom()))
        result = ebb.rollback(self.scope_of(lambda: self.scope_of(failing, self.irreversible)))
        self.assertEqual((result.status, statuses(result)), ("failed", ["failed"]))

    def test_36_a_parent_waits_for_a_child_that_nobody_awaits(self):
        gate = Gate()
        with ebb.rollback_on_error() as parent:
            beside(self.scope_of, gate, "late")
            gate.reached()
            threading.Timer(0.1, gate.open).start()
        self.assertEqual(self.events, ["do late"])
        self.assertEqual(statuses(ebb.rollback(parent.ref)), ["recovered"])

    def test_37_a_child_cannot_roll_back_its_ancestor(self):
        with ebb.rollback_on_error() as parent:
            self.step("a")
            with ebb.rollback_on_error():
                self.assert_code("EFFECT_SCOPE_TERMINAL", parent.rollback)
                self.assert_code("EFFECT_SCOPE_TERMINAL", ebb.rollback, parent.ref)
            self.step("b")
        self.assertEqual(self.events, ["do a", "do b"])


class Reconciling(LedgerTest):
    def unknown_execution(self):
        doubt = ebb.EffectOutcomeUnknownError("no answer", {"request": 9})
        effect = self.effect(raising(doubt), recover=lambda undo: self.events.append(f"undo {undo.output}"))
        with ebb.scope() as scope:
            self.assertIs(self.raised(ebb.EffectOutcomeUnknownError, effect), doubt)
        self.assertEqual(doubt.details, {"request": 9})
        return scope.ref, doubt.receipt

    def unknown_undo(self):
        def undo():
            self.events.append("undo a")
            if len(self.events) == 1:
                raise ebb.EffectOutcomeUnknownError("no answer")

        return self.effect(recover=undo).run().receipt

    def test_38_an_unknown_execution_is_not_undone(self):
        scope, receipt = self.unknown_execution()
        result = ebb.rollback(scope)
        self.assertEqual((ebb.recover(receipt).status, result.status, statuses(result), self.undone),
                         ("ambiguous", "not_possible", ["ambiguous"], []))

    def test_39_once_it_is_confirmed_it_is_undone_with_the_given_output(self):
        scope, receipt = self.unknown_execution()
        ebb.rollback(scope)
        settled = ebb.reconcile_effect(receipt, outcome="succeeded", output=b"found", reason="looked it up")
        self.assertEqual((settled.ref, settled.scope, settled.outcome), (receipt, scope, "succeeded"))
        self.assertEqual((ebb.rollback(scope).status, self.undone), ("completed", ["b'found'"]))

    def test_40_once_it_is_denied_nothing_is_left(self):
        scope, receipt = self.unknown_execution()
        ebb.reconcile_effect(receipt, outcome="failed", reason="looked it up")
        result = ebb.rollback(scope)
        self.assertEqual((ebb.recover(receipt).status, result.status, result.units), ("unavailable", "completed", ()))

    def test_41_only_the_right_unknown_receipt_is_reconciled(self):
        _, receipt = self.unknown_execution()
        for wrong in (self.step.run("a").receipt, {**receipt, "effectId": "other"}, {**receipt, "effectVersion": 2}):
            self.assert_code("EFFECT_OUTCOME_AMBIGUOUS", ebb.reconcile_effect, wrong, outcome="failed", reason="r")
        self.assert_code("EFFECT_OUTCOME_AMBIGUOUS", ebb.reconcile_effect, receipt, outcome="succeeded",
                         output=object(), reason="r")
        self.assertEqual(ebb.get_receipt(receipt).outcome, "unknown")

    def test_42_an_unknown_undo_is_not_repeated(self):
        receipt = self.unknown_undo()
        self.assertEqual([ebb.recover(receipt).status for _ in range(2)], ["ambiguous"] * 2)
        ebb.reconcile_effect(receipt, outcome="succeeded", reason="looked it up")
        self.assertEqual((ebb.recover(receipt).status, self.undone), ("already_recovered", ["a"]))

    def test_43_until_it_is_denied(self):
        receipt = self.unknown_undo()
        ebb.recover(receipt)
        settled = ebb.reconcile_effect(receipt, outcome="failed", reason="looked it up")
        self.assertEqual((settled.outcome, settled.recovery), ("succeeded", "available"))
        self.assertEqual((ebb.recover(receipt).status, self.undone), ("recovered", ["a", "a"]))

    def test_63_a_reconciliation_is_taken_once_and_keeps_its_reason(self):
        _, receipt = self.unknown_execution()
        ebb.reconcile_effect(receipt, outcome="succeeded", reason="the first word")
        self.assert_code("EFFECT_OUTCOME_AMBIGUOUS", ebb.reconcile_effect, receipt, outcome="succeeded", reason="again")
        self.assertIn("the first word", json.dumps(ebb.show_scope(receipt)))


class PassiveScopes(LedgerTest):
    def test_44_a_finished_scope_is_undone_only_when_asked(self):
        with ebb.scope() as flow:
            self.step("a")
        self.assertEqual((ebb.drain(), self.undone), ([], []))
        self.assertEqual((ebb.rollback(flow.ref).status, self.undone), ("completed", ["a"]))

    def test_45_a_failure_undoes_nothing(self):
        with self.assertRaises(Boom), ebb.scope() as flow:
            self.irreversible()
            self.step("a")
            raise Boom()
        self.assertEqual(self.undone, [])
        self.assertEqual(ebb.rollback(flow.ref).status, "partial")

    def test_46_its_body_goes_on_after_a_rollback_but_without_effects(self):
        with ebb.scope() as flow:
            self.step("a")
            flow.rollback()
            self.assert_code("EFFECT_SCOPE_TERMINAL", self.step, "b")
        self.assertEqual(self.events, ["do a", "undo a"])

    def test_47_a_key_resumes_it(self):
        with ebb.scope(key="turn") as first:
            self.step("a")
        with ebb.scope(key="turn") as second:
            self.step("b")
            second.rollback()
        self.assertEqual((second.ref, self.undone), (first.ref, ["b", "a"]))

    def test_48_it_stays_rolled_back_when_it_is_resumed(self):
        with ebb.scope(key="turn") as first:
            self.step("a")
        ebb.rollback(first.ref)
        with self.assertRaises(ebb.EffectError) as caught, ebb.scope(key="turn"):
            self.step("b")
        self.assertEqual((caught.exception.code, self.events), ("EFFECT_SCOPE_TERMINAL", ["do a", "undo a"]))

    def test_49_an_interrupt_undoes_nothing(self):
        with self.assertRaises(KeyboardInterrupt), ebb.scope() as work:
            self.step("a")
            raise KeyboardInterrupt
        self.assertEqual(self.undone, [])
        self.assertEqual((ebb.rollback(work.ref).status, self.undone), ("completed", ["a"]))


class Definitions(LedgerTest):
    def test_56_an_id_and_version_name_one_definition(self):
        id = unique()
        first, second = ebb.effect(id, lambda: 1), ebb.effect(id, lambda: 2, version=2)
        self.assert_code("EFFECT_DUPLICATE_ID", ebb.effect, id, lambda: 3)
        self.assertEqual([(each.id, each.version, each()) for each in (first, second)], [(id, 1, 1), (id, 2, 2)])


class Retention(LedgerTest):
    def test_64_65_a_finished_scope_expires_and_an_open_one_does_not(self):
        ebb.configure(retention="1ms")
        finished = self.step.run("finished")
        with ebb.rollback_on_error() as still_open:
            self.step("open")
            ebb.start_worker()
            wait_for(lambda: ebb.get_receipt(finished.receipt).recovery == "expired", "the pruning")
            self.assertEqual(statuses(still_open.rollback()), ["recovered"])
        self.assertEqual((ebb.recover(finished.receipt).status, self.undone), ("expired", ["open"]))


if __name__ == "__main__":
    main()
