"""One suite for controllers in every language.

usage: suite.py cpp|typescript|python|mixed [unittest's arguments]

A case named test_6_1_... is about that section of its file's spec.
"""
import sys
import tempfile
import unittest
from pathlib import Path

import cases_calls
import cases_changes
import cases_effects
import cases_mixed
import cases_streams
import cases_zones
from ebb_support import skip_without_node
from languages import CPP, PYTHON, compile_typescript
from stage import Case

IN_EACH_LANGUAGE = [cases_effects, cases_zones, cases_calls, cases_streams, cases_changes]


def run(modules, arguments):
    class Loader(unittest.TestLoader):
        def loadTestsFromModule(self, module):
            return self.suiteClass(map(super().loadTestsFromModule, modules))

    unittest.main(testLoader=Loader(), argv=[sys.argv[0], *arguments])


def main(name, *arguments):
    with tempfile.TemporaryDirectory(prefix="ebb-actor-") as folder:
        languages = {"cpp": CPP, "python": PYTHON}
        if name in ("typescript", "mixed"):
            skip_without_node()
            languages["typescript"] = compile_typescript(Path(folder))

        if name == "mixed":
            cases_mixed.Mixed.languages = languages.values()
            run([cases_mixed], arguments)
        else:
            Case.language = languages[name]
            run(IN_EACH_LANGUAGE, arguments)


if __name__ == "__main__":
    main(*sys.argv[1:])
