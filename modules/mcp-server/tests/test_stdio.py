"""StdioServer, on each kind of stream and with each kind of line."""
import json
import os
import pty
import subprocess
import threading
import unittest

from ebb_support import EBB, PATIENCE, EbbTest
from offering import call, message, on_stdio


def lines(*messages):
    return "".join((item if isinstance(item, str) else json.dumps(item)) + "\n" for item in messages)


class Stdio(EbbTest):
    def answers(self, text, manifest=on_stdio()):
        self.done = self.ebb("run", self.write("telo.yaml", manifest), stdin=text)
        self.assertEqual(self.done.returncode, 0, self.done.stderr)
        return [json.loads(line) for line in self.done.stdout.splitlines()]

    def spawn(self, stdin=subprocess.PIPE, stdout=subprocess.PIPE):
        command = [EBB, "run", self.write("telo.yaml", on_stdio())]
        process = subprocess.Popen(command, stdin=stdin, stdout=stdout, text=True)
        self.addCleanup(process.__exit__, None, None, None)
        self.addCleanup(process.kill)
        return process

    def test_requests_run_side_by_side_and_are_answered_after_the_input_ends(self):
        answers = self.answers(lines(call("wait", "slow", duration="50ms"), call("echo", 2)))
        self.assertEqual([answer["id"] for answer in answers], [2, "slow"])

    def test_a_cancelled_request_gets_no_answer_and_an_id_in_hand_is_refused(self):
        answers = self.answers(lines(call("wait", 1, duration="1h"), call("echo", 1), call("echo", "1"),
                                     message("notifications/cancelled", None, requestId=1)))
        self.assertEqual([(answer["id"], answer.get("error", {}).get("code")) for answer in answers],
                         [(1, -32600), ("1", None)])

    def test_nothing_else_reaches_standard_output(self):
        manifest = on_stdio("""
            - name: print
              argumentsSchema: {}
              handler: !ref print
              inputs: {output: during}
              result: {content: []}
            """, "---\nkind: Console.WriteLine\nmetadata: {name: print}",
                            targets="{invoke: !ref print, inputs: {output: before}}, !ref server")
        self.assertEqual(len(self.answers(lines(call("print")), manifest)), 1)
        self.assertIn("before\nduring\n", self.done.stderr)

    def test_a_server_that_does_not_run_leaves_the_streams_alone(self):
        manifest = on_stdio(targets="{invoke: {kind: Console.WriteLine}, inputs: {output: '7'}}")
        self.assertEqual(self.answers("", manifest), [7])

    def test_a_second_server_is_refused(self):
        second = "---\nkind: Mcp.StdioServer\nmetadata: {name: other}\nserverInfo: {name: b, version: '1'}"
        done = self.ebb("run", self.write("telo.yaml", on_stdio(rest=second, targets="!ref server, !ref other")))
        self.assertIn("ERR_MCP_STDIO_TAKEN", done.stderr)

    def test_a_bad_line_is_answered_and_loses_no_other(self):
        too_long = "x" * (64 * 2 ** 20 + 100_000)
        answers = self.answers(lines("{", "7", "[]", too_long, message("ping", id={}), message("nothing"),
                                     message("ping")))
        self.assertEqual([answer.get("error", {}).get("code") for answer in answers],
                         [-32700, -32600, -32600, -32600, -32600, -32601, None])
        self.assertIn("67108864 bytes", answers[3]["error"]["message"])

    def test_files_as_an_editor_saves_them(self):
        ping = json.dumps(message("ping"))
        (self.folder / "in").write_bytes(f"\ufeff{ping}\r\n\r\n{ping}".encode())
        (self.folder / "out").write_text("earlier\n")
        with open(self.folder / "in") as source, open(self.folder / "out", "a") as sink:
            self.assertEqual(self.spawn(source, sink).wait(PATIENCE), 0)
        self.assertEqual((self.folder / "out").read_text(), "earlier\n" + 2 * '{"jsonrpc":"2.0","id":1,"result":{}}\n')

    def test_a_terminal_is_read_to_its_end_and_left_blocking(self):
        keyboard, terminal = pty.openpty()
        self.addCleanup(os.close, keyboard)
        self.addCleanup(os.close, terminal)
        os.write(keyboard, (lines(message("ping", 1), message("ping", 2)) + "\x04").encode())
        self.assertEqual(len(self.spawn(terminal).communicate(timeout=PATIENCE)[0].splitlines()), 2)
        self.assertTrue(os.get_blocking(terminal))

    def test_a_client_that_does_not_read_is_held_back_and_loses_nothing(self):
        server = self.spawn()
        requests = lines(*(call("echo", number, text="x" * 100_000) for number in range(100)))
        writer = threading.Thread(target=lambda: (server.stdin.write(requests), server.stdin.close()))
        writer.start()
        writer.join(1)
        self.assertTrue(writer.is_alive())
        self.assertEqual([json.loads(line)["id"] for line in server.stdout], list(range(100)))

    def test_requests_past_the_limit_are_refused(self):
        waits = [call("wait", number, duration="1h") for number in range(1001)]
        cancels = [message("notifications/cancelled", None, requestId=number) for number in range(1000)]
        [answer] = self.answers(lines(*waits, *cancels))
        self.assertEqual(answer["id"], 1000)
        self.assertIn("1000 requests in hand", answer["error"]["message"])

    def test_a_signal_lets_the_request_in_hand_finish(self):
        server = self.spawn()
        server.stdin.write(lines(call("wait", 1, duration="200ms"), message("ping", 2)))
        server.stdin.flush()
        self.assertEqual(json.loads(server.stdout.readline())["id"], 2)
        server.terminate()
        self.assertEqual(json.loads(server.stdout.readline())["result"], {"content": []})
        self.assertEqual(server.wait(PATIENCE), 0)


if __name__ == "__main__":
    unittest.main()
