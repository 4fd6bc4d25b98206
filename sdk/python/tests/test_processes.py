"""The child's death, signals, forks, and the end of the program."""
import asyncio
import contextlib
import contextvars
import gc
import os
import random
import signal
import threading

from sdk_support import (PATIENCE, Boom, Gate, LedgerTest, beside, child_pid, ebb, has_ended, kill_child, main, raising,
                         wait_for)


class TheChildDies(LedgerTest):
    def undo(self, undo):
        self.events.append(f"undo {undo.output}")

    def test_an_open_boundary_refuses_effects_and_is_undone_by_the_next_child(self):
        boom = Boom()
        with self.assertRaises(ebb.EffectOutcomeUnknownError) as caught, ebb.rollback_on_error():
            self.step("a")
            kill_child()
            self.assert_code("EFFECT_SCOPE_TERMINAL", self.step, "b")
            self.assert_code("EFFECT_SCOPE_TERMINAL", self.scope_of)
            raise boom
        self.assertIs(caught.exception.__cause__, boom)
        self.assertEqual((ebb.drain(), self.events), ([], ["do a", "undo a"]))

    def test_the_next_child_makes_no_new_ledger(self):
        ebb.run_once("k", lambda: self.step("a"))
        for file in self.folder.glob("*.db*"):
            file.unlink()
        kill_child()
        self.assert_code("EFFECT_STORE_MISSING", ebb.run_once, "k", lambda: self.step("a"))
        self.assertEqual(self.events, ["do a"])

    def test_between_calls_nobody_notices(self):
        for name in "abc":
            self.step(name)
            kill_child()
        self.assertEqual(len(ebb.list_scopes(status="closed")), 3)

    def test_a_success_reaches_the_next_child_as_news(self):
        def execute(execution):
            kill_child()
            self.assertTrue(execution.signal.wait(PATIENCE))
            return b"made"

        self.raised(ebb.EffectOutcomeUnknownError, self.scope_of, self.effect(execute, recover=self.undo))
        self.assertEqual((ebb.drain(), self.undone), ([], ["b'made'"]))

    def test_so_does_a_failure_which_its_caller_gets(self):
        boom = Boom()
        effect = self.effect(lambda: kill_child() or raising(boom)(), recover=self.undo)
        self.assertIs(self.raised(Boom, effect), boom)
        self.assertEqual((ebb.drain(), self.undone), ([], []))

    def test_an_awaiting_caller_waits_for_its_undo_in_hand(self):
        ref = self.scope_of(self.effect(recover=lambda undo: kill_child() or self.undo(undo)))
        self.raised(ebb.EffectOutcomeUnknownError, asyncio.run, ebb.aio.rollback(ref))
        self.assertEqual((self.undone, ebb.drain(), self.undone), (["None"], [], ["None"]))

    def test_an_undo_reaches_the_next_child_too(self):
        ref = self.scope_of("a", self.effect(recover=lambda undo: kill_child() or self.undo(undo)))
        self.raised(ebb.EffectOutcomeUnknownError, ebb.rollback, ref)
        self.assertEqual((ebb.drain(), self.undone), ([], ["None", "a"]))

    def test_the_worker_goes_on_with_no_call_to_restart_it(self):
        gate = Gate()
        ebb.start_worker()
        slow = self.effect(lambda: gate() or "late", recover=self.undo)
        checkout = beside(self.scope_of, "a", slow)
        gate.reached()
        kill_child()
        wait_for(lambda: self.undone == ["a"])
        gate.open()
        wait_for(lambda: self.undone == ["a", "late"])
        self.assertIsInstance(checkout.exception(PATIENCE), ebb.EffectOutcomeUnknownError)

    def test_news_is_given_before_the_program_ends_to_the_same_ledger(self):
        fatal = 'fatal = ebb.effect("fatal", lambda: kill_child() or "made", recover=lambda undo: note(undo.output))'
        self.run_script(fatal, """
            import contextlib
            signal.signal(signal.SIGPIPE, signal.SIG_DFL)
            with contextlib.suppress(ebb.EffectOutcomeUnknownError), ebb.rollback_on_error():
                os.mkdir("elsewhere"), os.chdir("elsewhere")
                os.environ["EBB_LEDGER"] = "other.db"
                fatal()
        """, EBB_LEDGER="ledger.db")
        self.assertEqual((self.run_script(fatal, "print(ebb.drain())"), self.notes), (["[]"], ["made"]))


class WaitingSends(LedgerTest):
    """The send has reached the program, whose loop is held up before it can begin the executor."""

    SCRIPT = """
        @ebb.effect("late", recover=lambda: note("undo late"))
        async def late():
            note("do late")

        async def checkout():
            async with ebb.rollback_on_error():
                await asyncio.to_thread(step, "a")
                sending = asyncio.create_task(late())
                await asyncio.sleep(0)
                wait_for(lambda: len(ebb.show_scope(ebb.list_scopes()[0].id)["receipts"]) == 2)
                hold_up()
                await sending

        try:
            asyncio.run(checkout())
        except ebb.EffectError:
            note("raised")
        ebb.start_worker()
        wait_for(lambda: not ebb.list_scopes(attention=True))
    """

    def test_a_frozen_parent_loses_its_work_and_does_not_send(self):
        parent = self.start("def hold_up(): note('freezing'), os.kill(os.getpid(), signal.SIGSTOP)", self.SCRIPT,
                            EBB_LEASE="300ms")
        self.wait_for_note("freezing")
        self.start('ebb.effect("late", print, recover=lambda: note("undo late"))', "ebb.start_worker().wait()")
        self.wait_for_note("undo a")
        parent.send_signal(signal.SIGCONT)
        self.finish(parent)
        self.assertEqual(self.notes, ["do a", "freezing", "undo a", "raised"])

    def test_a_busy_parent_keeps_its_work_and_sends(self):
        self.start('ebb.effect("late", print, recover=lambda: note("undo late"))', "ebb.start_worker().wait()")
        self.run_script("""
            def hold_up():
                until = time.monotonic() + 2.5
                while time.monotonic() < until:
                    pass
        """, self.SCRIPT, EBB_LEASE="2s")
        self.assertEqual(self.notes, ["do a", "do late"])

    def test_nothing_is_sent_for_a_dead_child(self):
        self.run_script("def hold_up(): time.sleep(0.2), kill_child()", self.SCRIPT)
        self.assertEqual(sorted(self.notes), ["do a", "raised", "undo a"])


class Signals(LedgerTest):
    def interrupt(self, source, number=signal.SIGINT):
        process = self.start(source)
        self.wait_for_note("held")
        os.killpg(process.pid, number)
        return process

    def test_ctrl_c_in_a_body_rolls_back(self):
        self.finish(self.interrupt("""
            with ebb.rollback_on_error():
                step("a"), hold("held")
        """), -signal.SIGINT)
        self.assertEqual(self.notes, ["do a", "held", "undo a"])

    def test_ctrl_c_under_asyncio(self):
        self.finish(self.interrupt("""
            async def checkout():
                async with ebb.rollback_on_error():
                    await asyncio.to_thread(step, "a")
                    asyncio.get_running_loop().call_soon(note, "held")
                    await asyncio.Event().wait()
            asyncio.run(checkout())
        """), -signal.SIGINT)
        self.assertEqual(self.notes, ["do a", "held", "undo a"])

    def test_sigterm_leaves_a_program_that_handles_it_time_to_finish(self):
        self.finish(self.interrupt("""
            signal.signal(signal.SIGTERM, lambda *_: open("go", "w").close())
            with ebb.rollback_on_error():
                step("a"), hold("held"), step("b")
        """, signal.SIGTERM))
        self.assertEqual((self.notes, ebb.list_scopes()[0].status), (["do a", "held", "do b"], "closed"))

    def test_an_exit_in_an_executor_is_unknown_and_keeps_its_status(self):
        self.finish(self.interrupt("""
            signal.signal(signal.SIGTERM, lambda *_: sys.exit(7))
            with ebb.rollback_on_error():
                step("a"), ebb.effect("slow", lambda: hold("held"), recover=print)()
        """, signal.SIGTERM), 7)
        self.assertEqual(self.notes, ["do a", "held", "undo a"])
        self.assertIn("unknown_outcome", ebb.list_scopes()[0].attention)

    def test_ctrl_c_before_an_executor_sends_nothing(self):
        with self.assertRaises(KeyboardInterrupt), ebb.rollback_on_error():
            self.step("a")
            child = child_pid()
            os.kill(child, signal.SIGSTOP)
            try:
                threading.Timer(0.1, signal.pthread_kill, (threading.get_ident(), signal.SIGINT)).start()
                self.step("b")
            finally:
                os.kill(child, signal.SIGCONT)
        self.assertEqual((self.events, ebb.drain()), (["do a", "undo a"], []))

    def test_a_first_ctrl_c_in_a_rollback_cuts_one_undo_short(self):
        interrupted = self.effect(recover=lambda: signal.raise_signal(signal.SIGINT))
        self.raised(KeyboardInterrupt, self.scope_of, "a", interrupted, raising(Boom()))
        self.assertEqual((self.undone, ebb.drain()[0].attention), (["a"], ("unknown_outcome",)))

    def test_a_second_leaves_the_rest_to_a_drain(self):
        interrupted = self.effect(recover=lambda: signal.raise_signal(signal.SIGINT))
        self.raised(KeyboardInterrupt, self.scope_of, "a", interrupted, raising(KeyboardInterrupt()))
        self.wait_for_status("completed")
        self.assertEqual((self.undone, len(ebb.drain()), self.undone), ([], 1, ["a"]))

    def test_wherever_an_interrupt_lands_a_boundary_is_kept_undone_or_listed(self):
        def checkout(number):
            try:
                signal.setitimer(signal.ITIMER_REAL, chance.uniform(1e-6, 0.008))
                with ebb.rollback_on_error(name=str(number)):
                    self.step(f"{number}a"), self.step(f"{number}b")
            finally:
                signal.setitimer(signal.ITIMER_REAL, 0)

        chance = random.Random(15)
        self.addCleanup(signal.signal, signal.SIGALRM, signal.signal(signal.SIGALRM, signal.default_int_handler))
        ebb.drain()
        for number in range(200):
            with contextlib.suppress(KeyboardInterrupt):
                contextvars.Context().run(checkout, number)
        gc.collect()
        wait_for(lambda: all(scope.attention == ("unknown_outcome",) for scope in ebb.drain())
                 and not ebb.list_scopes(status="open") + ebb.list_scopes(status="rolling_back"))
        listed = [scope.name for scope in ebb.drain()]
        for name in set(map(str, range(200))) - set(listed):
            standing = [f"do {name}{part}" in self.events and f"{name}{part}" not in self.undone for part in "ab"]
            self.assertEqual(standing[0], standing[1], name)


class Endings(LedgerTest):
    def test_importing_and_defining_start_nothing(self):
        self.assertEqual(self.run_script("print(child_pid(), threading.active_count())"), ["None 1"])

    def test_a_script_with_a_worker_ends_by_itself_after_the_unit_in_hand(self):
        [child] = self.run_script("""
            def undo(undo):
                if undo.attempt == 1:
                    raise ValueError
                note("begun"), time.sleep(0.2), note("ended")
            with ebb.scope() as scope:
                ebb.effect("slow", lambda: None, recover=undo)()
                scope.rollback()
            ebb.start_worker()
            print(child_pid())
            wait_for(lambda: os.path.exists("notes"))
        """)
        self.assertEqual((self.notes, ebb.list_scopes(attention=True)), (["begun", "ended"], []))
        self.assertTrue(has_ended(child))

    def test_closing_leaves_no_process_thread_or_descriptor(self):
        self.assertEqual(self.run_script("""
            before = os.listdir("/proc/self/fd")
            for _ in range(3):
                step("a"), ebb.close()
            wait_for(lambda: threading.active_count() == 1)
            print(os.listdir("/proc/self/fd") == before)
            try:
                os.wait()
            except ChildProcessError:
                print("reaped")
        """), ["True", "reaped"])


class Forks(LedgerTest):
    def test_each_process_of_a_pool_has_its_own_child(self):
        for method in ("fork", "spawn"):
            self.assertEqual(self.run_script(f"""
                import multiprocessing
                def work(name):
                    step(name)
                    return child_pid()
                if __name__ == "__main__":
                    ebb.start_worker()
                    with multiprocessing.get_context("{method}").Pool(2) as pool:
                        children = pool.map(work, "ab")
                        pool.map(step, "c")
                    print(None in children, work("d") in children)
            """), ["False False"])
        self.assertEqual(len(ebb.list_scopes()), 8)

    def test_a_fork_does_not_hide_its_parents_death(self):
        parent = self.start("""
            with ebb.rollback_on_error():
                step("a")
                note(child_pid())
                if os.fork():
                    die()
                hold("held")
                os._exit(0)
        """)
        self.addCleanup(self.release)
        self.assertEqual(parent.wait(PATIENCE), -signal.SIGKILL)
        wait_for(lambda: has_ended(self.notes[1]), "the child's end")
        self.run_script("ebb.drain()")
        self.assertIn("undo a", self.notes)

    def test_a_fork_inside_a_boundary_can_neither_add_to_it_nor_end_it(self):
        self.run_script("""
            with ebb.rollback_on_error():
                step("a")
                if os.fork() == 0:
                    try:
                        step("forked")
                    except ebb.EffectError as error:
                        note(error.code)
                    sys.exit(3)
                note(os.waitstatus_to_exitcode(os.wait()[1]))
                step("b")
        """)
        self.assertEqual(self.notes, ["do a", "EFFECT_SCOPE_TERMINAL", "3", "do b"])


if __name__ == "__main__":
    main()
