"""What is missing is said before anything starts, and a host that breaks the protocol is named."""
import json
import sys
import unittest

from ebb_support import EbbTest
from hosted import definition

APPLICATION = """\
kind: Telo.Application
metadata: { name: Starting }
imports: { Console: "ebb:console", Run: "ebb:run", JS: "ebb:javascript", Starlark: "ebb:starlark" }
targets:
  - { invoke: !ref Console.writeLine, inputs: { output: started } }
  - { name: call, invoke: %s }
  - { invoke: !ref Console.writeLine, inputs: { output: !cel "json(steps.call.result)" } }
"""
SCOPED_SCRIPT = """{ kind: Run.Sequence, steps: [{ name: call, invoke: !ref script }],
      with: [{ kind: JS.Script, metadata: { name: script }, code: "function main() {}" }] }"""
BY_HAND = f"""#!{sys.executable}
import json, socket
link = socket.socket(fileno=3).makefile("rw")

def send(**message):
    print(json.dumps({{"jsonrpc": "2.0", **message}}), file=link, flush=True)

def ask(method, **params):
    send(id=1, method=method, params=params)
    return json.loads(link.readline())

for line in link:
    call = json.loads(line)
    if call.get("method") == "initialize":
        send(id=call["id"], result={{"protocol": %s}})
    elif call.get("method") == "controller.create":
        send(id=call["id"], result={{"methods": ["invoke"]}})
    elif call.get("method") == "controller.invoke":
        send(id=call["id"], result=%s)
"""


class Starting(EbbTest):
    def application(self, target, *documents):
        self.write("telo.yaml", "\n---\n".join([APPLICATION % target, *documents]))

    def with_controller(self, url):
        self.application("{ kind: Self.Mine }", definition("Mine", url))

    def by_hand(self, result, version=1):
        self.write("host", BY_HAND % (version, result)).chmod(0o755)
        self.with_controller("pkg:telo/local/exec?path=./host")
        return self.ebb("run", ".")

    def assert_obstacle(self, code, words, env=None):
        """`ebb run` refuses before its first target, and `ebb check` warns."""
        ran = self.ebb("run", ".", env=env)
        self.assertEqual((ran.returncode, ran.stdout), (1, ""), ran.stderr)
        self.assertIn(code, ran.stderr)
        self.assertIn(words, ran.stderr)
        checked = self.ebb("check", ".", "--json", env=env)
        [finding] = json.loads(checked.stdout)["diagnostics"]
        self.assertEqual((checked.returncode, finding["severity"], finding["code"]), (0, "warning", code))

    def test_a_manifest_without_scripts_needs_no_runtime(self):
        self.application("{ kind: Run.Value, value: 1 }")
        self.assertEqual(self.ebb("run", ".", env={"PATH": "", "EBB_STARLARK": "/absent"}).stdout, "started\n1\n")

    def test_without_node_even_for_a_script_that_is_made_later(self):
        self.application(SCOPED_SCRIPT)
        self.assert_obstacle("ERR_RUNTIME_MISSING", "install Node.js 20 or later, or set EBB_NODE", {"PATH": ""})

    def test_without_starlark(self):
        self.application('{ kind: Starlark.Script, code: "def run(input): return 1" }')
        self.assert_obstacle("ERR_RUNTIME_MISSING", "make starlark", {"EBB_STARLARK": "/absent"})

    def test_a_variable_of_an_env_file_names_the_runtime(self):
        self.write("mine.py", "")
        self.write(".env", "EBB_PYTHON=/absent/python")
        self.with_controller("pkg:telo/local/python?path=mine.py")
        self.assert_obstacle("ERR_RUNTIME_MISSING", "EBB_PYTHON names `/absent/python`")

    def test_a_controller_that_cannot_be_found(self):
        self.write("plain", "")
        for url, words in (("pkg:npm/foreign@1.0.0", "has no controller that Ebb can load"),
                           ("pkg:telo/local/python?path=./absent.py", "there is no file"),
                           ("pkg:telo/local/js#Mine", "names no file"),
                           ("pkg:telo/local/exec?path=plain&arch=arm64", "the qualifier `arch`"),
                           ("pkg:telo/local/exec?path=./plain", "chmod +x")):
            with self.subTest(url):
                self.with_controller(url)
                self.assert_obstacle("ERR_CONTROLLER_NOT_FOUND", words)

    def test_a_file_that_cannot_be_loaded_is_loaded_once_and_shows_its_line(self):
        self.write("my file.py", 'print("loading")\nraise ValueError("no settings")\n')
        self.application("{ kind: Self.Mine }", definition("Mine", "pkg:telo/local/python?path=my%20file.py"),
                         "{ kind: Self.Mine, metadata: { name: another } }")
        done = self.ebb("run", ".")
        self.assertEqual((done.returncode, done.stdout), (1, "loading\n"))
        self.assertIn("the host of my file.py could not start: no settings", done.stderr)
        self.assertIn("my file.py:2", done.stderr)

    def test_what_a_controller_prints_keeps_its_place(self):
        self.write("mine.py", """
            class Controller:
                def __init__(self, config, ctx):
                    print("made")

                def invoke(self, inputs, context):
                    print("called")
            """)
        self.with_controller("pkg:telo/local/python?path=mine.py")
        self.assertEqual(self.ebb("run", ".").stdout, "made\nstarted\ncalled\nnull\n")

    def test_a_program_that_is_no_host(self):
        self.write("host", "#!/bin/sh\necho my complaint >&2\nexit 7\n").chmod(0o755)
        self.with_controller("pkg:telo/local/exec?path=./host")
        said = self.ebb("run", ".").stderr
        self.assertIn("could not start: it exited with 7", said)
        self.assertIn("my complaint", said)

    def test_a_host_that_is_written_by_hand(self):
        self.assertEqual(self.by_hand('{"$ebb": "int", "v": "9007199254740993"}').stdout, "started\n9007199254740993\n")

    def test_another_version_of_the_protocol(self):
        self.assertIn("it speaks version 2 of the protocol", self.by_hand("1", version=2).stderr)

    def test_what_ebb_cannot_read(self):
        self.assertIn("sent a value tagged `bigint`", self.by_hand('{"$ebb": "bigint", "v": "1"}').stderr)
        self.assertIn("sent a message that Ebb cannot read", self.by_hand('float("nan")').stderr)

    def test_a_wrong_request_is_refused_by_name(self):
        for request, code, words in (('"zone.close", resource=1', -32601, "`zone.close`"),
                                     ('"zone.find", resource=1, slot=""', -32602, "no parameter `slot`"),
                                     ('"ref.run", resource=1, ref=0, root=True', -32602, "has no ref 0"),
                                     ('"ref.run", resource=1, ref=0', -32000, "outside any of its calls"),
                                     ('"zone.attributes", resource=9', -32000, "is gone"),
                                     ('"zone.attributes", resource=1, within=999', -32000, "has ended")):
            with self.subTest(request):
                error = json.loads(self.by_hand(f'ask({request})["error"]').stdout.splitlines()[-1])
                self.assertEqual(error["code"], code)
                self.assertIn(words, error["message"])


if __name__ == "__main__":
    unittest.main()
