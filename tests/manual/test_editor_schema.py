"""`ebb schema`, as another validator reads it."""
import json
import subprocess
import unittest
from pathlib import Path

from ebb_support import ROOT, EbbTest


class EditorSchema(EbbTest):
    def faults(self, *manifests):
        return subprocess.check_output([Path(__file__).with_name("schema_faults.py"), *manifests],
                                       input=self.ebb("schema").stdout, text=True).splitlines()

    def test_it_accepts_the_examples(self):
        examples = list(ROOT.glob("examples/*/*.yaml"))
        self.assertGreater(len(examples), 3)
        self.assertEqual(self.faults(*examples), [])

    def test_it_finds_mistakes_under_any_alias(self):
        faults = self.faults(self.write("telo.yaml", """
            kind: Telo.Application
            metadata: { name: Typo }
            target: []
            ---
            kind: Undo.Action
            metadata: { name: withoutExecute }
            ---
            kind: Self.Action
            metadata: { name: mine }
            """))
        self.assertEqual([fault.split(": ")[1] for fault in faults], ["Typo", "withoutExecute"])

    def test_it_has_every_kind_of_the_reference(self):
        names = {name.split(".")[1] for name in json.loads(self.ebb("schema").stdout)["definitions"]}
        sections = (ROOT / "docs" / "modules.md").read_text().split("\n### ")[1:]
        kinds = {section.split()[0] for section in sections if "Abstract." not in section.splitlines()[2]}
        self.assertGreater(len(kinds), 40)
        self.assertEqual(kinds - names, set())


if __name__ == "__main__":
    unittest.main()
