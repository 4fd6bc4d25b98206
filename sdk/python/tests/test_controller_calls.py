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

    def test_multiprocessing_starts_workers_in_every_way(self):
        self.controller("""
            import multiprocessing

            def double(number):
                return 2 * number

            def double_in_a_worker(method):
                with multiprocessing.get_context(method).Pool(1) as pool:
                    return pool.apply_async(double, [21]).get(30)

            def invoke(inputs):
                return [double_in_a_worker(method) for method in ("fork", "spawn", "forkserver")]
            """)
        self.assertEqual(self.result(), [42] * 3)


class Doubt(ControllerTest):
    def test_the_data_of_an_error_may_have_a_doubtful_cause(self):
        unknown = "EFFECT_OUTCOME_AMBIGUOUS"
        cases = {"{'cause': TimeoutError()}": unknown, "{'cause': ConnectionRefusedError()}": "MINE",
                 "{'cause': Response(status_code=502)}": unknown, "Response(status_code=404)": "MINE"}
        for data, code in cases.items():
            self.controller(f"""
                from types import SimpleNamespace as Response
                from ebb.controller import InvokeError

                def invoke(inputs):
                    raise InvokeError("MINE", "no", {data})
                """)
            with self.subTest(data):
                self.assert_fails(f"error[{code}]", callee="{ kind: Effect.Action, execute: { invoke: !ref subject } }")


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
                    lambda: Done(inverse=generator), generator, lambda: {"inverse": print})]
            """)
        causes = ["Done(inverse=...)", "returned a chain", "must be a function", "is a generator", "yields is",
                  "a dict with an `inverse`"]
        for cause, refusal in zip(causes, self.result(), strict=True):
            self.assertIn(cause, refusal)


if __name__ == "__main__":
    unittest.main()
