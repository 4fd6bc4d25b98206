"""Runs the commands of docs/tutorial.md in one shell, and looks for the output that it shows."""
import contextlib
import os
import re
import signal
import subprocess
import unittest
from pathlib import Path

from ebb_support import EBB, PATIENCE, ROOT, EbbTest, free_port


class Tutorial(EbbTest):
    def test_its_commands_print_what_it_says(self):
        port = str(free_port())
        page = (ROOT / "docs" / "tutorial.md").read_text().replace("8080", port)
        blocks = re.findall(r"(?ms)^```(sh|text)\n(.*?)^```$", page)
        script = "".join(text for language, text in blocks if language == "sh")
        environment = {**os.environ, "PORT": port, "PATH": f"{Path(EBB).parent}:{os.environ['PATH']}"}
        transcript = self.folder / "transcript"
        with open(transcript, "ab") as output:
            shell = subprocess.Popen(["bash", "-e", "-c", script], cwd=self.folder, env=environment,
                                     stdout=output, stderr=output, start_new_session=True)
        try:
            self.assertEqual(shell.wait(2 * PATIENCE), 0, transcript.read_text())
        finally:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(shell.pid, signal.SIGKILL)

        rest = transcript.read_text()
        for line in "".join(text for language, text in blocks if language == "text").splitlines():
            for part in filter(None, line.split("…")):
                self.assertIn(part, rest)
                rest = rest.partition(part)[2]

    def test_init_overwrites_nothing(self):
        mine = self.write("shop/telo.yaml", "mine")
        for folder in ("shop", "shop/telo.yaml"):
            result = self.ebb("init", folder)
            self.assertEqual(result.returncode, 1)
            self.assertIn("ERR_INIT_FAILED", result.stderr)
        self.assertEqual(mine.read_text(), "mine")


if __name__ == "__main__":
    unittest.main()
