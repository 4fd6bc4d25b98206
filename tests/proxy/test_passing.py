"""What `ebb mcp` passes on, and what it records."""
import json
import os
import stat
import unittest

from ebb_support import PATIENCE, wait_for
from proxy_support import RECIPE, SERVER, Client, ProxyTest, meta, statuses, text_of


class Passing(ProxyTest):
    def test_lines_pass_as_they_were_written(self):
        client = self.proxy()
        from_server = [
            '{"method": "notifications/progress", "jsonrpc": "2.0", "params": {"progress": 1.50}}',
            '{"jsonrpc":"2.0", "id":7, "method":"roots/list"}',
            r'{"id": 7, "jsonrpc":"2.0", "result":{"n": 123456789012345678901234567890, "cut": "\ud83d"}}']
        request = json.dumps({"id": 7, "jsonrpc": "2.0", "method": "tools/call", "extra": 1e3,
                              "params": {"name": "say", "arguments": {"lines": from_server}}})
        client.send_line(request)
        self.assertEqual([client.next_line() for _ in from_server], from_server)
        answer = '{"result": {"roots": []},   "id": 7, "jsonrpc": "2.0"}'
        client.send_line(answer)
        client.ask("ping")
        self.assertIn(request, self.heard())
        self.assertIn(answer, self.heard())
        self.assertEqual(self.effects("list"), [])

    def test_a_write_is_the_clients_own_request(self):
        client = self.proxy()
        request = ('{"jsonrpc": "2.0", "id": "w", "method": "tools/call", "params": {"name": "write_note", '
                   '"_meta": {"progressToken": 5}, "arguments": {"title": "a", "text": "1", "n": 1.0}}}')
        client.send_line(request)
        self.assertEqual(client.next_line(), '{"jsonrpc": "2.0", "id": "w", "result": {"content": '
                                             '[{"type": "text", "text": "done"}]}}')
        self.assertIn(request, self.heard())

    def test_the_first_page_of_tools_gains_three(self):
        client = self.proxy()
        pages = [client.ask("tools/list", **params)["result"] for params in ({}, {"cursor": "more"})]
        self.assertEqual([[tool["name"] for tool in page["tools"]] for page in pages],
                         [["read_note", "write_note", "ebb_changes", "ebb_checkpoint", "ebb_undo"],
                          ["send_mail", "say", "harden"]])
        self.assertEqual(pages[0]["nextCursor"], "more")

    def test_the_receipt_is_stored_before_the_server_hears_of_it(self):
        client = self.proxy()
        number = client.begin_call("send_mail", how="hold")
        self.wait_for_call("send_mail")
        self.assertEqual([(row["name"], row["status"]) for row in self.effects("list")], [("send_mail", "open")])
        self.assertEqual(statuses(client.call("ebb_changes")), ["running"])
        self.write("go", "")
        self.assertIn("irreversible", text_of(client.answer(number)["result"]))
        self.assertEqual(statuses(client.call("ebb_changes")), ["irreversible"])

    def test_require_undo_refuses_only_what_has_no_undo(self):
        client = self.proxy("--require-undo")
        refusal = client.call("send_mail")
        self.assertTrue(refusal["isError"])
        self.assertIn("--require-undo", text_of(refusal))
        self.assertEqual(self.calls_of("send_mail"), [])
        self.assertEqual(text_of(client.call("write_note", title="a", text="1")), "done")
        self.assertEqual(text_of(client.call("say")), "done")

    def test_a_tool_that_stops_being_read_only_is_recorded(self):
        client = self.proxy()
        self.assertEqual(text_of(client.call("say")), "done")
        client.call("harden")
        self.assertIn("irreversible", text_of(client.call("say")))

    def test_a_tools_error_is_shown_and_a_broken_server_leaves_doubt(self):
        client = self.proxy()
        for tool in ("write_note", "send_mail"):
            self.assertEqual(client.call(tool, title="a", text="1", how="refuse"),
                             {"content": [{"type": "text", "text": "no"}], "isError": True})
        undo = client.call("ebb_undo")
        self.assertEqual((statuses(undo), undo["structuredContent"]["complete"]), (["errored"] * 2, True))
        self.assertEqual(self.effects("list", "--attention"), [])
        for tool in ("write_note", "send_mail"):
            answer = client.answer(client.begin_call(tool, title="a", text="1", how="crash"))
            self.assertEqual(answer["error"], {"code": -32603, "message": "broken"})
        self.assertEqual(statuses(client.call("ebb_changes")), ["unknown"] * 2 + ["errored"] * 2)

    def test_a_cancellation_passes_and_leaves_doubt(self):
        client = self.proxy()
        sent = client.begin_call("write_note", title="a", text="1", how="ignore")
        self.wait_for_call("write_note")
        queued = client.begin_call("write_note", title="b", text="1")
        for number in (queued, sent):
            client.notify("notifications/cancelled", requestId=number, reason="bored")
        self.assertEqual(statuses(client.call("ebb_changes")), ["unknown"])
        cancellations = [json.loads(line)["params"] for line in self.heard() if "cancelled" in line]
        self.assertEqual(cancellations, [{"requestId": sent, "reason": "bored"}])
        self.assertEqual(self.notes(), {"a": "1"})
        self.assertFalse({sent, queued} & set(client.answers))

    def test_an_answer_just_after_a_cancellation_counts(self):
        client = self.proxy()
        number = client.begin_call("write_note", title="a", text="1", how="hold")
        self.wait_for_call("write_note")
        client.notify("notifications/cancelled", requestId=number)
        self.write("go", "")
        self.assertEqual(statuses(client.call("ebb_undo")), ["undone"])

    def test_bad_lines_are_refused_and_reach_no_server(self):
        client = self.proxy()
        call = '{"jsonrpc":"2.0",%s"method":"tools/call","params":{"name":%s}}'
        client.send_line(call % ("", '"send_mail"'))
        for line, code in [("{", -32700), ("7", -32600), ("[%s]" % (call % ('"id":9,', '"send_mail"')), -32600),
                           (call % ('"id":9,', "7"), -32602)]:
            client.send_line(line)
            self.assertEqual(json.loads(client.next_line())["error"]["code"], code, line)
        self.assertEqual(client.ask("ping")["result"], {})
        self.assertNotIn("tools/call", "".join(self.heard()))

    def test_a_pipe_gets_all_its_answers_in_the_order_of_its_calls(self):
        calls = [("send_mail", {}), ("write_note", {"title": "a", "text": "1"}), ("ebb_checkpoint", {}),
                 ("write_note", {"title": "a", "text": "2"}), ("ebb_undo", {})]
        lines = [{"id": 0, "method": "initialize"}, {"method": "notifications/initialized"}]
        lines += [{"id": number, "method": "tools/call", "params": {"name": name, "arguments": arguments}}
                  for number, (name, arguments) in enumerate(calls, 1)]
        result = self.ebb("mcp", "--ledger", "memory", "--recipes", RECIPE, "--", *SERVER,
                          stdin="".join(json.dumps({"jsonrpc": "2.0", **line}) + "\r\n" for line in lines))
        self.assertEqual(result.returncode, 0, result.stderr)
        answers = {answer["id"]: answer["result"] for answer in map(json.loads, result.stdout.splitlines())}
        self.assertEqual(sorted(answers), [0, 1, 2, 3, 4, 5])
        self.assertEqual(statuses(answers[5]), ["undone"])
        self.assertEqual(self.notes(), {"a": "1"})


class WithoutASession(ProxyTest):
    def setUp(self):
        super().setUp()
        self.write("recipes/example-notes.yaml", RECIPE.read_text())
        self.client = self.launch("--ledger", self.ledger, "--recipes", "recipes", "--", *SERVER)

    def call(self, tool, revision="2026-07-28", params=None, **arguments):
        return self.client.ask("tools/call", name=tool, arguments=arguments, _meta=meta(revision), **params or {})

    def test_the_recipe_is_found_by_the_servers_name(self):
        self.assertEqual(self.call("write_note", "2099-01-01", title="a", text="1")["error"]["code"], -32022)
        self.assertEqual(text_of(self.call("write_note", title="a", text="1")["result"]), "done")
        undone = self.call("ebb_undo")["result"]
        self.assertEqual((undone["resultType"], statuses(undone), self.notes()), ("complete", ["undone"], {}))
        self.assertEqual([call["params"]["_meta"] for call in self.calls_of("read_note")], [meta()] * 2)

    def test_a_round_that_asks_for_input_is_no_change(self):
        arguments = {"title": "a", "text": "1", "how": "ask"}
        for tool in ("write_note", "send_mail"):
            self.assertEqual(self.call(tool, **arguments)["result"],
                             {"resultType": "input_required", "requestState": "asked"})
            self.call(tool, params={"requestState": "asked"}, **arguments)
        self.assertEqual(statuses(self.call("ebb_changes")["result"]), ["irreversible", "undoable"])


class Starting(ProxyTest):
    def test_by_default_the_history_is_the_commands_and_the_ledger_is_private(self):
        env = {name: value for name, value in os.environ.items() if name not in ("EBB_LEDGER", "XDG_STATE_HOME")}
        env["HOME"] = str(self.folder)
        words = ["--token", "hunter2", "[a,b]", "--", "%%", ""]
        for arguments, count in [(words, 1), (words, 2), (["other"], 1)]:
            client = self.launch("--", *SERVER, *arguments, env=env).greet()
            client.call("send_mail")
            self.assertEqual(len(statuses(client.call("ebb_changes"))), count)
            self.assertEqual(json.loads((self.folder / "arguments").read_text()), arguments)
            self.assertEqual(client.close(), 0)
        ledger = self.folder / ".local/state/ebb/mcp.db"
        self.assertEqual(stat.S_IMODE(ledger.stat().st_mode), 0o600)
        self.assertNotIn(b"hunter2", ledger.read_bytes() + client.log_file.read_bytes())

    def test_another_folder_or_variable_is_another_history(self):
        recipe = self.recipe_with("imports:", "variables: { book: { env: BOOK, type: string } }\nimports:")
        for project, book, count in [("a", "1", 1), ("b", "1", 1), ("a", "2", 1), ("a", "1", 2)]:
            (self.folder / project / "docs").mkdir(parents=True, exist_ok=True)
            client = Client(["--ledger", self.folder / self.ledger, "--recipes", recipe, "--", *SERVER, "docs"],
                            self.folder / project, {**os.environ, "BOOK": book})
            self.addCleanup(client.kill)
            client.greet().call("send_mail")
            self.assertEqual(len(statuses(client.call("ebb_changes"))), count)

    def test_what_is_wrong_is_said_before_the_server_starts(self):
        self.write("empty.yaml", "kind: Telo.Application\nmetadata: { name: Empty }\n")
        targets = self.recipe_with("imports:", "targets: [!ref restore]\nimports:")
        self.write("other.db", "not a ledger")
        for arguments, code, words in [
                ([], 2, "either"), (["--url", "http://127.0.0.1:1", "--", *SERVER], 2, "either"),
                (SERVER, 2, "after --"), (["--header", "a: b", "--", *SERVER], 2, "--url"),
                (["--", "no-such-program"], 1, "no-such-program"),
                (["--recipes", "absent.yaml", "--", *SERVER], 1, "absent.yaml"),
                (["--recipes", "empty.yaml", "--", *SERVER], 1, "no Effect.Action"),
                (["--recipes", targets, "--", *SERVER], 1, "targets"),
                (["--ledger", "other.db", "--", *SERVER], 1, "not a ledger")]:
            result = self.ebb("mcp", *arguments, env={"EBB_LEDGER": "memory"})
            self.assertEqual((result.returncode, result.stdout), (code, ""), arguments)
            self.assertIn(words, result.stderr)
        self.assertFalse((self.folder / "arguments").exists())

    def test_a_signal_ends_it_with_the_call_in_hand_listed(self):
        client = self.proxy()
        client.begin_call("write_note", title="a", text="1", how="ignore")
        wait_for(lambda: self.calls_of("write_note") and self.notes())
        client.process.terminate()
        self.assertEqual(client.process.wait(PATIENCE), 0)
        self.assertEqual([row["attention"] for row in self.effects("list")], [["unknown_outcome"]])


if __name__ == "__main__":
    unittest.main()
