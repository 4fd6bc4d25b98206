"""Prompts, and the turns of an agent, in an application that has no ledger."""
import unittest

from ebb_models import MODEL, ModelTest, as_json, says, wants

TOOLS = """
kind: Ai.Tools
metadata: { name: tools }
tools:
  - { tool: !ref echo, parameters: { type: object } }
  - name: greet
    tool: !ref echo
    parameters: { type: object, properties: { who: { type: string } } }
    inputs: { name: !cel arguments.who }
    result: "hello ${{ result.name }}"
  - { name: misread, tool: !ref echo, parameters: {}, result: !cel result.absent }
  - name: fail
    tool: { kind: Run.Sequence, steps: [{ name: stop, throw: { code: MINE, message: it broke } }] }
    parameters: {}
  - name: post
    tool: { kind: Http.Request, method: POST, throwOnHttpError: true }
    parameters: {}
"""
ECHO = "{ kind: Run.Value, metadata: { name: echo }, value: !cel inputs }"


def agent(fields="", kind="Agent", providers="{ provider: !ref tools }"):
    return f"{{ kind: Ai.{kind}, model: !ref model, toolProviders: [{providers}], {fields} }}"


def streaming(fields=""):
    return agent(fields, "AgentStream")


class Prompts(ModelTest):
    def test_the_nearest_instructions_begin_the_conversation(self):
        inline = "messages: [{ role: system, content: inline }, { role: user, content: hi }]"
        for fields, inputs, expected in (("", inline, "inline"), ("system: own", inline, "own"),
                                         ("system: own", "prompt: hi", "own"),
                                         ("system: own", "prompt: hi, system: call", "call")):
            self.outcome(f"{{ kind: Ai.Text, model: !ref model, {fields} }}", says(""), inputs=f"{{ {inputs} }}")
            self.assertEqual(self.models.bodies[0]["messages"],
                             [{"role": "system", "content": expected}, {"role": "user", "content": "hi"}])

    def test_a_call_needs_a_prompt_or_messages_and_not_both(self):
        for kind in ("Text", "TextStream", "Agent", "AgentStream"):
            for inputs in ("{}", "{ messages: [] }", "{ prompt: a, messages: [{ role: user, content: b }] }"):
                error = self.outcome(f"{{ kind: Ai.{kind}, model: !ref model }}", inputs=inputs)
                self.assertEqual(error["code"], "ERR_INVALID_INPUT")


class Turns(ModelTest):
    resources = (MODEL, ECHO, TOOLS)

    def test_a_run_gives_its_steps_and_its_whole_usage_and_opens_no_ledger(self):
        result = self.outcome(agent(), wants(("echo", {"n": 1}), ("greet", {"who": "Ada"})), says("done"))
        self.assertEqual(result, {
            "text": "done", "finishReason": "stop",
            "usage": {"promptTokens": 10, "completionTokens": 4, "totalTokens": 14, "unit": "tokens", "total": 14},
            "steps": [{"text": "",
                       "toolCalls": [{"id": "call_0", "name": "echo", "arguments": {"n": 1}},
                                     {"id": "call_1", "name": "greet", "arguments": {"who": "Ada"}}],
                       "toolResults": [{"toolCallId": "call_0", "name": "echo", "content": '{"n":1}'},
                                       {"toolCallId": "call_1", "name": "greet", "content": "hello Ada"}]}]})
        self.assertFalse((self.folder / ".ebb").exists())
        self.assertIn('"ai.agent.steps":2', self.log)

    def test_a_stream_tells_of_each_thing_and_finishes_once(self):
        self.assertEqual(self.outcome(streaming(), wants(("greet", {"who": "Ada"})), says("done")), [
            {"type": "tool-call", "toolCall": {"id": "call_0", "name": "greet", "arguments": {"who": "Ada"}}},
            {"type": "tool-result", "toolResult": {"toolCallId": "call_0", "name": "greet", "content": "hello Ada"}},
            {"type": "text-delta", "delta": "don"}, {"type": "text-delta", "delta": "e"},
            {"type": "finish", "finishReason": "stop",
             "usage": {"promptTokens": 10, "completionTokens": 4, "totalTokens": 14}}])

    def test_the_model_hears_of_each_failure_and_whether_the_tool_may_have_run(self):
        turn = wants(("fail", {}), ("absent", {}), ("misread", {}), ("post", {"url": self.models.url}))
        result = self.outcome(agent(), turn, as_json({}, 500), says("sorry"))
        self.assertEqual([each["error"] for each in result["steps"][0]["toolResults"]], [True] * 4)
        told = self.models.tool_results
        self.assertEqual(told[:2], ["Error: it broke", 'Error: no such tool "absent"'])
        self.assertIn("the tool ran", told[2])
        self.assertIn("may have taken effect", told[3])

    def test_with_throw_a_failure_ends_the_run(self):
        for tool, thrown, streamed in (("fail", "MINE", "MINE"), ("misread", "INTERNAL_ERROR", "ERR_AGENT_TOOL_ERROR"),
                                       ("absent", "ERR_AGENT_UNKNOWN_TOOL", "ERR_AGENT_UNKNOWN_TOOL")):
            self.assertEqual(self.outcome(agent("onToolError: throw"), wants((tool, {})))["code"], thrown)
            _, last = self.outcome(streaming("onToolError: throw"), wants((tool, {})))
            self.assertEqual(last["error"]["code"], streamed)

    def test_the_model_is_asked_at_most_max_steps_times(self):
        endless = [wants(("echo", {}))] * 9
        self.assertEqual(self.outcome(agent(), *endless)["code"], "ERR_AGENT_MAX_STEPS")
        self.assertEqual(len(self.models.requests), 8)
        result = self.outcome(agent("maxSteps: 2, onMaxSteps: return"), *endless)
        self.assertEqual((result["finishReason"], len(result["steps"])), ("tool-calls", 2))
        self.assertEqual(self.outcome(streaming("maxSteps: 1"), *endless)[-1]["error"]["code"], "ERR_AGENT_MAX_STEPS")
        self.assertEqual(self.outcome(streaming("maxSteps: 1, onMaxSteps: return"), *endless)[-1]["finishReason"],
                         "tool-calls")

    def test_only_the_tools_that_are_offered_can_be_called(self):
        providers = ("{ provider: !ref tools, include: [echo, greet], exclude: [greet] }, "
                     "{ provider: !ref tools, include: [greet], prefix: b_ }")
        self.outcome(agent(providers=providers), wants(("b_greet", {"who": "Bo"}), ("greet", {})), says(""))
        self.assertEqual([tool["function"]["name"] for tool in self.models.bodies[0]["tools"]], ["echo", "b_greet"])
        self.assertEqual(self.models.tool_results, ["hello Bo", 'Error: no such tool "greet"'])

    def test_two_tools_of_one_name_are_refused(self):
        twice = agent(providers="{ provider: !ref tools }, { provider: !ref tools }")
        self.assertEqual(self.outcome(twice)["code"], "ERR_AGENT_TOOL_COLLISION")

    def test_a_failure_of_the_model_is_the_last_part_of_the_stream(self):
        parts = self.outcome(streaming(), wants(("echo", {})), as_json({}, 429))
        self.assertEqual([part["type"] for part in parts], ["tool-call", "tool-result", "error"])
        self.assertEqual(parts[-1]["error"]["data"]["status"], 429)

    def test_a_stream_that_outlives_its_agent_calls_nothing(self):
        inner = streaming("metadata: { name: brief }")
        target = (f"{{ kind: Run.Sequence, with: [{inner}], outputs: {{ output: !cel steps.ask.result.output }}, "
                  "steps: [{ name: ask, invoke: !ref brief, inputs: { prompt: hi } }] }")
        self.assertEqual(self.outcome(target)["code"], "ERR_STREAM_OUTLIVED_HANDLER")
        self.assertEqual(self.models.requests, [])


if __name__ == "__main__":
    unittest.main()
