"""Manifests as people save them, spread over files, and past the limits."""
import json
import unittest

from ebb_support import EbbTest

HEAD = "kind: Telo.Application\nmetadata: {name: App}\n"
GREETER = """\
kind: Telo.Application
metadata:
  name: App
imports:
  Console: ebb:console
variables:
  who: {env: EBB_TEST_WHO, type: string, default: world}
targets:
  - invoke: !ref Console.writeLine
    inputs:
      output: |-
        héllo
        ${{ variables.who }}
"""


def library(name, imports=""):
    return f"kind: Telo.Library\nmetadata: {{name: {name}}}\nimports: {{{imports}}}\n"


def value(name):
    return f"---\n{{kind: Run.Value, metadata: {{name: {name}}}, value: 1}}\n"


class FileTest(EbbTest):
    def save(self, content, name="app.yaml"):
        (self.folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())

    def findings(self, content):
        self.save(content)
        return json.loads(self.ebb("check", "app.yaml", "--json").stdout)["diagnostics"]

    def assert_refused(self, content, code, line, words):
        [finding] = self.findings(content)
        self.assertEqual((finding["code"], finding["line"]), (code, line), finding)
        self.assertIn(words, f"{finding['message']} {finding.get('help')}")


class AsSaved(FileTest):
    def test_each_dress_runs_as_the_clean_file_does(self):
        for dress, text in {
            "clean": GREETER,
            "BOM": "\ufeff" + GREETER,
            "CRLF": GREETER.replace("\n", "\r\n"),
            "CR": GREETER.replace("\n", "\r"),
            "blank documents": "---\n# nothing\n---\n\n---\n" + GREETER + "---\n...\n---\n",
            "directive": "%YAML 1.2\n---\n" + GREETER,
            "no last line break": GREETER.rstrip(),
            "tab after a colon": GREETER.replace("name: App", "name:\tApp\t# the name"),
        }.items():
            with self.subTest(dress):
                self.save(text)
                self.assertEqual(self.ebb("run", "app.yaml").stdout, "héllo\nworld\n")

    def test_what_cannot_be_read_is_named_with_its_line(self):
        for content, line, words in [
            (GREETER.replace("  name:", "\tname:"), 3, "tab"),
            (GREETER.replace("    inputs:", "  \tinputs:"), 10, "tab"),
            (GREETER.replace("kind: ", "kind:\u00a0"), 1, "no-break space"),
            (GREETER.replace("  name:", "\u00a0\u00a0name:"), 3, "no-break space"),
            (GREETER + "imports: {}\n", 14, "duplicate key 'imports'"),
            (GREETER.encode("utf-16"), 1, "UTF-16"),
            (GREETER.encode("utf-16-be"), 1, "UTF-16"),
            (GREETER.encode("latin-1"), 12, "not UTF-8"),
            (HEAD + "x: ${{ a ? b : c }}\n", 3, "put quotes around an expression"),
            (HEAD + "x: !cel {a: 1}\n", 3, "put the text in quotes"),
            (HEAD + "x: *absent\n", 3, "no anchor '&absent'"),
            (HEAD + "x: &loop [*loop]\n", 3, "no anchor '&loop'"),
            (HEAD + "x: {<<: 1}\n", 3, "merges a map"),
            (HEAD + "x: [1,\n", 3, "invalid YAML"),
        ]:
            with self.subTest(words):
                self.assert_refused(content, "MANIFEST_PARSE_FAILED", line, words)

    def test_a_file_needs_one_module_document(self):
        self.assert_refused("", "MODULE_DOCUMENT_MISSING", 1, "Telo.Application")
        self.assert_refused("just text\n", "MODULE_DOCUMENT_MISSING", 1, "Telo.Application")
        self.assert_refused(HEAD + "---\n" + HEAD, "MODULE_DOCUMENT_REPEATED", 4, "exactly one")

    def test_the_process_beats_env_local_which_beats_env(self):
        self.save(GREETER)
        self.save("\ufeffexport EBB_TEST_WHO='from env'\r\n", ".env")
        self.assertEqual(self.ebb("run", "app.yaml").stdout, "héllo\nfrom env\n")
        self.save("EBB_TEST_WHO=local # mine\n", ".env.local")
        self.assertEqual(self.ebb("run", "app.yaml").stdout, "héllo\nlocal\n")
        self.assertEqual(self.ebb("run", "app.yaml", env={"EBB_TEST_WHO": "host"}).stdout, "héllo\nhost\n")

    def test_env_files_above_count_only_inside_a_workspace(self):
        self.write("apps/one/telo.yaml", GREETER)
        self.save("EBB_TEST_WHO=workspace\n", ".env")
        self.assertEqual(self.ebb("run", "apps/one").stdout, "héllo\nworld\n")
        self.save("", "telo-workspace.yaml")
        self.assertEqual(self.ebb("run", "apps/one").stdout, "héllo\nworkspace\n")


class SeveralFiles(FileTest):
    def test_globs_reach_each_file_once(self):
        for path, name in [("a.yaml", "a"), ("deep/er é/b.yaml", "b"), (".telo/c.yaml", "a"),
                           ("node_modules/d.yaml", "a"), ("e.yml", "e")]:
            self.write(path, value(name))
        calls = "".join(f"  - invoke: !ref {name}\n" for name in "abe")
        rest = f"imports: {{Run: 'ebb:run'}}\ninclude: ['**/*.yaml', a.yaml]\ntargets:\n{calls}"
        self.assert_refused(HEAD + rest, "UNRESOLVED_REFERENCE", 8, "'e' not found")

    def test_globs_read_as_in_a_gitignore(self):
        taken = {"a.part.yaml": "a", "sub/b.part.yaml": "b", ".hidden/c.part.yaml": "c", "[id].yaml": "d",
                 "routes/deep/e.yml": "e"}
        for path, name in taken.items():
            self.write(path, value(name))
        for path in ["skip.part.yaml", "sub/skip.part.yaml", "i.yaml"]:
            self.write(path, "not: [yaml")
        calls = "".join(f"  - invoke: !ref {name}\n" for name in taken.values())
        patterns = "['./*.part.yaml', '!skip.part.yaml', '[id]*.yaml', routes/]"
        text = f"{HEAD}imports: {{Run: 'ebb:run'}}\ninclude: {patterns}\ntargets:\n{calls}"
        done = self.ebb("run", self.write("telo.yaml", text))
        self.assertEqual(done.returncode, 0, done.stderr)

    def test_a_partial_holds_no_module_or_definition(self):
        self.write("part.yaml", "{kind: Telo.Definition, metadata: {name: A}}\n")
        self.assert_refused(HEAD + "include: [part.yaml]\n", "INCLUDE_SYSTEM_KIND", 1, "in partial files")

    def test_a_circle_of_imports_is_shown(self):
        self.write("a.yaml", library("A", "B: ./b"))
        self.write("b/telo.yaml", library("B", "A: ../a.yaml"))
        self.assert_refused(HEAD + "imports: {A: ./a.yaml}\n", "IMPORT_CYCLE", 3, "A -> B -> A")

    def test_a_library_for_a_newer_telo_is_all_that_is_reported(self):
        self.write("lib.yaml", library("Lib") + "requires: {telo: '>=1.0.0'}\n")
        self.assert_refused(HEAD + "imports: {Lib: ./lib.yaml}\ntargets: [!ref Lib.a, {kind: Lib.B}]\n",
                            "MODULE_REQUIRES_NEWER_RUNTIME", 4, "0.81.0")


class Limits(FileTest):
    def test_nesting(self):
        self.assert_refused(HEAD + "x: " + "[" * 100_000, "MANIFEST_TOO_LARGE", 3, "limit of 128")
        self.assert_refused(HEAD + "x:\n" + "- " * 100_000, "MANIFEST_TOO_LARGE", 4, "limit of 128")

    def test_alias_expansion(self):
        levels = "".join(f"a{n + 1}: &a{n + 1} [{', '.join([f'*a{n}'] * 10)}]\n" for n in range(12))
        self.assert_refused(HEAD + "a0: &a0 x\n" + levels, "MANIFEST_TOO_LARGE", 9, "aliases")

    def test_file_size(self):
        self.assert_refused(HEAD + "#" * (32 << 20), "MANIFEST_UNREADABLE", 1, "32 MiB")

    def test_imports_that_double_at_each_level(self):
        for level in range(20):
            below = f"A: ./l{level + 1}.yaml, B: ./l{level + 1}.yaml" if level < 19 else ""
            self.write(f"l{level}.yaml", library(f"L{level}", below))
        self.assert_refused(HEAD + "imports: {L: ./l0.yaml}\n", "MANIFEST_TOO_LARGE", 3, "count of imports")

    def test_a_chain_of_kinds(self):
        kinds = "".join(f"---\n{{kind: Telo.Abstract, metadata: {{name: K{n}}}, extends: Self.K{n + 1}}}\n"
                        for n in range(100))
        found = self.findings(HEAD + kinds + "---\n{kind: Telo.Abstract, metadata: {name: K100}}\n")
        self.assertEqual({finding["code"] for finding in found}, {"MANIFEST_TOO_LARGE"})

    def test_a_long_circle_of_resources_is_shown_in_part(self):
        ring = "".join(f"---\nkind: Run.Detach\nmetadata: {{name: r{n}}}\ninvoke: !ref r{(n + 1) % 3000}\n"
                       for n in range(3000))
        self.assert_refused(HEAD + "imports: {Run: 'ebb:run'}\n" + ring, "CIRCULAR_DEPENDENCY", 7, "2988")


if __name__ == "__main__":
    unittest.main()
