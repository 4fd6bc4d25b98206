"""Definitions, keys, listings and settings, as a program uses them."""
import functools
import re
import subprocess
import threading
from datetime import timedelta

from sdk_support import EBB, PATIENCE, TESTS, Boom, Gate, LedgerTest, beside, ebb, main, raising, statuses, wait_for

ROOT = TESTS.parents[2]


class Signatures(LedgerTest):
    def test_an_executor_gets_what_it_asks_for(self):
        def both(order, context):
            return order, type(context)

        def by_name(order, retries=3, *, execution):
            return order, retries, type(execution)

        self.assertEqual(self.effect(both)(order=1), (1, ebb.Execution))
        self.assertEqual(self.effect(by_name)(1), (1, 3, ebb.Execution))
        self.assertEqual(self.effect(functools.partial(both, 1))(2), (1, int))
        self.assertEqual(self.effect(lambda execution: execution.attempt)(), 1)
        self.assertEqual(self.effect(lambda order, retries=3: retries)(1), 3)
        self.assertEqual(self.effect(lambda order=5: order)(), 5)
        self.assertEqual(self.effect(lambda *arguments: len(arguments))(1), 2)
        self.assertEqual(self.effect(str)(1), "1")

    def test_a_wrong_call_leaves_no_receipt(self):
        self.assertRaisesRegex(TypeError, self.step.id, self.step)
        self.assertRaises(TypeError, self.step, "a", "b")
        self.assertRaises(TypeError, self.irreversible, "a")
        self.assertEqual(ebb.list_scopes(), [])

    def test_a_wrong_definition_is_refused_at_once(self):
        def generator():
            yield

        async def coroutine():
            pass

        wrong = {"parameters": {"execute": lambda a, b, c: None}, "generator": {"recover": generator},
                 "`refused`": {"refused": coroutine}, "`unknown`": {"unknown": coroutine},
                 "`resource`": {"resource": coroutine}, "`idempotent`": {"idempotent": True},
                 "`idempotent_for`": {"idempotent_for": 5}, "`version`": {"version": "2"}, "undo": {"recover": "no"}}
        for named, options in wrong.items():
            self.assertIn(named, str(self.assert_code("EFFECT_INVALID", self.effect, **options)))
        self.assertRaisesRegex(TypeError, "capture", self.effect, capture=print)
        self.assert_code("EFFECT_INVALID", ebb.effect, print)
        self.assert_code("EFFECT_INVALID", ebb.rollback_on_error, recovery="passive")

    def test_a_method_is_an_executor_only_once_it_is_bound(self):
        class Gateway:
            def charge(self, order):
                return self, order

        gateway = Gateway()
        self.assertIn("is a method", str(self.assert_code("EFFECT_INVALID", ebb.effect("method"), Gateway.charge)))
        self.assertEqual(self.effect(gateway.charge)(1), (gateway, 1))

    def test_a_boundary_is_no_decorator(self):
        for decorator in (ebb.rollback_on_error, ebb.rollback_on_error(), ebb.run_once):
            self.assertRaises(TypeError, decorator, lambda: self.step("a"))
        self.assertEqual(self.events, [])

    def test_an_unneeded_undo_counts_as_done(self):
        with ebb.rollback_on_error() as boundary:
            self.effect(recover=ebb.Unneeded("it only reads"))()
            self.assertEqual(boundary.rollback().status, "completed")

    def test_the_error_codes_are_the_ledgers(self):
        listed = re.findall(r'"(EFFECT_\w+)"', (ROOT / "include/ebb/effects.hpp").read_text())
        self.assertEqual(ebb.EFFECT_ERROR_CODES, tuple(listed))
        self.assertEqual(ebb.RollbackError("").docs_url, "errors.md#effect_rollback_partial")


class Threads(LedgerTest):
    def test_handlers_run_on_their_callers_thread(self):
        threads = []

        def note(*_):
            threads.append(threading.current_thread())
            if len(threads) == 4:
                raise Boom()

        effect = self.effect(lambda: note(), resource=note, recover=ebb.Recover(note, capture=note))
        self.raised(ebb.RollbackError, self.scope_of, effect, raising(Boom()))
        self.assertEqual((ebb.drain(), threads), ([], [threading.current_thread()] * 5))

    def test_each_thread_has_its_own_boundary(self):
        together = threading.Barrier(16, timeout=PATIENCE)

        def checkout(number):
            with ebb.rollback_on_error():
                together.wait()
                self.step(number)
                if number % 2:
                    raise Boom()

        errors = [each.exception(PATIENCE) for each in [beside(checkout, number) for number in range(16)]]
        self.assertEqual([type(error) for error in errors], [type(None), Boom] * 8)
        self.assertEqual(sorted(map(int, self.undone)), list(range(1, 16, 2)))

    def test_a_drain_can_work_on_several_scopes_at_once(self):
        together = threading.Barrier(3, timeout=PATIENCE)
        effect = self.effect(recover=lambda undo: together.wait() if undo.attempt > 1 else 1 / 0)
        for _ in range(3):
            ebb.rollback(self.scope_of(effect))
        self.assertEqual(ebb.drain(concurrency=3), [])

    def test_an_effect_that_outlives_its_boundary_is_refused(self):
        gate = Gate()
        with ebb.rollback_on_error():
            late = beside(lambda: gate() or self.step("late"))
        gate.open()
        self.assertEqual((late.exception(PATIENCE).code, self.events), ("EFFECT_SCOPE_TERMINAL", []))

    def test_one_that_outlives_an_executor_joins_the_boundary_around_it(self):
        gate, late = Gate(), []
        outer = self.effect(lambda: late.append(beside(lambda: gate() or self.step("late"))), recover=lambda: None)
        ebb.rollback(self.scope_of(outer, gate.open, lambda: late[0].result(PATIENCE)))
        self.assertEqual(self.undone, ["late"])

    def test_a_signal_reaches_a_rollback_that_is_waiting(self):
        gate, signal = Gate(), threading.Event()
        with ebb.scope() as scope:
            beside(self.effect(gate, recover=lambda: self.events.append("undo")))
            gate.reached()
            result = beside(lambda: scope.rollback(signal=signal))
            self.wait_for_status("rolling_back")
            signal.set()
            wait_for(lambda: "ebb-signal" not in [thread.name for thread in threading.enumerate()])
            gate.open()
            self.assertEqual((statuses(result.result(PATIENCE)), self.events), (["cancelled"], []))


class Keys(LedgerTest):
    def checkout(self, body=None, **options):
        return ebb.run_once("k", body or (lambda: self.step("a") or (1, b"kept")), name="checkout", **options)

    def test_the_order_of_members_does_not_count(self):
        self.checkout(inputs=[{1: "a", 2: {"$ebb": 1, "b": 2}, (3,): {1.0, 2}}, {"\ud800": 1, "a": 2}])
        self.checkout(inputs=[{(3,): {2.0, 1}, 2: {"b": 2, "$ebb": 1}, 1.0: "a"}, {"a": 2, "\ud800": 1}])
        self.assertEqual(self.events, ["do a"])
        self.assert_code("EFFECT_KEY_MISMATCH", self.checkout, inputs=[{2: "a", 1: {"$ebb": 1, "b": 2}}])

    def test_a_repeat_gets_the_kept_result(self):
        first = self.checkout(inputs={"skus": {"a", "b"}}, key_lifetime=timedelta(hours=1))
        ebb.close()
        self.assertEqual((self.checkout(inputs={"skus": {"b", "a"}}), self.events), (first, ["do a"]))
        self.assert_code("EFFECT_KEY_MISMATCH", self.checkout, inputs={"skus": {"a"}})

    def test_it_runs_anew_once_the_first_is_wholly_undone(self):
        self.raised(Boom, self.checkout, lambda: self.step("first") or raising(Boom())())
        self.assertEqual((self.checkout(), self.events), ((1, b"kept"), ["do first", "undo first", "do a"]))

    def test_it_is_busy_and_then_unsettled(self):
        gate = Gate()
        first = beside(self.checkout, lambda: self.effect(lambda: gate() or raising(TimeoutError())(), recover=print)())
        gate.reached()
        self.assert_code("EFFECT_KEY_BUSY", self.checkout)
        gate.open()
        self.assertIsInstance(first.exception(PATIENCE), ebb.RollbackError)
        self.assert_code("EFFECT_KEY_UNSETTLED", self.checkout)

    def test_what_cannot_work_is_refused(self):
        self.assert_code("EFFECT_INVALID", ebb.run_once, None, print)
        self.assert_code("EFFECT_INVALID", self.checkout, inputs=object())

    def test_another_process_joins_a_passive_scope(self):
        for name in "ab":
            self.run_script(f'with ebb.scope(key="turn"): step("{name}")')
        self.run_script('with ebb.scope(key="turn") as turn: turn.rollback()')
        self.assertEqual(self.notes, ["do a", "do b", "undo b", "undo a"])


class Operating(LedgerTest):
    def test_listing_showing_and_dismissing(self):
        effect = self.effect(lambda order: None, resource=lambda order: [
            {"type": "order", "id": order}, ebb.Resource("stock", attributes={"share": 1.0})])
        kept, left = self.scope_of(lambda: effect("A")), self.scope_of(lambda: effect("B"))
        self.assertEqual(ebb.rollback(left).units[0].resource,
                         (ebb.Resource("order", "B"), ebb.Resource("stock", attributes={"share": 1.0})))

        def refs(**query):
            return [scope.ref for scope in ebb.list_scopes(**query)]

        self.assertEqual([refs(), refs(limit=1), refs(after=left.id)], [[left, kept], [left], [kept]])
        self.assertEqual([refs(attention=True), refs(status="closed")], [[left], [kept]])
        self.assertEqual([refs(resource=ebb.Resource("order", "A")), refs(resource="B")], [[kept], [left]])
        self.assertEqual(ebb.list_scopes()[0].resources[0], "order:B")
        self.assertEqual(ebb.show_scope(left)["root"]["id"], left.id)
        self.assertEqual([ebb.dismiss(left, "by hand"), ebb.dismiss(kept.id, "by hand")], [True, False])
        self.assertEqual(refs(attention=True), [])

    def test_a_receipt_or_a_summary_stands_for_its_ref(self):
        receipt = ebb.get_receipt(self.step.run("a").receipt)
        self.scope_of(self.irreversible)
        newer, older = ebb.list_scopes()
        self.assertEqual((ebb.get_receipt(receipt), ebb.list_scopes(after=newer)), (receipt, [older]))
        self.assertEqual(ebb.show_scope(receipt)["root"]["id"], ebb.show_scope(older)["id"])
        self.assertEqual((ebb.recover(receipt).status, ebb.rollback(newer).status), ("recovered", "not_possible"))
        self.assertTrue(ebb.dismiss(newer, "by hand"))
        self.assert_code("EFFECT_INVALID", ebb.list_scopes, after=object())

    def test_close_is_refused_in_a_boundary_or_a_handler(self):
        with ebb.rollback_on_error():
            self.assert_code("EFFECT_INVALID", ebb.close)
            self.step("a")
        self.assert_code("EFFECT_INVALID", self.effect(lambda: ebb.close()))
        self.assertEqual((ebb.drain(), self.events), ([], ["do a"]))

    def test_an_operators_rollback_is_left_to_the_worker(self):
        ebb.start_worker()
        defined_later = self.scope_of(self.effect(recover=lambda: self.events.append("undo")))
        command = [EBB, "effects", "rollback", defined_later.id, "--ledger", self.ledger, "--reason", "r"]
        subprocess.run(command, capture_output=True, timeout=PATIENCE)
        wait_for(lambda: self.events == ["undo"])

    def test_a_handler_cannot_stop_the_worker_that_waits_for_it(self):
        def undo(undo):
            if undo.attempt == 1:
                raise Boom()
            self.events.append(self.raised(ebb.EffectError, worker.stop).code)

        worker = ebb.start_worker()
        ebb.rollback(self.scope_of(self.effect(recover=undo)))
        self.assertEqual(wait_for(lambda: self.events), ["EFFECT_INVALID"])

    def test_settings_are_fixed_while_the_ledger_is_open(self):
        self.step("a")
        ebb.configure(ledger=self.ledger)
        self.assert_code("EFFECT_INVALID", ebb.configure, namespace="other")

    def test_a_failed_start_is_reported_and_tried_again(self):
        self.ledger.write_text("this is not a database, though it is long enough to be taken for one")
        for call in (lambda: self.step("a"), ebb.drain, ebb.start_worker, self.scope_of):
            self.assertIn("ledger.db", str(self.raised(ebb.EffectError, call)))
        ebb.configure(ledger=self.folder / "other.db")
        self.step("b")
        self.assertEqual(self.events, ["do b"])

    def test_a_binary_that_does_not_work(self):
        script = """
            try:
                step("a")
            except ebb.EffectError as error:
                print(error.code, error)
        """
        for binary, named in (("/absent/ebb", "/absent/ebb is not a program"), ("false", "exited with status 1")):
            [line] = self.run_script(f"os.environ['EBB_BINARY'] = '{binary}'", script)
            self.assertRegex(line, f"^EFFECT_STORE_UNAVAILABLE .*{named}")


class Manual(LedgerTest):
    def test_the_first_example_runs_as_it_is_written(self):
        around = """
            import types
            order, ship = "A-1", die if os.environ.get("DIE") else note
            gateway = types.SimpleNamespace(charge=lambda order, key: {"id": "ch_1"}, refund=note)
        """
        for page in ("docs/python.md", "sdk/python/README.md"):
            example = (ROOT / page).read_text().split("```python\n")[1].split("```")[0]
            self.crash(around, example, DIE="1", EBB_LEDGER=None)
            self.run_script(around, example, EBB_LEDGER=None)
        self.assertEqual(self.notes, ["ch_1", "A-1"] * 2)
        self.assertTrue((self.folder / ".ebb/ledger.db").exists())


if __name__ == "__main__":
    main()
