"""What `ebb check` prints and how it exits."""
import json
import os
import pty
import subprocess
import textwrap
import unittest

from ebb_support import EBB, PATIENCE, ROOT, EbbTest

CLEAN = "kind: Telo.Application\nmetadata: {name: App}\n"
FAULTY = """\
kind: Telo.Application
metadata: {name: App}
imports: {Run: "ebb:run"}
---
{kind: Run.Value, metadata: {name: total}, value: 1}
---
kind: Run.Value
metadata: {name: total}
---
kind: Run.Detach
metadata: {description: é, name: later}
"invoke": !ref totl
"""


class Command(EbbTest):
    def test_a_folder_stands_for_its_telo_yaml(self):
        self.write("my café/telo.yaml", CLEAN)
        done = self.ebb("check", "my café")
        self.assertEqual((done.returncode, done.stdout), (0, "No issues found\n"))

    def test_each_fault_shows_its_line_its_notes_and_the_way_out(self):
        self.write("app.yaml", FAULTY)
        done = self.ebb("check", "app.yaml")
        self.assertEqual(done.returncode, 1)
        self.assertEqual(done.stdout, textwrap.dedent("""\
            error[DUPLICATE_RESOURCE_NAME]: the resource name 'total' collides with one declared earlier
             --> app.yaml:8:18
              |
            8 | metadata: {name: total}
              |                  ^^^^^
            note: it is first declared here
             --> app.yaml:5:36
              |
            5 | {kind: Run.Value, metadata: {name: total}, value: 1}
              |                                    -----
              = help: rename one of the two

            error[UNRESOLVED_REFERENCE]: Run.Detach 'later': resource 'totl' not found, for the reference \
at 'invoke'
              --> app.yaml:12:16
               |
            12 | "invoke": !ref totl
               |                ^^^^
               = help: did you mean 'total'?

            2 errors, 0 warnings
            """))

    def test_json_covers_every_path(self):
        self.write("app.yaml", FAULTY)
        self.write("clean.yaml", CLEAN)
        report = json.loads(self.ebb("check", "clean.yaml", "app.yaml", "absent.yaml", "--json").stdout)
        self.assertEqual((report["ok"], report["errorCount"], report["warnCount"]), (False, 3, 0))
        self.assertEqual([(d["file"], d["line"], d["column"], d.get("fix")) for d in report["diagnostics"]],
                         [("app.yaml", 8, 18, None), ("app.yaml", 12, 16, "total"),
                          ("absent.yaml", 1, 1, None)])

    def test_a_column_counts_characters(self):
        self.write("app.yaml", CLEAN + "---\n{metadata: {description: éé, name: a}, kind: Nope}\n")
        self.assertIn("app.yaml:4:46\n", self.ebb("check", "app.yaml").stdout)

    def test_colour_is_for_a_terminal_only(self):
        self.write("app.yaml", FAULTY)
        self.assertIn(b"\x1b[1;31merror", self.output_on_terminal(NO_COLOR=""))
        self.assertNotIn(b"\x1b", self.output_on_terminal(NO_COLOR="1"))

    def output_on_terminal(self, **env):
        ours, theirs = pty.openpty()
        with open(ours, "rb", buffering=0) as screen, open(theirs, "wb") as terminal:
            subprocess.run([EBB, "check", "app.yaml"], cwd=self.folder, stdout=terminal, timeout=PATIENCE,
                           env={**os.environ, **env})
            return screen.read(4096)

    def test_a_manifest_cannot_drive_the_terminal(self):
        self.write("app.yaml", CLEAN + '---\n{kind: "A\\e[2J\\x9b\\nB", metadata: {name: a}}\n')
        self.assertIn("for kind 'A [2J  B'", self.ebb("check", "app.yaml").stdout)

    def test_run_refuses_what_check_does(self):
        self.write("app.yaml", FAULTY)
        done = self.ebb("run", "app.yaml")
        self.assertEqual(done.returncode, 1)
        self.assertIn("app.yaml:12:16", done.stderr)

    def test_wrong_usage_exits_2(self):
        self.assertEqual(self.ebb("check").returncode, 2)
        self.assertEqual(self.ebb("check", "a.yaml", "--graph", "--json").returncode, 2)

    def test_the_built_in_modules_are_clean(self):
        done = self.ebb("check", *sorted(ROOT.glob("modules/*/module.yaml")))
        self.assertEqual(done.stdout, "No issues found\n")


if __name__ == "__main__":
    unittest.main()
