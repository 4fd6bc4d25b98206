"""Runs a case's application, and reads what its actors noted."""
import json
import os
import subprocess
import sys

import ebb_support
from acts import note
from languages import CPP, library
from manifests import Cel, Part, Resource, Sequence, application, invoke

KINDS_THAT_RUN = {"Cast.Job", "Cast.Daemon", "Assert.Events", "Local.Resumer"}


class Performance:
    """One run of an application."""

    def __init__(self, command, folder):
        self.folder = folder
        self.log_file = folder / "log"
        environment = {**os.environ, "EBB_LEDGER": "memory", "EBB_PYTHON": sys.executable}
        with open(self.log_file, "wb") as log:
            self.process = subprocess.Popen(
                command, cwd=folder, env=environment, stdin=subprocess.DEVNULL, stdout=log, stderr=log)

    @property
    def log(self):
        return self.log_file.read_text()

    @property
    def records(self):
        whole_lines = self.log.split("\n")[:-1]
        return [json.loads(line) for line in whole_lines if line.startswith("{")]

    @property
    def notes(self):
        return [json.loads(record["attributes"]["json"]) for record in self.records if record["msg"] == "note"]

    def wait_for_note(self, text):
        ebb_support.wait_for(lambda: text in self.notes or self.process.poll() is not None, f"the note {text}")
        assert text in self.notes, self.log

    def signal(self, name):
        (self.folder / name).touch()

    def end(self, exit_code=0):
        assert self.process.wait(ebb_support.PATIENCE) == exit_code, self.log
        return self

    def shut_down(self):
        self.process.terminate()
        return self.end()

    def kill(self):
        self.process.kill()
        self.process.wait()


def as_target(index, target):
    is_invoked = isinstance(target, Resource) and target.kind not in KINDS_THAT_RUN
    return invoke(target, name=f"target{index}") if is_invoked else target


class Case(ebb_support.EbbTest):
    """suite.py sets `language`. The kinds in `exceptions` have their controllers in other languages."""

    language = None
    exceptions = {}
    flags = ()
    maxDiff = None

    def only_in_a_host(self):
        if self.language is CPP:
            self.skipTest("it is about controllers in other processes")

    def begin(self, *targets, resources=(), flags=(), **fields):
        """A target is a step, or a resource to run or invoke. `resources` are declared first."""
        languages = {self.language, *self.exceptions.values()}
        for source in {language.source for language in languages if language.source}:
            link = self.folder / source.name
            link.unlink(missing_ok=True)
            link.symlink_to(source)
        self.write("kinds.yaml", library(self.language, self.exceptions))
        steps = [as_target(index, target) for index, target in enumerate(targets)]
        manifest = self.write("telo.yaml", application(resources, targets=steps, **fields))
        program = CPP.program if CPP in languages else self.language.program
        performance = Performance([program, "run", manifest, *self.flags, *flags], self.folder)
        self.addCleanup(performance.kill)
        return performance

    def play(self, *targets, **options):
        """Gives the notes of an application that ends well."""
        return self.begin(*targets, **options).end().notes

    def flop(self, *targets, saying, **options):
        """Gives the notes of one that fails with each of the phrases in `saying`."""
        performance = self.begin(*targets, **options).end(exit_code=1)
        report = "\n".join(line for line in performance.log.splitlines() if not line.startswith("{"))
        for phrase in saying:
            self.assertIn(phrase, report)
        return performance.notes

    def error_seen_by_a_manifest(self, resource, **fields):
        """Gives `error`, as the `catch` around a step that calls the resource sees it."""
        report = invoke(Part("report", invoke=[note()]), {"error": Cel("error")}, name="report")
        attempt = {"name": "attempt", "try": [invoke(resource, **fields)], "catch": [report]}
        return self.play(Sequence("catcher", steps=[attempt]))[-1]["error"]
