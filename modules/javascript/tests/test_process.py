"""What the host shares with Ebb, and with a script's own children."""
import unittest

from ebb_apps import AppTest
from ebb_support import skip_without_node


class Process(AppTest):
    def test_a_child_of_a_script_does_not_get_the_socket_to_ebb(self):
        done = self.passes("""\
            targets:
              - invoke:
                  kind: JavaScript.Script
                  code: |
                    function main() {
                      const socket = require("node:fs").readlinkSync("/proc/self/fd/3");
                      const inherited = String(require("node:child_process").execSync("ls -l /proc/self/fd/"));
                      console.log(socket.startsWith("socket:"), inherited.includes(socket));
                    }
            """)
        self.assertEqual(done.stdout, "true false\n")

    def test_all_that_a_script_prints_reaches_a_pipe_before_what_follows(self):
        done = self.passes("""\
            targets:
              - invoke: { kind: JavaScript.Script, code: "const main = () => console.log('x'.repeat(1e6))" }
              - { invoke: !ref Console.writeLine, inputs: { output: end } }
            """)
        self.assertEqual((len(done.stdout), done.stdout[-6:]), (1_000_005, "x\nend\n"))

    def test_the_host_outlasts_a_signal_that_is_meant_for_the_whole_service(self):
        done = self.passes("""\
            targets:
              - invoke: { kind: JavaScript.Script, code: "const main = () => process.kill(process.pid, 'SIGTERM')" }
              - invoke: { kind: JavaScript.Script, code: "const main = () => console.log('still here')" }
            """)
        self.assertEqual(done.stdout, "still here\n")

    def test_a_node_that_is_too_old_is_refused_with_the_way_out(self):
        disguise = self.write("old.js", "Object.defineProperty(process.versions, 'node', { value: '18.19.0' });")
        self.fails("targets: [{ invoke: { kind: JavaScript.Script, code: 'function main() {}' } }]",
                   "is Node.js 18.19.0, but Ebb needs 20", "EBB_NODE", env={"NODE_OPTIONS": f"--require {disguise}"})


skip_without_node()
unittest.main()
