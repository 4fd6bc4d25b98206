"""Awaitable effects and boundaries, and cancellation at each of their waits."""
import asyncio
import contextlib
import contextvars
import functools
import gc
import os
import signal
import threading
import unittest

from sdk_support import PATIENCE, Boom, LedgerTest, child_pid, ebb, main, raising, statuses, wait_for


async def forever(*_):
    await asyncio.Event().wait()


class LoopTest(LedgerTest, unittest.IsolatedAsyncioTestCase):
    def setUp(self):
        super().setUp()
        self.reached, self.go = asyncio.Event(), asyncio.Event()
        self.blocking_step, self.step = self.step, self.effect(self.do, recover=self.undo)

    async def do(self, name):
        await asyncio.sleep(0)
        self.events.append(f"do {name}")
        return name

    async def undo(self, undo):
        await asyncio.sleep(0)
        self.events.append(f"undo {undo.input}")

    async def hold(self, *_):
        self.reached.set()
        await self.go.wait()

    async def boundary(self, *calls):
        async with ebb.rollback_on_error() as boundary:
            for call in calls:
                await (self.step(call) if isinstance(call, str) else call())
        return boundary.ref

    async def cancelled(self, coroutine):
        """Starts it, and cancels it once it is held."""
        task = asyncio.create_task(coroutine)
        await self.reached.wait()
        task.cancel()
        return task

    async def assert_ends_cancelled(self, task):
        await asyncio.wait([task], timeout=PATIENCE)
        self.assertTrue(task.cancelled(), task)


class Awaiting(LoopTest):
    async def test_boundaries_follow_tasks_and_keep_apart(self):
        async def checkout(name):
            async with ebb.rollback_on_error():
                await asyncio.gather(self.step(f"{name}1"), asyncio.to_thread(self.blocking_step, f"{name}2"))
                if name == "b":
                    raise boom

        boom = Boom()
        self.assertEqual(await asyncio.gather(*map(checkout, "abc"), return_exceptions=True), [None, boom, None])
        self.assertEqual(sorted(self.undone), ["b1", "b2"])

    async def test_handlers_of_both_kinds_run_in_their_callers_context(self):
        tenant, loop = contextvars.ContextVar("tenant"), asyncio.get_running_loop()

        async def awaited(*_):
            self.events.append((tenant.get(), asyncio.get_running_loop() is loop))

        def plain(*_):
            self.events.append((tenant.get(), threading.current_thread() is not threading.main_thread()))

        tenant.set("shop")
        for handler in (awaited, plain, lambda: awaited()):
            effect = self.effect(awaited, recover=ebb.Recover(handler, capture=handler))
            with self.assertRaises(Boom):
                await self.boundary(effect, raising(Boom()))
        self.assertEqual(self.events, [("shop", True)] * 9)

    async def test_the_awaitable_forms(self):
        async def lose():
            raise TimeoutError

        done = await self.step.run("a")
        self.assertEqual((done.output, (await self.step.recover(done.receipt)).status), ("a", "recovered"))
        self.assertEqual((await ebb.aio.recover(done.receipt)).status, "already_recovered")
        async with ebb.scope() as scope:
            with self.assertRaises(ebb.EffectOutcomeUnknownError) as caught:
                await self.effect(lose)()
            self.assertEqual(statuses(await scope.rollback()), ["ambiguous"])
        self.assertEqual(await ebb.aio.drain(), await ebb.aio.list_scopes(attention=True))
        await ebb.aio.reconcile_effect(caught.exception.receipt, outcome="succeeded", reason="looked it up")
        self.assertEqual((await ebb.aio.get_receipt(caught.exception.receipt)).recovery, "irreversible")
        self.assertEqual((await ebb.aio.rollback(scope.ref)).status, "not_possible")
        self.assertEqual((await ebb.aio.show_scope(scope.ref))["id"], scope.ref.id)
        self.assertTrue(await ebb.aio.dismiss(scope.ref, "by hand"))
        await ebb.aio.close()
        self.assertIsNone(child_pid())

    async def test_a_keyed_body_runs_once(self):
        async def checkout():
            return await self.step("a")

        self.assertEqual([await ebb.run_once("k", checkout) for _ in range(2)], ["a", "a"])
        self.assertEqual(self.events, ["do a"])

    async def test_a_boundary_that_cannot_await_is_refused(self):
        self.assert_code("EFFECT_INVALID", ebb.run_once, "k", lambda: self.step("a"))
        with self.assertRaisesRegex(ebb.EffectError, "async with"), ebb.rollback_on_error():
            await self.step("a")
        self.assertEqual(self.events, [])

    async def test_the_loop_runs_on_while_the_child_reads_nothing(self):
        await ebb.aio.drain()
        with frozen_child():
            large = asyncio.create_task(self.step("x" * (4 << 20)))
            for _ in range(5):
                await asyncio.sleep(0)
            self.assertEqual(self.events, [])
        self.assertEqual(len(await large), 4 << 20)

    async def test_the_worker_runs_coroutines_on_its_loop(self):
        async def undo(undo):
            if undo.attempt == 1:
                raise Boom()
            await self.hold()
            self.events.append(asyncio.get_running_loop())

        effect = functools.partial(self.effect(self.do, recover=undo), "a")
        worker = await ebb.aio.start_worker()
        await ebb.aio.rollback(await self.boundary(effect))
        await self.reached.wait()
        self.assert_code("EFFECT_INVALID", ebb.close)
        self.go.set()
        await asyncio.gather(worker.wait(), worker.stop())
        self.assertEqual(self.events, ["do a", asyncio.get_running_loop()])


@contextlib.contextmanager
def frozen_child():
    pid = child_pid()
    os.kill(pid, signal.SIGSTOP)
    try:
        yield
    finally:
        os.kill(pid, signal.SIGCONT)


class Cancelling(LoopTest):
    async def test_a_timeout_in_a_body_rolls_back(self):
        with self.assertRaises(TimeoutError):
            async with asyncio.timeout(None) as timeout, ebb.rollback_on_error():
                await self.step("a")
                timeout.reschedule(0)
                await forever()
        self.assertEqual((self.undone, await ebb.aio.drain()), (["a"], []))

    async def test_a_timeout_in_an_executor_is_unknown_and_still_a_timeout(self):
        async def slow():
            timeout.reschedule(0)
            await forever()

        with self.assertRaises(TimeoutError) as caught:
            async with asyncio.timeout(None) as timeout:
                await self.boundary("a", self.effect(slow, recover=print))
        [listed] = await ebb.aio.drain()
        self.assertEqual((self.undone, listed.attention), (["a"], ("unknown_outcome",)))
        self.assertIn(listed.id, caught.exception.__context__.__notes__[0])

    async def test_an_executors_own_cancellation_does_not_cancel_its_caller(self):
        async def execute():
            raise asyncio.CancelledError

        with self.assertRaises(ebb.EffectOutcomeUnknownError):
            await self.effect(execute)()

    async def test_an_executor_that_was_not_begun_is_not_sent(self):
        async def wait_for_the_child():
            with frozen_child():
                asyncio.get_running_loop().call_soon(asyncio.current_task().cancel)
                await self.step("b")

        await self.assert_ends_cancelled(asyncio.create_task(self.boundary("a", wait_for_the_child)))
        self.assertEqual((self.events, await ebb.aio.drain()), (["do a", "undo a"], []))

    async def test_in_a_capture(self):
        effect = self.effect(self.do, recover=ebb.Recover(self.undo, capture=self.hold))
        await self.assert_ends_cancelled(await self.cancelled(self.boundary("a", lambda: effect("b"))))
        self.assertEqual((self.events, await ebb.aio.drain()), (["do a", "undo a"], []))

    async def test_an_undo_is_not_reached_however_often_it_is_repeated(self):
        held = self.effect(self.do, recover=self.hold)
        task = await self.cancelled(self.boundary("a", lambda: held("b"), raising(Boom())))
        for _ in range(5):
            await asyncio.sleep(0)
            self.assertTrue(task.cancel())
        self.go.set()
        await self.assert_ends_cancelled(task)
        self.assertEqual((self.undone, await ebb.aio.list_scopes(attention=True)), (["a"], []))

    async def test_at_any_step_no_scope_stays_open_and_no_change_is_lost(self):
        await ebb.aio.drain()
        started = []
        effect = self.effect(self.at_once, recover=self.undo)
        for number in range(120):
            task = asyncio.create_task(self.boundary(lambda: effect(f"{number}a"), lambda: effect(f"{number}b")))
            started.append(task)
            await asyncio.sleep(0 if number % 4 == 0 else number % 30 / 5000)
            task.cancel()
            await asyncio.wait([task], timeout=PATIENCE)
        await asyncio.to_thread(wait_for, lambda: not ebb.list_scopes(status="open"))
        self.assertEqual(await ebb.aio.drain(), [])
        for number, task in enumerate(started):
            standing = [f"do {number}{part}" in self.events and f"{number}{part}" not in self.undone for part in "ab"]
            self.assertIn(standing, ([True, True], [False, False]) if task.cancelled() else ([True, True],))

    async def at_once(self, name):
        self.events.append(f"do {name}")


class WithoutALoop(LedgerTest):
    def test_a_blocking_call_awaits_coroutines_on_one_loop(self):
        async def undo():
            self.events.append(asyncio.get_running_loop())

        for handler in (undo, lambda: undo()):
            self.raised(Boom, self.scope_of, self.effect(recover=handler), raising(Boom()))
        self.assertEqual(self.events, [self.events[0]] * 2)

    def test_the_end_of_a_loop_rolls_back_its_open_boundaries_and_stops_its_worker(self):
        async def checkout(reached):
            async with ebb.rollback_on_error():
                await asyncio.to_thread(self.step, "a")
                reached.set()
                await forever()

        async def serve():
            reached = asyncio.Event()
            task = asyncio.create_task(checkout(reached))
            await reached.wait()
            return ebb.start_worker(), task

        worker, _ = asyncio.run(serve())
        worker.wait()
        self.assertEqual(self.undone, ["a"])

    def test_a_task_that_is_dropped_with_its_loop_leaves_its_undo_to_a_drain(self):
        async def checkout():
            async with ebb.rollback_on_error():
                await asyncio.to_thread(self.step, "a")
                loop.stop()
                await forever()

        with contextlib.closing(asyncio.new_event_loop()) as loop:
            loop.set_exception_handler(lambda *_: None)
            loop.create_task(checkout())
            loop.run_forever()
        gc.collect()
        self.wait_for_status("completed")
        self.assertEqual((self.undone, ebb.drain(), self.undone), ([], [], ["a"]))


if __name__ == "__main__":
    main()
