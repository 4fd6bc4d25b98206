"""Threads, coroutines, child processes and the forms of a body."""
import unittest

from controller_support import ControllerTest


class Threads(ControllerTest):
    def test_an_exit_ends_only_its_call(self):
        self.write("app/subject.py", """
            import sys
            from ebb.controller import Done

            class Controller:
                def init(self, ctx):
                    return ctx.effect("open", lambda: Done(inverse=lambda: print("closed")))

                def invoke(self):
                    sys.exit(3)
            """)
        self.assertEqual(self.assert_fails("sys.exit(3)", "subject.py:10").stdout, "closed\n")

    def test_a_zones_body_and_a_performed_chain_stay_on_their_thread(self):
        self.controller("""
            import sqlite3

            def invoke(inputs):
                database = sqlite3.connect(":memory:")  # It refuses every other thread.
                query = lambda: database.execute("select 1").fetchone()[0]
                return [ctx.with_zone("echo", query), ctx.effect("query", query).perform().result]
            """)
        self.assertEqual(self.result(), [1, 1])

    def test_no_call_waits_for_a_thread(self):
        self.controller("""
            import threading

            def invoke(inputs):
                everyone = threading.Barrier(101)
                for _ in range(100):
                    ctx.run_detached(lambda: everyone.wait(50))
                everyone.wait(50)
                return "met"
            """)
        self.assertEqual(self.result(), "met")

    def test_a_timeout_ends_a_sleep(self):
        self.controller("invoke = lambda inputs, context: context.sleep(3600)")
        self.assert_fails("ERR_STEP_TIMEOUT", timeout=50)

    def test_the_host_outlasts_sigterm_and_its_children_do_not(self):
        self.controller("""
            import os, signal, subprocess

            def invoke(inputs):
                os.kill(os.getpid(), signal.SIGTERM)
                if (fork := os.fork()) == 0:
                    os.kill(os.getpid(), signal.SIGTERM)
                    os._exit(0)
                program = subprocess.run("test ! -e /proc/$$/fd/3 && kill $$", shell=True, close_fds=False)
                return [os.waitstatus_to_exitcode(os.waitpid(fork, 0)[1]), program.returncode]
            """)
        self.assertEqual(self.result(), [-15, -15])


class Coroutines(ControllerTest):
    def test_methods_bodies_and_inverses_are_awaited_on_one_loop(self):
        self.write("app/subject.py", """
            import asyncio, sys
            from ebb.controller import Done

            loops = set()

            async def note(text):
                loops.add(asyncio.get_running_loop())
                print(text, len(loops), file=sys.stderr)

            class Controller:
                def __init__(self, config):
                    self.echo = config["echo"]

                async def init(self, ctx):
                    return ctx.effect("first", self.first).effect("second", self.second)

                async def first(self):
                    return Done("given", lambda: note("undo first"))

                async def second(self, previous):
                    await note(previous)
                    yield lambda: note("undo second")

                async def invoke(self):
                    await note((await asyncio.to_thread(self.echo.invoke, {"n": 7}))["n"])
            """)
        self.assertEqual(self.run_app().stderr.splitlines(), ["given 1", "7 1", "undo second 1", "undo first 1"])

    def test_a_timeout_cancels_the_task(self):
        self.controller("""
            import asyncio

            async def invoke(inputs):
                await asyncio.sleep(3600)
            """)
        self.assert_fails("ERR_STEP_TIMEOUT", timeout=50)

    def test_a_call_that_would_block_the_loop_is_refused(self):
        self.controller("async def invoke(inputs):\n    return config['echo'].invoke({})")
        self.assert_fails("asyncio.to_thread", "subject.py:2")

    def test_an_exit_leaves_the_loop_running(self):
        self.controller("""
            import asyncio, sys

            async def leave():
                sys.exit()

            def invoke(inputs):
                try:
                    ctx.with_zone("echo", leave)
                except SystemExit:
                    return asyncio.sleep(0, "still running")
            """)
        self.assertEqual(self.result(), "still running")


class Bodies(ControllerTest):
    def test_a_default_argument_is_not_replaced_by_the_previous_result(self):
        self.controller("""
            def invoke(inputs):
                return ctx.effect("a", lambda: 1).effect("b", lambda name="kept": name).perform().result
            """)
        self.assertEqual(self.result(), "kept")

    def test_an_inverse_is_never_dropped_unseen(self):
        self.controller("""
            from ebb.controller import Done

            def generator():
                yield "a value"

            def refusal(body):
                try:
                    ctx.effect("open", body).perform()
                except TypeError as error:
                    return str(error)

            def invoke(inputs):
                return [refusal(body) for body in (
                    lambda: print, lambda: ctx.effect("inner", print), lambda: Done(inverse="close"),
                    lambda: Done(inverse=generator), generator)]
            """)
        causes = ["Done(inverse=...)", "returned a chain", "must be a function", "is a generator", "yields is"]
        for cause, refusal in zip(causes, self.result(), strict=True):
            self.assertIn(cause, refusal)


if __name__ == "__main__":
    unittest.main()
