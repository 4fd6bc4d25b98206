"""McpClient.StdioClient with a server that misbehaves, and the evidence that its calls leave in a change."""
import json
import sys
import unittest

from ebb_mcp import MCP_TESTS
from ebb_mcp_calls import LIST, CallsTest, call, change, stdio, text_of

UNKNOWN = "EFFECT_OUTCOME_AMBIGUOUS"


def stand_in(habit="", fields=""):
    return stdio(sys.executable, MCP_TESTS / "client" / "stand_in.py", habit, fields=fields)


def then_fail(step):
    return f'invoke: {{ kind: Run.Sequence, steps: [{{ name: a, {step} }}, {{ name: b, value: !cel "1 / 0" }}] }}'


class StdioClient(CallsTest):
    def heard(self, method):
        messages = map(json.loads, (self.folder / "heard").read_text().splitlines())
        return [message for message in messages if message.get("method") == method]

    def test_all_pages_are_listed(self):
        [listed] = self.outcomes(stand_in(), LIST)
        self.assertEqual([tool["name"] for tool in listed["tools"]], ["exit", "second", "third"])

    def test_an_endless_list_is_refused(self):
        [error] = self.outcomes(stand_in("endless"), LIST)
        self.assertIn("more than 1000 pages", error["message"])

    def test_a_server_that_cannot_bear_the_probe_is_legacy(self):
        for habit in ("touchy", "silent"):
            with self.subTest(habit):
                self.assertEqual(self.codes(stand_in(habit, "timeoutMs: 2000"), call("work")), [None])

    def test_stray_prints_are_logged_and_skipped(self):
        self.assertEqual(self.codes(stand_in(), call("noisy"), call("batch")), [None, None])
        records = [json.loads(line) for line in self.log.splitlines()]
        self.assertEqual([record["attributes"]["line"] for record in records if record["level"] == "WARN"],
                         ["Loading...", "[1, 2]", "{}"])
        self.assertEqual([record["msg"] for record in records if record["level"] == "ERROR"],
                         ["ERROR: the disk is full"])
        self.assertNotIn("chatter", self.log)

    def test_an_answer_past_a_limit_fails_its_call_alone(self):
        huge, deep, after = self.outcomes(stand_in(), call("huge"), call("deep"), call("work"))
        for error in (huge, deep):
            self.assertEqual(error["code"], "ERR_MCP_PROTOCOL")
            self.assertIn("which is the limit", error["message"])
        self.assertEqual(text_of(after), "done")

    def test_the_servers_requests_are_answered(self):
        [result] = self.outcomes(stand_in(), call("ask"))
        ping, roots = json.loads(text_of(result))
        self.assertEqual((ping["result"], roots["error"]["code"]), ({}, -32601))

    def test_an_error_keeps_its_code_and_data(self):
        [error] = self.outcomes(stand_in(), call("fault"))
        self.assertEqual(error["code"], "ERR_MCP_JSON_RPC_ERROR")
        self.assertEqual(error["data"], {"code": -32602, "message": "no good", "data": 7})

    def test_a_call_that_times_out_is_cancelled(self):
        self.assertEqual(self.codes(stand_in(fields="timeoutMs: 2000"), call("hang")), ["ERR_MCP_TRANSPORT"])
        [notice] = self.heard("notifications/cancelled")
        self.assertEqual(notice["params"]["requestId"], self.heard("tools/call")[0]["id"])

    def test_a_server_that_has_exited_is_started_again(self):
        lost, after = self.outcomes(stand_in(), call("exit"), call("work"))
        self.assertEqual(lost["code"], "ERR_MCP_TRANSPORT")
        self.assertIn("exited with 3", lost["message"])
        self.assertEqual(text_of(after), "done")

    def test_its_environment_is_the_applications_and_more(self):
        [result] = self.outcomes(stand_in(fields="env: { GIVEN: in- }"), call("environment"))
        self.assertEqual(text_of(result), "in-memory")

    def test_a_server_that_cannot_start_stops_the_application(self):
        for client, reason in ((stand_in("broken"), "no licence key"), (stdio("no-such-server"), "'no-such-server'")):
            done = self.run_steps(client, LIST)
            self.assertEqual(done.returncode, 1)
            self.assertIn(reason, done.stderr)

    def test_a_server_that_outstays_its_grace_is_killed(self):
        self.outcomes(stand_in("stubborn", "shutdownGraceMs: 100"), LIST)
        self.assertIn("is killed", self.log)

    def test_a_lost_answer_is_unknown_and_not_sent_again_whatever_the_hints(self):
        self.assertEqual(self.codes(stand_in(), LIST, change(call("exit", "retry: { attempts: 3 }"))), [None, UNKNOWN])
        self.assertEqual(len(self.heard("tools/call")), 1)

    def test_a_tool_that_was_called_may_have_changed_something(self):
        directly = "invoke: !ref client, inputs: { method: tools/call, params: { name: fail } }"
        changes = [call("fail"), directly, call("fault"), call("hang", "timeout: 100"), then_fail(call("work"))]
        self.assertEqual(self.codes(stand_in(), *map(change, changes)), [UNKNOWN] * len(changes))

    def test_refused_clears_the_mark_of_a_tools_error(self):
        refused = """refused: !cel "error.code == 'ERR_MCP_TOOL_ERROR'" """
        self.assertEqual(self.codes(stand_in(), change(call("fail", refused))), ["EFFECT_REFUSED"])

    def test_a_tool_can_undo_and_one_that_fails_has_not(self):
        for undo, is_partial in (("unmake", False), ("fail", True)):
            action = (f"invoke: {{ kind: Effect.Action, id: make, execute: {{ {call('make')} }}, "
                      f"recover: {{ {call(undo)} }} }}")
            [code] = self.codes(stand_in(), then_fail(action).replace("Run.Sequence", "Effect.Boundary"))
            self.assertEqual(code == "EFFECT_ROLLBACK_PARTIAL", is_partial, code)
        self.assertEqual([message["params"]["name"] for message in self.heard("tools/call")],
                         ["make", "unmake", "make", "fail"])

    def test_a_list_leaves_no_mark(self):
        [error] = self.outcomes(stand_in(), change(then_fail(LIST)))
        self.assertIn("division by zero", error["message"])
        self.assertNotEqual(error["code"], UNKNOWN)

    def test_calls_share_the_server(self):
        many = ('invoke: { kind: Run.Projection, collection: !cel "range(50)", concurrency: 50, '
                f'steps: [{{ name: a, {call("work")} }}] }}')
        self.outcomes(stand_in(), many)
        self.assertEqual(len({message["id"] for message in self.heard("tools/call")}), 50)
        self.assertEqual(len(self.heard("initialize")), 1)


if __name__ == "__main__":
    unittest.main()
