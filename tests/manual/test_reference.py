"""The reference pages say what the sources say."""
import re
import subprocess
import unittest

from ebb_support import ROOT

CODE = r"[A-Z][A-Z0-9]*(?:_[A-Z0-9]+)+"
# Environment variables and an encoding are spelled like codes, and SQLite's own codes share one row.
WITHOUT_A_ROW = re.compile(r"EBB_\w+|OTEL_\w+|NO_COLOR|FORCE_COLOR|CLICOLOR_FORCE|SSL_CERT_FILE|SQLITE_\w+|"
                           r"OPENAI_BASE_URL|XDG_STATE_HOME|SQL_ASCII")


def codes_in(pattern, *globs):
    texts = (path.read_text() for glob in globs for path in ROOT.glob(glob))
    return {code for text in texts for code in re.findall(pattern, text)}


class Reference(unittest.TestCase):
    def test_every_code_has_its_row(self):
        raised = codes_in(f'"({CODE})"', "src/**/*.?pp", "modules/**/*.?pp", "include/**/*.hpp")
        declared = codes_in(rf"\bcode: ({CODE})", "modules/*/module.yaml")
        first_cells = codes_in(r"(?m)^\| (<a id=[^|]+)\|", "docs/errors.md")
        explained = set(re.findall(f"`({CODE})`", " ".join(first_cells)))
        self.assertGreater(len(raised), 100)
        missing = [code for code in (raised | declared) - explained if not WITHOUT_A_ROW.fullmatch(code)]
        self.assertEqual(sorted(missing), [], "add a row for each to docs/errors.md")

    def test_the_module_reference_is_current(self):
        current = subprocess.check_output([ROOT / "tools" / "module_reference.py"])
        self.assertTrue(current == (ROOT / "docs" / "modules.md").read_bytes(), "run `make docs`")


if __name__ == "__main__":
    unittest.main()
