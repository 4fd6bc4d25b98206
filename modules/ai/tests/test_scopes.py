"""What becomes of the changes that an agent's tools make."""
import http.client
import json
import unittest

from ebb_durable import OPERATIONS, DurableTest, act, guarded, inline, wait
from ebb_models import HANG, IMPORTS, KEY, MODEL, Models, as_json, says, wants
from ebb_support import PATIENCE, wait_for

ASK = "{ name: ask, invoke: !ref agent, inputs: { prompt: hi } }"
START = "{ name: ask, invoke: !ref streamer, inputs: { prompt: hi } }"
READ = "{ name: read, invoke: { kind: Stream.Collect }, inputs: { input: !cel steps.ask.result.output } }"
FAIL = "{ name: fail, throw: { code: LATE } }"
RESOURCES = f"""
{MODEL}
---
kind: Effect.Action
metadata: {{ name: blind }}
execute: {{ invoke: !ref send, inputs: {{ method: POST, url: "/${{{{ inputs.what }}}}" }}, output: 0 }}
recover: {{ invoke: !ref send, inputs: {{ method: POST, url: "/undo-${{{{ inputs.what }}}}" }} }}
---
kind: Ai.Tools
metadata: {{ name: tools }}
tools:
  - {{ name: change, tool: !ref change, parameters: {{}} }}
  - {{ name: blind, tool: !ref blind, parameters: {{}} }}
  - {{ name: half, tool: {{ kind: Run.Sequence, steps: [{act("first")}, {FAIL}] }}, parameters: {{}} }}
  - {{ name: whole, tool: {{ kind: Effect.Boundary, steps: [{act("first")}, {FAIL}] }}, parameters: {{}} }}
  - name: leak
    tool: {{ kind: Run.Sequence, steps: [{{ name: stop, throw: {{ code: NO, message: !cel secrets.key }} }}] }}
    parameters: {{}}
  # more tools
---
{{ kind: Ai.Agent, metadata: {{ name: agent }}, model: !ref model, toolProviders: [{{ provider: !ref tools }}] }}
---
kind: Ai.AgentStream
metadata: {{ name: streamer }}
model: !ref model
toolProviders: [{{ provider: !ref tools }}]
"""
IRREVERSIBLE = "- { name: forGood, tool: !ref forGood, parameters: {} }"
PROVIDER = """
class Own:
    def __init__(self, config):
        self.action = config["action"]

    def list_tools(self):
        return [{"name": "forGood", "parameters": {}}]

    def call_tool(self, name, arguments):
        return self.action.invoke(arguments)
"""
HEIR = """---
kind: Telo.Definition
metadata: { name: Helper }
extends: Ai.Agent
base: { model: !ref model, toolProviders: [{ provider: !ref tools }] }
outputType: { kind: Telo.JsonSchema, schema: { type: object, required: [answer] } }
result: { answer: !cel result.text, undo: !cel result.effects }"""
SSE_ROUTE = """routes:
  - request: { method: POST, path: /events }
    handler: !ref streamer
    inputs: { prompt: hi }
    returns: [{ status: 200, mode: stream, content: { text/event-stream: { encoder: { kind: Sse.Encoder } } } }]
"""


def change(*names, tool="change"):
    return wants(*((tool, {"what": name}) for name in names))


def steps(*items, kind="Run.Sequence", fields=""):
    return f"{{ kind: {kind}, steps: [{', '.join(items)}], {fields} }}"


def boundary(*items, fields=""):
    return steps(*items, kind="Effect.Boundary", fields=fields)


class AgentTest(DurableTest):
    def setUp(self):
        super().setUp()
        self.models = Models.start_for(self)
        self.env["OPENAI_BASE_URL"] = self.models.url
        self.edits["imports: {"] = f'imports: {{ {IMPORTS}, Stream: "ebb:stream", Sse: "ebb:sse-codec",'

    def add_tool(self, entry):
        self.edits["# more tools"] = entry

    def serve_handler(self, handler, *script, flow=("{ name: nothing, value: 0 }",)):
        self.operations = {**OPERATIONS, "work": handler, "reconcile": "{ kind: Effect.Reconcile }"}
        self.models.script = list(script)
        self.deploy(flow, RESOURCES)

    def work(self, handler, *script):
        self.serve_handler(handler, *script)
        return self.app.request("POST", "/work", {"prompt": "hi"}).json

    def begin(self, path="/work"):
        """Sends a request, and returns its connection without waiting."""
        link = http.client.HTTPConnection("127.0.0.1", self.app.port, timeout=PATIENCE)
        self.addCleanup(link.close)
        link.request("POST", path, '{"prompt": "hi"}', {"content-type": "application/json"})
        return link

    def await_request(self, count):
        wait_for(lambda: len(self.models.requests) == count, "the model's request")

    def check(self, handler):
        self.operations = {"work": handler}
        return self.ebb("check", self.manifest(["{ name: nothing, value: 0 }"], RESOURCES))


class PassiveRuns(AgentTest):
    def test_a_run_is_undone_on_request_by_a_later_process(self):
        effects = self.work("!ref agent", change("a", "b"), change("c"), says("done"))["effects"]
        self.crash_and_restart()
        self.assertEqual((self.partner.calls, self.scopes("--attention")), (["a", "b", "c"], []))
        self.assertEqual(self.roll_back(effects)["status"], "completed")
        self.assertEqual(self.partner.calls[3:], ["undo-c", "undo-b", "undo-a"])
        self.assertNotIn(KEY.encode(),
                         b"".join(file.read_bytes() for file in self.folder.glob("ledger.db*") if file.is_file()))

    def test_a_run_that_changed_nothing_has_a_ref_too(self):
        self.assertEqual(self.roll_back(self.work("!ref agent", says("no"))["effects"])["units"], [])

    def test_a_failed_run_undoes_nothing_and_names_its_scope_in_the_error_and_the_log(self):
        error = self.work("!ref agent", change("a"), as_json({}, 500))
        self.assertEqual((error["code"], error["data"]["status"], self.partner.calls), ("ERR_HTTP_STATUS", 500, ["a"]))
        wait_for(lambda: f"ebb effects show {error['data']['effects']['id']}" in self.app.log, "the warning")
        self.roll_back(error["data"]["effects"])
        self.assertEqual(self.partner.calls, ["a", "undo-a"])

    def test_a_timeout_is_not_fed_back_and_its_cause_has_the_ref(self):
        error = self.work(steps(ASK[:-1] + ", timeout: 2000 }"), change("a"), HANG)
        self.assertEqual(error["code"], "ERR_STEP_TIMEOUT")
        self.roll_back(error["cause"]["data"]["effects"])
        self.assertEqual(self.partner.calls, ["a", "undo-a"])

    def test_the_changes_of_a_killed_run_are_listed(self):
        for handler in ("!ref agent", steps(START, READ)):
            self.models.requests.clear()
            earlier = len(self.scopes("--attention")) if self.app else 0
            self.serve_handler(handler, change("a"), HANG)
            self.begin()
            self.await_request(2)
            self.crash_and_restart()
            wait_for(lambda: len(self.scopes("--attention")) > earlier, "the listing")
        self.assertEqual(self.partner.calls, ["a", "a"])

    def test_an_unknown_outcome_ends_the_run_before_the_model_can_ask_again(self):
        self.partner.statuses["a"] = 500
        error = self.work("!ref agent", change("a", "b", tool="blind"), change("a", tool="blind"))
        self.assertEqual((error["code"], sorted(error["data"])),
                         ("EFFECT_OUTCOME_AMBIGUOUS", ["attempt", "effects", "receipt"]))
        self.assertEqual((self.partner.calls, len(self.models.requests)), (["a"], 1))
        self.assertEqual([scope["id"] for scope in self.scopes("--attention")], [error["data"]["effects"]["id"]])

    def test_also_where_the_tool_catches_the_error_or_reads_it_from_another_agents_stream(self):
        self.partner.statuses["a"] = 500
        caught = steps(guarded(act("a", "blind"), catch=["{ name: shrug, value: 0 }"]))
        delegated = steps(START, READ, fields="outputs: { parts: !cel steps.read.result.items }")
        for tool, inner_turns in ((caught, []), (delegated, [change("a", tool="blind")])):
            self.partner.calls.clear()
            provider = f"{{ kind: Ai.Tools, tools: [{{ name: try, parameters: {{}}, tool: {tool} }}] }}"
            outer = f"{{ kind: Ai.Agent, model: !ref model, toolProviders: [{{ provider: {provider} }}] }}"
            error = self.work(outer, *[wants(("try", {})), *inner_turns] * 2)
            self.assertEqual((error["code"], sorted(error["data"]), self.partner.calls),
                             ("EFFECT_OUTCOME_AMBIGUOUS", ["attempt", "effects", "receipt"], ["a"]))

    def test_a_change_that_needs_no_undo_is_not_said_to_be_left_behind(self):
        note = "{ kind: Effect.Action, execute: { invoke: { kind: Run.Value, value: 1 } }, recover: { unneeded: no } }"
        tool = boundary(f"{{ name: note, invoke: {note} }}", FAIL)
        self.add_tool(f"- {{ name: noted, parameters: {{}}, tool: {tool} }}")
        self.work("!ref agent", wants(("noted", {})), says(""))
        self.assertEqual(self.models.tool_results, ["Error: LATE"])

    def test_a_kind_that_extends_an_agent_may_map_its_result(self):
        self.edits["  # more tools"] = HEIR
        result = self.work("{ kind: Self.Helper }", change("a"), says("done"))
        self.assertEqual((result["answer"], self.roll_back(result["undo"])["status"]), ("done", "completed"))

    def test_the_check_warns_of_a_secret_in_the_inputs_of_a_tool_that_is_an_action(self):
        self.add_tool("- { name: told, parameters: {}, tool: !ref change, inputs: { what: !cel secrets.key } }")
        self.assertIn("EFFECT_SECRET_STORED", self.check("!ref agent").stdout)

    def test_the_run_ends_with_a_tool_whose_rollback_is_partial(self):
        self.partner.statuses["undo-first"] = 400
        self.assertEqual(self.work("!ref agent", wants(("whole", {})), says(""))["code"], "EFFECT_ROLLBACK_PARTIAL")

    def test_the_model_hears_what_a_failed_tool_left_behind_and_no_secret(self):
        self.partner.statuses["refused"] = 400
        turn = wants(("half", {}), ("whole", {}), ("change", {"what": "refused"}), ("leak", {}))
        self.assertEqual(self.work("!ref agent", turn, says("sorry"))["text"], "sorry")
        told = self.models.tool_results
        self.assertEqual(["not undone: Runs.change" in text for text in told], [True, False, False, False])
        self.assertEqual(told[3], "Error: [redacted]")

    def test_a_failed_call_of_a_model_leaves_an_action_in_no_doubt(self):
        for answer, timeout in ((as_json({}, 500), ""), (HANG, "timeout: 500")):
            execute = f"{{ invoke: !ref agent, inputs: {{ prompt: hi }}, {timeout} }}"
            action = f"{{ kind: Effect.Action, execute: {execute} }}"
            self.assertNotEqual(self.work(action, answer)["code"], "EFFECT_OUTCOME_AMBIGUOUS")
            self.assertEqual(self.scopes("--attention"), [])


class InsideBoundaries(AgentTest):
    def test_a_later_failure_undoes_what_the_tools_did(self):
        for asking in ([ASK], [START, READ]):
            self.partner.calls.clear()
            error = self.work(boundary(act("own"), *asking, FAIL), change("a"), change("b"), says("done"))
            self.assertEqual(error["code"], "LATE")
            self.assertEqual(self.partner.calls, ["own", "a", "b", "undo-b", "undo-a", "undo-own"])

    def test_the_next_process_undoes_a_run_that_was_killed_between_tools(self):
        for asking in ([ASK], [START, READ]):
            self.partner.calls.clear()
            self.models.requests.clear()
            self.serve_handler(boundary(*asking), change("a", "b"), HANG)
            self.begin()
            self.await_request(2)
            self.crash_and_restart()
            wait_for(lambda: all(scope["status"] == "completed" and not scope["attention"] for scope in self.scopes()),
                     "the rollback's end")
            # The kill may come before the end of `b` is stored. It is then verified first, and so undone last.
            self.assertCountEqual(self.partner.calls, ["a", "b", "undo-b", "undo-a"])

    def test_and_one_that_was_killed_inside_a_tool(self):
        self.hold("b")
        self.serve_handler(boundary(ASK), change("a", "b"))
        self.begin()
        self.has_called("b")
        self.crash_and_restart()
        wait_for(lambda: self.partner.counts == {"a": 1, "b": 1, "undo-a": 1, "undo-b": 1}, "both undos")

    def test_the_check_follows_the_way_through_a_tool(self):
        self.add_tool(IRREVERSIBLE)
        for asking in (ASK, START):
            checked = self.check(boundary(asking))
            self.assertEqual(checked.returncode, 1)
            self.assertIn("EFFECT_RECOVERY_REQUIRED", checked.stdout)
            self.assertIn("Ai.Tools 'tools' calls Effect.Action 'forGood'", checked.stdout)
        self.assertEqual(self.check(boundary(ASK, fields="recovery: best-effort")).returncode, 0)

    def test_the_check_follows_zones_there_too(self):
        atomic = ("{ kind: Sql.Transaction, connection: { kind: SQLite.Connection, file: ':memory:' }, "
                  "steps: !ref agent, inputs: { prompt: hi } }")
        checked = self.check(atomic)
        self.assertIn("ZONE_ATTRIBUTE_VIOLATED", checked.stdout)
        self.assertIn("Ai.Tools 'tools' calls Effect.Action 'change'", checked.stdout)

    def use_provider(self, definition, fields=""):
        self.edits["  # more tools"] = ("---\n{ kind: Telo.Definition, metadata: { name: Own }, "
                                        f"capability: Telo.Mount, extends: Ai.ToolProvider, {definition} }}")
        self.edits["provider: !ref tools"] = f"provider: {{ kind: Self.Own, {fields} }}"

    def test_the_check_looks_into_a_template_that_mounts_the_tools(self):
        inner = f"{{ kind: Ai.Tools, metadata: {{ name: inner }}, tools: [{IRREVERSIBLE[2:]}] }}"
        self.use_provider(f"mount: inner, resources: [{inner}]")
        self.assertIn("error[EFFECT_RECOVERY_REQUIRED]", self.check(boundary(ASK)).stdout)

    def test_the_ledger_refuses_an_irreversible_action_that_the_check_cannot_see(self):
        self.write("app/own.py", PROVIDER)
        self.use_provider("controllers: ['pkg:telo/local/python?path=./own.py#Own'], "
                          "schema: { properties: { action: "
                          "{ x-telo-ref: { kind: Telo.Invocable, use: dependency } } } }",
                          "action: !ref forGood")
        for asking in ([ASK], [START, READ]):
            self.work(boundary(*asking), change("a", tool="forGood"), says("sorry"))
            self.assertIn("cannot be undone", self.models.tool_results[0])
        self.assertEqual(self.partner.calls, [])


class Streams(AgentTest):
    def setUp(self):
        super().setUp()
        self.edits["routes:\n"] = SSE_ROUTE

    def last_event(self):
        return json.loads(self.app.request("POST", "/events").body.rpartition(b"data: ")[2])

    def test_the_last_event_has_the_ref_whether_the_run_finished_or_failed(self):
        self.serve_handler("!ref agent", change("a"), says("done"), change("b"), as_json({}, 500))
        finished, failed = self.last_event(), self.last_event()
        self.assertEqual((finished["finishReason"], failed["error"]["code"]), ("stop", "ERR_HTTP_STATUS"))
        for event in (finished, failed):
            self.assertEqual(self.roll_back(event["effects"])["status"], "completed")
        self.assertEqual(self.partner.calls, ["a", "b", "undo-a", "undo-b"])

    def test_an_unknown_outcome_ends_the_stream(self):
        self.partner.statuses["a"] = 500
        self.serve_handler("!ref agent", change("a", tool="blind"), change("a", tool="blind"))
        self.assertEqual((self.last_event()["error"]["code"], self.partner.calls), ("EFFECT_OUTCOME_AMBIGUOUS", ["a"]))

    def test_a_client_that_leaves_ends_the_run_and_its_scope(self):
        self.serve_handler("!ref agent", change("a"), HANG)
        link = self.begin("/events")
        self.await_request(2)
        link.close()
        self.assertTrue(self.models.abandoned.wait(PATIENCE))
        scope, = wait_for(lambda: self.scopes("--status", "closed"), "the scope's end")
        wait_for(lambda: f"ebb effects show {scope['id']}" in self.app.log, "the warning")

    def test_a_shutdown_ends_the_run_and_its_scope(self):
        self.models.script = [change("a"), HANG]
        self.deploy(["{ name: nothing, value: 0 }"], RESOURCES, arguments=["--grace", "100ms"])
        self.begin("/events")
        self.await_request(2)
        self.assertEqual(self.app.stop(), 0)
        scope, = self.scopes("--status", "closed")
        self.assertIn(f"ebb effects show {scope['id']}", self.app.log)

    def test_a_stream_that_is_never_read_calls_nothing_and_holds_up_no_boundary(self):
        for kind in ("Run.Sequence", "Effect.Boundary"):
            result = self.work(steps(START, kind=kind, fields="outputs: { effects: !cel steps.ask.result.effects }"))
            self.assertEqual((self.roll_back(result["effects"])["status"], self.models.requests), ("completed", []))

    def test_a_stream_that_is_read_after_its_boundary_has_ended_changes_nothing(self):
        start = inline("ask", "Effect.Boundary", START, fields=", outputs: { output: !cel steps.ask.result.output }")
        result = self.work(steps(start, READ, fields="outputs: { parts: !cel steps.read.result.items }"), change("a"))
        self.assertEqual((result["parts"][-1]["error"]["code"], self.partner.calls), ("EFFECT_SCOPE_TERMINAL", []))

    def test_nor_does_one_that_is_read_in_a_boundary_that_could_not_undo_it(self):
        reader = boundary(READ.replace("steps.ask.result", "inputs"), fields="outputs: { all: !cel steps.read.result }")
        read = f"{{ name: read, invoke: {reader}, inputs: {{ output: !cel steps.ask.result.output }} }}"
        for kind in ("Run.Sequence", "Effect.Boundary"):
            handler = steps(START, read, kind=kind, fields="outputs: { parts: !cel steps.read.result.all.items }")
            last = self.work(handler, change("a"))["parts"][-1]
            self.assertEqual((last["error"]["code"], self.partner.calls), ("EFFECT_INVALID", []))


class InsideDurableRuns(AgentTest):
    def serve_flow(self, flow, *script):
        self.serve_handler("!ref flow", *script, flow=flow)

    def test_a_tool_may_park_the_run_and_nothing_is_asked_or_sent_again(self):
        self.add_tool(f"- {{ name: approve, parameters: {{}}, tool: {steps(wait('go'))} }}")
        self.serve_flow([ASK], change("a"), wants(("half", {}), ("approve", {})), change("b"), says("done"))
        self.park()
        self.crash_and_restart()
        self.call("deliver", token="go")
        effects = self.reaches("completed")["result"]["steps"]["ask"]["result"]["effects"]
        self.assertEqual((self.partner.calls, len(self.models.requests)), (["a", "first", "b"], 4))
        self.assertIn("not undone", self.models.tool_results[1])
        self.roll_back(effects)
        self.assertEqual(self.partner.calls[3:], ["undo-b", "undo-first", "undo-a"])

    def test_an_action_that_was_cut_short_is_settled_and_not_sent_again(self):
        self.serve_flow([ASK], change("a", "b", "c"), says("done"))
        self.start_until_held("b")
        self.crash_and_restart()
        self.reaches("completed")
        self.assertEqual((self.partner.calls, len(self.models.requests)), (["a", "b", "c"], 2))

    def test_a_region_that_is_repeated_whole_keeps_the_models_answers(self):
        region = inline("region", "Durable.Idempotent", ASK, fields=", reason: its tools are actions")
        self.serve_flow([region], change("a"), HANG, says("done"))
        self.call("start")
        self.await_request(2)
        self.crash_and_restart()
        self.reaches("completed")
        self.assertEqual((self.partner.calls, self.models.tool_results), (["a"], ["200"]))

    def test_a_run_with_a_tool_in_hand_keeps_its_own_tools_when_a_deploy_changes_them(self):
        for run, changed in {"action": "!ref blind", "step": steps(act("renamed", what="step")),
                             "scope": steps(act("make", what="scope"), fields="effects: true")}.items():
            self.partner.calls.clear()
            self.add_tool(f"- {{ name: own, parameters: {{}}, tool: {steps(act('make', what=run))} }}")
            self.serve_flow([ASK], change(run, tool="own"), says("done"))
            self.start_until_held(run, run)
            self.add_tool(f"- {{ name: own, parameters: {{}}, tool: {changed} }}")
            self.crash_and_restart()
            self.reaches("completed", run)
            self.assertEqual(self.partner.calls, [run])

    def test_one_that_cannot_keep_them_does_not_call_another_in_its_place(self):
        self.edits["!ref tools }] }"] = ("{ kind: Ai.Tools, tools: [{ name: post, parameters: {}, tool: !ref send }] } "
                                         "}] }")
        self.serve_flow([ASK], wants(("post", {"method": "POST", "url": "/a"})))
        self.start_until_held("a")
        self.edits["tool: !ref send"] = "tool: !ref change"
        self.crash_and_restart()
        self.assertEqual((self.reaches("failed")["error"]["code"], self.partner.calls),
                         ("ERR_DURABLE_CALLS_DIFFER", ["a"]))

    def test_a_retry_goes_on_from_the_failed_call_of_the_model(self):
        self.serve_flow([ASK], change("a"), as_json({}, 500), change("b"), says("done"))
        self.call("start")
        self.reaches("failed")
        self.call("retry")
        self.reaches("completed")
        self.assertEqual(self.partner.calls, ["a", "b"])

    def test_a_retry_does_not_send_again_what_a_person_has_found_made(self):
        self.partner.statuses["a"] = 500
        self.serve_flow([ASK], change("a", "b", tool="blind"), says("done"))
        self.call("start")
        receipt = self.reaches("failed")["error"]["data"]["receipt"]
        settled = self.app.request("POST", "/reconcile", {
            "receipt": receipt, "outcome": "succeeded", "output": 0, "reason": "looked"})
        self.assertEqual(settled.status, 200, settled.body)
        self.call("retry")
        self.reaches("completed")
        self.assertEqual(self.partner.calls, ["a", "b"])

    def test_a_cancellation_is_not_fed_back_and_rolls_back_the_boundary(self):
        self.add_tool(f"- {{ name: approve, parameters: {{}}, tool: {steps(wait('go'))} }}")
        self.serve_flow([inline("all", "Effect.Boundary", ASK)], change("a"), wants(("approve", {})), change("b"))
        self.park()
        self.call("cancel")
        self.reaches("cancelled")
        self.has_called("undo-a")
        self.assertEqual((self.partner.calls, len(self.models.requests)), (["a", "undo-a"], 2))

    def test_a_stream_is_refused(self):
        self.serve_flow([START])
        self.call("start")
        self.assertEqual(self.reaches("failed")["error"]["code"], "ERR_DURABLE_UNJOURNALABLE_VALUE")


if __name__ == "__main__":
    unittest.main()
