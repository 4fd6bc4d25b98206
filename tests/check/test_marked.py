"""Checks each manifest in marked/, which must give exactly the diagnostics that its comments ask for.

`# error: CODE` or `# warning: CODE` stands on the line that is reported. Words after the code must occur in
the message or the help, and ` | ` separates several marks.
"""
import json
import re
import unittest
from pathlib import Path

from ebb_support import EbbTest

MARKED = Path(__file__).parent / "marked"


def marks_in(path):
    for number, line in enumerate(path.read_text().splitlines(), 1):
        comment = re.search(r"# ((?:error|warning): .*)", line)
        for mark in comment.group(1).split(" | ") if comment else []:
            severity, code, words = re.fullmatch(r"(\w+): (\w+) ?(.*)", mark).groups()
            yield number, severity, code, words


class MarkedManifests(EbbTest):
    def test_each_gives_exactly_its_marks(self):
        manifests = sorted(MARKED.glob("*.yaml"))
        self.assertTrue(manifests)
        for path in manifests:
            with self.subTest(path.name):
                self.check_marks(path)

    def check_marks(self, path):
        done = self.ebb("check", path, "--json")
        marks = list(marks_in(path))
        unmarked = json.loads(done.stdout)["diagnostics"]
        missing = []
        for mark in marks:
            found = [d for d in unmarked if (d["line"], d["severity"], d["code"]) == mark[:3]
                     and d["file"] == str(path) and mark[3] in f"{d['message']} {d.get('help')}"]
            if found:
                unmarked.remove(found[0])
            else:
                missing.append(mark)
        extra = [(d["line"], d["code"], d["message"], d.get("help")) for d in unmarked]
        self.assertFalse(missing or extra, "".join(f"\nmissing {m}" for m in missing)
                         + "".join(f"\nextra {e}" for e in extra))
        self.assertEqual(done.returncode, int(any(mark[1] == "error" for mark in marks)))


if __name__ == "__main__":
    unittest.main()
