import json
import textwrap
import unittest

from ebb_apps import AppTest, application
from ebb_support import skip_without_node

LIBRARY = """\
kind: Telo.Library
metadata: { name: Lib }
imports: { JavaScript: ebb:javascript }
exports: { resources: [which] }
---
kind: JavaScript.Script
metadata: { name: which }
code: const main = async () => [require("common").from, (await import("modern")).from];
"""


class Packages(AppTest):
    def install(self, folder):
        """A CommonJS package and an ES module, each of which says where it is."""
        self.write(f"{folder}/node_modules/common/index.js", f"exports.from = 'common in {folder}';")
        self.write(f"{folder}/node_modules/modern/package.json", '{"type": "module", "exports": {"import": "./a.js"}}')
        self.write(f"{folder}/node_modules/modern/a.js", f"export const from = 'modern in {folder}';")

    def test_each_script_finds_the_packages_of_its_own_manifest(self):
        app, library = "shop #1", "libraries/lib"
        for folder in ".", app, "libraries":
            self.install(folder)
        self.write(f"{library}/telo.yaml", LIBRARY)
        text = application(textwrap.dedent("""\
            logging: { level: warn }
            targets:
              - name: own
                invoke:
                  kind: JavaScript.Script
                  code: const main = async () => [require("common").from, (await import("modern")).from];
              - { name: theirs, invoke: !ref Lib.which }
              - invoke: !ref Console.writeLine
                inputs: { output: !cel json(steps.own.result + steps.theirs.result) }
            """)).replace("imports: {", f"imports: {{Lib: ../{library}, ")
        done = self.ebb("run", self.write(f"{app}/telo.yaml", text))
        self.assertEqual((done.returncode, done.stderr), (0, ""))
        expected = [f"{package} in {folder}" for folder in (app, "libraries") for package in ("common", "modern")]
        self.assertEqual(json.loads(done.stdout), expected)

    def test_a_package_that_is_not_installed_is_named(self):
        for loading in "require('absent')", "import('absent')":
            self.fails(f'targets: [{{ invoke: {{ kind: JavaScript.Script, code: "const main = () => {loading}" }} }}]',
                       "Cannot find", "'absent'")


skip_without_node()
unittest.main()
