"""What becomes of a controller's calls and resources when its host dies, and of the host when Ebb does."""
import os
import signal
import unittest

from ebb_support import PATIENCE, wait_for
from hosted import HostedTest, definition, is_running

CONTROLLERS = """
import os, pathlib, signal, subprocess, threading, time
from ebb.controller import Done

class Worker:
    def __init__(self, config, ctx):
        self.delay = config["delay"]

    def invoke(self, inputs, context):
        if inputs["do"] == "wait":
            threading.Timer(0.2, os._exit, [3]).start()
            self.delay.invoke({"duration": "1h"})
        if inputs["do"] == "late":
            while not os.path.exists("go"):
                time.sleep(0.01)
            return True
        if inputs["do"] == "family":
            return [os.getpid(), subprocess.Popen(["sleep", "600"]).pid]
        if inputs["do"] == "die":
            os.kill(os.getpid(), signal.SIGKILL)
        if inputs["do"] == "freeze":
            os.kill(os.getpid(), signal.SIGSTOP)
        if inputs["do"] != "nothing":
            time.sleep(600)
        return True

class Broken:
    def __init__(self, config, ctx):
        ctx.run_detached(lambda: config["delay"].invoke({"duration": "1h"}))
        time.sleep(0.2)
        raise ValueError("no settings")

class Server:
    def __init__(self, config, ctx):
        pass

    def run(self, ctx):
        pathlib.Path("pid.new").write_text(str(os.getpid()))
        return (ctx.effect("stay up", lambda: Done(inverse=ctx.acquire_hold()))
                .effect("say so", lambda: os.rename("pid.new", "pid")))
"""
DELAY = "{ kind: Timer.Delay, metadata: { name: delay } }"
SERVICE = """\
kind: Telo.Application
metadata: { name: Service }
targets: [!ref server]
---
{ kind: Self.Server, metadata: { name: server } }
---
""" + definition("Server", "pkg:telo/local/python?path=./worker.py#Server", "Service")


def work(what, fields=""):
    return f"invoke: !ref worker, inputs: {{ do: {what} }}, {fields}"


def change(what, fields=""):
    return f"invoke: {{ kind: Effect.Action, id: {what}, execute: {{ {work(what, fields)} }} }}"


class Deaths(HostedTest):
    def setUp(self):
        super().setUp()
        self.write("worker.py", CONTROLLERS)

    def serve_worker(self):
        steps = {what: work(what) for what in ("family", "die", "nothing", "wait")}
        steps |= {what: work(what, "timeout: 50") for what in ("freeze", "ignore")}
        steps |= {"change-" + what: change(what) for what in ("die", "nothing")}
        steps["change-late"] = change("late", "timeout: 50")
        self.serve_steps(steps, definition("Worker", "pkg:telo/local/python?path=./worker.py#Worker"),
                         "{ kind: Self.Worker, metadata: { name: worker }, delay: !ref delay }", DELAY)
        return self.get("family")

    def test_a_call_in_flight_and_every_later_one_name_the_host(self):
        family = self.serve_worker()
        died, later = self.get("die"), self.get("nothing")
        self.assertEqual((died["code"], later["code"]), ("ERR_HOST_DIED", "ERR_HOST_DIED"))
        self.assertEqual(died["message"], "the host of worker.py was killed by SIGKILL, with this call in hand")
        self.assertEqual(later["message"], "the host of worker.py was killed by SIGKILL")
        self.wait_for_end_of(*family)
        wait_for(lambda: "the host of worker.py was killed by SIGKILL" in self.app.log, "the log")

    def test_a_change_in_flight_is_unknown_and_a_later_one_has_failed(self):
        self.serve_worker()
        self.assertEqual(self.get("change-die")["code"], "EFFECT_OUTCOME_AMBIGUOUS")
        self.assertEqual(self.get("change-nothing")["code"], "ERR_HOST_DIED")

    def test_what_it_was_waiting_for_is_cancelled(self):
        self.serve_worker()
        self.assertIn("exited with 3", self.get("wait")["message"])

    def test_a_change_that_ends_after_it_was_abandoned_is_logged(self):
        self.serve_worker()
        self.assertEqual(self.get("change-late")["code"], "EFFECT_OUTCOME_AMBIGUOUS")
        self.write("go", "")
        wait_for(lambda: "has finished a change after it was abandoned" in self.app.log, "the log")

    def test_the_detached_work_of_a_constructor_that_fails_is_drained(self):
        self.write("telo.yaml", "\n---\n".join([
            'kind: Telo.Application\nmetadata: { name: Broken }\nimports: { Timer: "ebb:timer" }', DELAY,
            definition("Broken", "pkg:telo/local/python?path=./worker.py#Broken"),
            "{ kind: Self.Broken, metadata: { name: broken }, delay: !ref delay }"]))
        done = self.ebb("run", ".", "--grace", "100ms")
        self.assertEqual(done.returncode, 1)
        self.assertIn("no settings", done.stderr)

    def test_a_call_that_ignores_its_timeout_is_abandoned_and_the_host_lives(self):
        family = self.serve_worker()
        self.assertEqual(self.get("ignore")["code"], "ERR_STEP_TIMEOUT")
        self.assertIs(self.get("nothing"), True)
        self.assertTrue(is_running(family[0]))

    def test_a_host_that_then_answers_nothing_is_killed(self):
        family = self.serve_worker()
        self.assertEqual(self.get("freeze")["code"], "ERR_STEP_TIMEOUT")
        self.assertIn("answered nothing for 5 s", self.get("nothing")["message"])
        self.wait_for_end_of(*family)

    def test_no_child_outlives_a_killed_ebb_even_if_it_is_frozen(self):
        family = self.serve_worker()
        os.kill(family[0], signal.SIGSTOP)
        self.app.kill()
        self.wait_for_end_of(*family)

    def test_no_child_outlives_a_shutdown(self):
        family = self.serve_worker()
        self.assertEqual(self.app.stop(), 0, self.app.log)
        self.assertFalse(is_running(family[0]))
        self.wait_for_end_of(*family)

    def test_an_application_that_a_dead_host_held_up_ends_in_failure(self):
        app = self.start("run", self.write("telo.yaml", SERVICE))
        self.wait_for_file("pid")
        os.kill(int((self.folder / "pid").read_text()), signal.SIGKILL)
        self.assertEqual(app.process.wait(PATIENCE), 1)
        self.assertIn("stay up': the host of worker.py was killed by SIGKILL", app.log)


if __name__ == "__main__":
    unittest.main()
