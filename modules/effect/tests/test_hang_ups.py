"""After a client hangs up, a change that has left finishes, nothing else starts, and the boundary rolls back."""
import json
import os
import random
import socket
import sqlite3
import threading
import time
import unittest
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

from ebb_changes import HANG, call, sequence
from ebb_support import PATIENCE, wait_for
from ebb_undos import APPLICATION, UndoTest, action, post, step

HANG_UPS = int(os.environ.get("HANG_UPS", 60))
# Nothing outside shows that the server has seen a hang-up.
TIME_TO_NOTICE = 0.3
RETRY = "retry: { attempts: 3, initialDelay: 1 }"
HOSTED = """\
kind: Telo.Definition
metadata: { name: Hosted }
capability: Telo.Invocable
controllers: ["pkg:telo/local/python?path=./hosted.py#Hosted"]
schema: { type: object, properties: { peer: { x-telo-ref: { kind: Telo.Invocable, use: call } } } }
"""
HOSTED_CODE = """\
class Hosted:
    def __init__(self, config, ctx):
        self.peer = config["peer"]

    def invoke(self, inputs, context):
        return self.peer.invoke({"method": "POST", "url": "/a"}, context)
"""
MCP_MOUNT = """\
  - path: /mcp
    mount:
      kind: Mcp.HttpEndpoint
      serverInfo: { name: undos, version: 1.0.0 }
      tools:
        - kind: Mcp.Tools
          entries:
            - { name: work, argumentsSchema: { type: object }, handler: !ref main, inputs: {}, result: { content: [] } }
"""


class HangUpTest(UndoTest):
    def setUp(self):
        super().setUp()
        self.released = threading.Event()
        self.addCleanup(self.released.set)

    def held(self, status=200):
        """A script whose answer waits until the client has hung up."""
        return [lambda: self.released.wait(PATIENCE) and status]

    def serve_with(self, steps, resource, replacements=None, options=()):
        """As open(), with changes to the application's text or command line."""
        text = APPLICATION % {"url": self.partner.url, "steps": ", ".join(steps), "fields": ""}
        for old, new in (replacements or {}).items():
            text = text.replace(old, new)
        self.app = self.serve(self.write("telo.yaml", f"{text}---\n{resource}"), *options, env=self.env)

    def connect(self, path="/", body=None):
        text = json.dumps(body or {})
        client = socket.create_connection(("127.0.0.1", self.app.port))
        client.sendall(f"POST {path} HTTP/1.1\r\nhost: localhost\r\naccept: application/json, text/event-stream\r\n"
                       f"content-type: application/json\r\ncontent-length: {len(text)}\r\n\r\n{text}".encode())
        return client

    def hang_up_during(self, *paths, **request):
        with self.connect(**request):
            wait_for(lambda: set(paths) <= set(self.partner.paths), f"{paths} to be sent")
        time.sleep(TIME_TO_NOTICE)
        self.released.set()

    def scopes(self):
        return json.loads(self.effects("list", "--json", "--limit", 10 * HANG_UPS).stdout)

    def wait_until_let_go(self):
        wait_for(lambda: (scopes := self.scopes()) and not any("owner" in scope for scope in scopes), "the end")

    def assert_ends_calmly_with(self, *paths):
        self.wait_until_let_go()
        self.assertEqual((self.partner.paths, self.listed()), (list(paths), []))

    def assert_is_cut_short(self):
        self.wait_until_let_go()
        self.assertEqual((self.partner.paths, len(self.listed())), (["a"], 1))


class ChangeInHandTest(HangUpTest):
    def test_it_finishes_and_is_undone_and_the_next_is_not_started(self):
        self.open([step("a"), step("b"), step("c")], action("a"), action("b"), action("c"), b=self.held())
        self.hang_up_during("b")
        self.assert_ends_calmly_with("a", "b", "unb", "una")

    def test_the_last_action_is_undone_too(self):
        self.open([step("a")], action("a"), a=self.held())
        self.hang_up_during("a")
        self.assert_ends_calmly_with("a", "una")

    def test_a_cancelled_branch_does_not_cut_its_siblings(self):
        branch = sequence("{ name: pick, if: !cel inputs.item == 0, then: [%s], else: [%s] }"
                          % (call("GET", "read"), step("a", "{}")))
        each = ("{ name: each, invoke: { kind: Run.Iteration, collection: [0, 1, 2], concurrency: 3, steps: ["
                "{ name: branch, invoke: %s, inputs: { item: !cel item } }] } }" % branch)
        self.open([each], action("a"), a=self.held(), read=[HANG])
        with self.connect():
            wait_for(lambda: len(self.partner.paths) == 3, "each branch to send")
        time.sleep(TIME_TO_NOTICE)
        self.released.set()
        self.wait_until_let_go()
        self.assertEqual((Counter(self.partner.paths), self.listed()), ({"read": 1, "a": 2, "una": 2}, []))

    def test_a_change_of_several_calls_makes_them_all(self):
        both = sequence(call("POST", "first"), call("POST", "second"))
        self.open([step("a")], action("a", f"{{ invoke: {both} }}"), first=self.held())
        self.hang_up_during("first")
        self.assert_ends_calmly_with("first", "second", "una")

    def test_an_action_inside_a_change_finishes(self):
        self.open([step("outer")], action("outer", "{ invoke: !ref a }"), action("a"), a=self.held())
        self.hang_up_during("a")
        self.wait_until_let_go()
        self.assertEqual((sorted(self.partner.paths), self.listed()), (["a", "una", "unouter"], []))

    def test_a_change_that_has_only_read_is_cancelled(self):
        both = sequence(call("GET", "read"), call("POST", "write"))
        self.open([step("a")], action("a", f"{{ invoke: {both} }}"), read=self.held())
        self.hang_up_during("read")
        self.assert_ends_calmly_with("read")

    def test_a_change_that_is_still_connecting_is_cancelled(self):
        with socket.create_server(("127.0.0.1", 0)) as silent:
            url = f"https://127.0.0.1:{silent.getsockname()[1]}/"
            self.open([step("a")], action("a", f'{{ invoke: !ref send, inputs: {{ method: POST, url: "{url}" }} }}'))
            with self.connect():
                handshake, _ = silent.accept()
            with handshake:
                handshake.settimeout(20)  # less than a change is given to finish
                while handshake.recv(4096):
                    pass
        self.assert_ends_calmly_with()

    def test_a_slow_statement_commits_and_is_undone(self):
        file = self.folder / "shop.db"
        write = f'{{ kind: Sql.Command, connection: {{ kind: SQLite.Connection, file: "{file}" }} }}'
        execute = f'{{ invoke: {write}, inputs: {{ sql: "CREATE TABLE made (n)" }} }}'
        self.open([step("a")], action("a", execute))
        with closing(sqlite3.connect(file)) as rival:
            rival.execute("BEGIN IMMEDIATE")
            with self.connect():
                wait_for(self.scopes, "the receipt")
                time.sleep(TIME_TO_NOTICE)
            time.sleep(TIME_TO_NOTICE)
        self.assert_ends_calmly_with("una")

    def test_an_action_outside_any_boundary_finishes_and_stands(self):
        self.partner.script = {"a": self.held()}
        self.serve_with([step("a")], action("a"), {"invoke: !ref work": "invoke: !ref a"})
        self.hang_up_during("a")
        self.assert_ends_calmly_with("a")

    def test_a_call_of_an_mcp_tool_is_undone(self):
        self.partner.script = {"a": self.held()}
        self.serve_with([step("a")], action("a"),
                        {"imports: {": 'imports: { Mcp: "ebb:mcp-server",', "mounts:\n": "mounts:\n" + MCP_MOUNT})
        self.hang_up_during("a", path="/mcp",
                            body={"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": "work"}})
        self.assert_ends_calmly_with("a", "una")

    def test_a_hosted_controller_inside_the_change_finishes(self):
        self.write("hosted.py", HOSTED_CODE)
        self.open([step("a")], HOSTED, action("a", "{ invoke: { kind: Self.Hosted, peer: !ref send } }"), a=self.held())
        self.hang_up_during("a")
        self.assert_ends_calmly_with("a", "una")

    def test_a_change_under_a_hosted_controller_finishes(self):
        self.write("hosted.py", HOSTED_CODE)
        self.open(["{ name: hosted, invoke: { kind: Self.Hosted, peer: !ref a } }"], HOSTED, action("a"), a=self.held())
        self.hang_up_during("a")
        self.assert_ends_calmly_with("a", "una")


class NoRetryTest(HangUpTest):
    def assert_is_sent_once(self, execute):
        self.open([step("a")], action("a", execute), a=self.held(429))
        self.hang_up_during("a")
        self.assert_ends_calmly_with("a")

    def test_by_the_change(self):
        self.assert_is_sent_once(post("a", fields=RETRY))

    def test_by_a_step_inside_it(self):
        self.assert_is_sent_once(f"{{ invoke: {sequence(call('POST', 'a', RETRY))} }}")

    def test_by_the_http_client(self):
        self.assert_is_sent_once(f"{{ invoke: {sequence(call('POST', 'a', target=self.request_with('', RETRY)))} }}")

    def test_by_an_action_inside_it(self):
        self.assert_is_sent_once(f"{{ invoke: {{ kind: Effect.Action, id: inner, execute: {post('a', fields=RETRY)}, "
                                 "recover: { unneeded: it is refused } } }")

    def test_but_an_undo_is_retried(self):
        self.open([step("a")], action("a", recover=post("una", fields=RETRY)), a=self.held(), una=[429, 200])
        self.hang_up_during("a")
        self.assert_ends_calmly_with("a", "una", "una")


class StillCancelledTest(HangUpTest):
    """The partner answers after 10 s: too late for these, but within what a change is given to finish."""

    def hang_up_during_a_slow_call(self, steps, resource, *options):
        self.partner.script = {"a": [lambda: self.released.wait(10) or 200]}
        self.serve_with(steps, resource, options=options)
        with self.connect():
            wait_for(lambda: self.partner.paths, "the send")

    def test_by_its_own_timeout(self):
        self.hang_up_during_a_slow_call([step("a")], action("a", post("a", fields="timeout: 1500")))
        self.assert_is_cut_short()

    def test_by_the_timeout_of_a_step_around_it(self):
        self.hang_up_during_a_slow_call(["{ name: a, invoke: !ref a, timeout: 1500 }"], action("a"))
        self.assert_is_cut_short()

    def test_by_a_shutdown(self):
        self.hang_up_during_a_slow_call([step("a")], action("a"), "--grace", "100ms")
        time.sleep(TIME_TO_NOTICE)
        self.app.stop()
        self.assert_is_cut_short()


class DrillTest(HangUpTest):
    def test_hang_ups_at_random_moments_leave_nothing_for_a_person(self):
        """Each order is three changes of 50 ms, at a partner that is not idempotent."""
        slow = [lambda: time.sleep(0.05) or 200]
        actions = [action(name, post(name, "!cel inputs"), post("un" + name, "!cel inputs")) for name in "abc"]
        self.open([step(name) for name in "abc"], *actions, a=slow, b=slow, c=slow)
        moments = random.Random(18)

        def hang_up(order, delay):
            with self.connect(body={"order": order}):
                time.sleep(delay)

        with ThreadPoolExecutor(8) as clients:
            list(clients.map(hang_up, range(HANG_UPS), [moments.uniform(0, 0.2) for _ in range(HANG_UPS)]))
        self.app.stop()  # which waits for the requests in hand
        standing = Counter()
        for request in self.partner.requests:
            standing[json.loads(request["body"])["order"]] += -1 if request["path"].startswith("un") else 1
        listed = json.loads(self.effects("list", "--attention", "--json", "--limit", HANG_UPS).stdout)
        print(f"{HANG_UPS} hang-ups: {len(listed)} scopes for a person; orders by changes that stand: "
              f"{dict(Counter(standing.values()))}")
        self.assertEqual(listed, [])
        self.assertLessEqual(set(standing.values()), {0, 3})
        self.assertIn("una", self.partner.paths)


if __name__ == "__main__":
    unittest.main()
