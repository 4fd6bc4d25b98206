"""Plants breaches of the layers in a copy of the sources, and sees the ordinary build refuse them."""
import re
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path

from ebb_support import ROOT

# Stands in for the compiler, so that a build takes a moment.
EMPTY_OBJECT = '#!/bin/sh\nwhile [ "$1" != -o ]; do shift; done\n: > "$2"\n'


class Layers(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        scratch = tempfile.TemporaryDirectory(prefix="ebb-test-")
        cls.addClassCleanup(scratch.cleanup)
        cls.copy = Path(scratch.name)
        for folder in "cmake", "include", "src", "modules", "examples/starter", "tools", "packaging":
            shutil.copytree(ROOT / folder, cls.copy / folder)
        shutil.copy(ROOT / "CMakeLists.txt", cls.copy)
        launcher = cls.copy / "empty_object.sh"
        launcher.write_text(EMPTY_OBJECT)
        launcher.chmod(0o755)
        subprocess.run(["cmake", "-S", cls.copy, "-B", cls.copy / "build", "-G", "Ninja", "-DEBB_TESTS=OFF",
                        f"-DCMAKE_CXX_COMPILER_LAUNCHER={launcher}"], check=True, stdout=subprocess.DEVNULL)

    def build(self):
        """Return the exit code and the output, on one line."""
        done = subprocess.run(["cmake", "--build", self.copy / "build", "--target", "ebb_runtime"], text=True,
                              stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
        return done.returncode, " ".join(done.stdout.split())

    def build_with(self, additions):
        """Build with each text added to the end of its file, which need not exist."""
        originals = {path: path.read_bytes() if path.exists() else None for path in map(self.copy.joinpath, additions)}
        try:
            for (path, original), text in zip(originals.items(), additions.values()):
                path.write_bytes((original or b"") + text.encode())
            return self.build()
        finally:
            for path, original in originals.items():
                if original is None:
                    path.unlink()
                else:
                    path.write_bytes(original)

    def assert_refused(self, additions, *phrases):
        code, output = self.build_with(additions)
        self.assertNotEqual(code, 0, output)
        for phrase in phrases:
            self.assertIn(phrase, output)

    def test_the_sources_as_they_are_pass(self):
        code, output = self.build()
        self.assertEqual(code, 0, output)

    def test_an_include_is_refused_however_it_is_spelt(self):
        for line in ['#include "cel/ast.hpp"\n', "#include <cel/ast.hpp>\n", '#include "../cel/ast.hpp"\n',
                     '  #  include "src/ledger/../cel/ast.hpp"  // [why; not\r\n']:
            with self.subTest(line):
                self.assert_refused(
                    {"src/ledger/ledger.cpp": line},
                    "src/ledger/ledger.cpp includes src/cel/ast.hpp, a header of ebb_cel, which ebb_ledger does not",
                    "may include only the headers of its own target and of those that it links")

    def test_every_sort_of_file_is_held_to_the_rule(self):
        for file, header, owner in [("src/ledger/new.cpp", "ebb/config.hpp", "ebb_kernel"),
                                    ("src/ledger/new.hpp", "manifest/node.hpp", "ebb_manifest"),
                                    ("src/check/new.hpp", "modules/effect/controllers.hpp", "ebb_module_effect"),
                                    ("modules/kv-store/new.hpp", "ebb/ledger.hpp", "ebb_ledger")]:
            with self.subTest(file):
                self.assert_refused({file: f'\ufeff#include "{header}"\n'}, f"{file} includes",
                                    f"{header}, a header of {owner}")
        self.assert_refused({"include/ebb/ledger.hpp": '#include "runtime.hpp"\n'},
                            "include/ebb/ledger.hpp includes include/ebb/runtime.hpp")

    def test_a_header_that_cannot_be_checked_is_no_way_round(self):
        self.assert_refused({"src/loose.hpp": "", "src/ledger/ledger.cpp": '#include "loose.hpp"\n'},
                            "includes src/loose.hpp, which belongs to no layer")
        self.assert_refused({"src/ledger/loose.h": "", "src/ledger/ledger.cpp": '#include "loose.h"\n'}, "ends in .hpp")
        self.assert_refused({"include/ebb/loose.hpp": ""}, "No layer owns include/ebb/loose.hpp")
        self.assert_refused({"src/ledger/ledger.cpp": "#include CHOSEN\n"}, "computes the name of a header")

    def test_an_earlier_layer_may_be_included_once_it_is_linked(self):
        include = {"src/ledger/ledger.cpp": '#include "ebb/chain.hpp"\n'}
        self.assert_refused(include, "a header of ebb_lifecycle")
        link = {"src/db/CMakeLists.txt": "target_link_libraries(ebb_db PUBLIC ebb::lifecycle)\n"}
        code, output = self.build_with(include | link)
        self.assertEqual(code, 0, output)

    def test_only_a_privileged_module_may_include_a_private_header(self):
        for file, header in ("modules/timer/timer.cpp", "io/fiber.hpp"), ("modules/kv-store/new.hpp", "value/text.hpp"):
            with self.subTest(file):
                self.assert_refused({file: f'#include "{header}"\n'}, f"{header}, which is private")
        link = {"modules/timer/CMakeLists.txt": "target_link_libraries(ebb_module_timer PUBLIC ebb::module_sql)\n"}
        self.assert_refused({"modules/timer/timer.cpp": '#include "modules/sql/connection.hpp"\n'} | link,
                            "modules/sql/connection.hpp, which is private")

    def test_the_manual_lists_the_privileged_modules(self):
        lists = ROOT.glob("modules/*/CMakeLists.txt")
        declared = [path.parent.name for path in lists if "PRIVILEGED" in path.read_text()]
        section = (ROOT / "docs" / "architecture.md").read_text().split("| Privileged |")[1].split("\n## ")[0]
        first_cells = " ".join(re.findall(r"^\|([^|]*)", section, re.MULTILINE))
        self.assertCountEqual(re.findall(r"`([\w-]+)`", first_cells), declared)

    def test_a_link_to_a_later_layer_is_refused(self):
        for folder, target, link, phrase in [
                ("src/ledger", "ebb_ledger", "PRIVATE ebb::cel", "ebb_ledger (src/ledger) links ebb_cel (src/cel)"),
                ("src/ledger", "ebb_ledger", "PUBLIC $<LINK_ONLY:ebb_http>", "may link only those before it"),
                ("src/kernel", "ebb_kernel", "PUBLIC ebb::module_run", "links ebb_module_run (modules/run)"),
                ("modules/sql", "ebb_module_sql", "PUBLIC ebb::module_sqlite", "links itself")]:
            with self.subTest(link):
                self.assert_refused({f"{folder}/CMakeLists.txt": f"target_link_libraries({target} {link})\n"}, phrase)

    def test_the_manual_has_the_order_that_the_build_enforces(self):
        layers = re.search(r"set\(EBB_LAYERS([^)]*)", (ROOT / "CMakeLists.txt").read_text()).group(1).split()
        section = (ROOT / "docs" / "architecture.md").read_text().split("## Folders")[1].split("\n## ")[0]
        first_cells = " ".join(re.findall(r"^\|([^|]*)", section, re.MULTILINE))
        self.assertEqual(re.findall(r"`(src/\w+|modules)", first_cells), layers)


if __name__ == "__main__":
    unittest.main()
