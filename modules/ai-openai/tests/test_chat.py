"""What goes to `/chat/completions`, and what becomes of each kind of answer."""
import unittest

from ebb_models import HANG, KEY, ModelTest, as_json, chunk, events, says, wants
from ebb_support import PATIENCE, free_port

TEXT = "{ kind: Ai.Text, model: !ref model }"
STREAM = "{ kind: Ai.TextStream, model: !ref model }"
TOKENS = {"promptTokens": 5, "completionTokens": 2, "totalTokens": 7}


def text_with(model_fields, fields=""):
    model = f"{{ kind: OpenAi.OpenaiModel, model: small, apiKey: k, {model_fields} }}"
    return f"{{ kind: Ai.Text, {fields} model: {model} }}"


def agent(result, kind="Agent"):
    tool = f"{{ tool: {{ kind: Run.Value, value: {result} }}, name: look, description: Looks., parameters: {{}} }}"
    provider = f"{{ kind: Ai.Tools, tools: [{tool}] }}"
    return f"{{ kind: Ai.{kind}, model: !ref model, toolProviders: [{{ provider: {provider} }}] }}"


class Requests(ModelTest):
    def test_a_prompt_is_one_message_and_the_key_is_in_its_header(self):
        self.assertEqual(self.outcome(TEXT, says("héllo")), {
            "text": "héllo", "finishReason": "stop", "usage": {**TOKENS, "unit": "tokens", "total": 7}})
        request, = self.models.requests
        self.assertEqual((request["path"], request["headers"]["authorization"]),
                         ("/v1/chat/completions", f"Bearer {KEY}"))
        self.assertEqual(self.models.bodies, [{"model": "small", "messages": [{"role": "user", "content": "hi"}]}])

    def test_options_are_layered_and_only_their_own_names_are_converted(self):
        target = text_with("options: { maxTokens: 1, topP: 1, seed: 1 }",
                           "options: { max_tokens: 2, seed: 2, logitBias: { aB: 1 } },")
        self.outcome(target, says(""), inputs="{ prompt: hi, options: { seed: 3 } }")
        body, = self.models.bodies
        self.assertEqual([body[name] for name in ("top_p", "max_tokens", "seed", "logit_bias")], [1, 2, 3, {"aB": 1}])

    def test_the_field_wins_over_the_environment_and_keeps_its_query(self):
        target = text_with(f'baseUrl: "{self.models.url}/azure/?api-version=1"')
        self.outcome(target, says(""), env={"OPENAI_BASE_URL": f"http://127.0.0.1:{free_port()}"})
        self.assertEqual(self.models.requests[0]["path"], "/v1/azure/chat/completions?api-version=1")

    def test_a_bad_address_in_the_environment_is_named(self):
        done = self.ebb("run", self.write_app(TEXT), env={"OPENAI_BASE_URL": "nowhere"})
        self.assertEqual(done.returncode, 1)
        self.assertIn("OPENAI_BASE_URL", done.stderr)

    def test_only_a_users_message_holds_pictures(self):
        parts = "[{ type: text, text: see }, { type: image, mediaType: image/png, data: !cel \"b'abc'\" }]"
        messages = f"[{{ role: system, content: {parts} }}, {{ role: user, content: {parts} }}]"
        self.outcome(TEXT, says(""), inputs=f"{{ messages: {messages} }}")
        self.assertEqual([message["content"] for message in self.models.bodies[0]["messages"]], [
            "see", [{"type": "text", "text": "see"},
                    {"type": "image_url", "image_url": {"url": "data:image/png;base64,YWJj"}}]])

    def test_calls_and_results_go_back_alike_whether_or_not_the_answer_was_streamed(self):
        turn = wants(("look", {"at": "a"}), ("look", {"at": "b"}))
        for kind in ("Agent", "AgentStream"):
            self.outcome(agent("{ type: image, mediaType: image/png, data: YWJj }", kind), turn, says("done"))
            body = self.models.bodies[1]
            self.assertEqual(body["tools"], [
                {"type": "function", "function": {"name": "look", "description": "Looks.", "parameters": {}}}])
            _, assistant, first, second, pictures = body["messages"]
            self.assertEqual(assistant["content"], None)
            self.assertEqual(assistant["tool_calls"][1], {
                "id": "call_1", "type": "function", "function": {"name": "look", "arguments": '{"at":"b"}'}})
            self.assertEqual([(each["role"], each["tool_call_id"]) for each in (first, second)],
                             [("tool", "call_0"), ("tool", "call_1")])
            self.assertEqual((pictures["role"], [part["type"] for part in pictures["content"]]),
                             ("user", ["image_url"] * 2))


class Answers(ModelTest):
    def test_each_reason_to_finish(self):
        for given, expected in {"length": "length", "content_filter": "content-filter", "new": "other",
                                None: "other"}.items():
            self.assertEqual(self.outcome(TEXT, says("", given))["finishReason"], expected)

    def test_a_refusal_is_the_text_and_no_usage_counts_as_none(self):
        result = self.outcome(TEXT, as_json({"choices": [{"message": {"content": None, "refusal": "No."}}]}))
        self.assertEqual((result["text"], result["usage"]["total"]), ("No.", 0))

    def test_a_stream_gives_each_piece_and_then_the_usage(self):
        self.assertEqual(self.outcome(STREAM, says("hello")), [
            {"type": "text-delta", "delta": "hel"}, {"type": "text-delta", "delta": "lo"},
            {"type": "finish", "usage": TOKENS, "finishReason": "stop"}])
        self.assertEqual(self.models.bodies[0]["stream_options"], {"include_usage": True})

    def test_calls_that_a_stream_does_not_number_apart_are_not_merged(self):
        pieces = [{"id": "1", "function": {"name": "wipe", "arguments": ""}},
                  {"id": "2", "function": {"name": "read", "arguments": '{"at":'}}, {"function": {"arguments": "1}"}},
                  {"id": "3", "function": {"name": "read", "arguments": "{}"}}]
        for index in ({}, {"index": 0}):
            chunks = (chunk({"tool_calls": [{**piece, **index}]}) for piece in pieces)
            *parts, _ = self.outcome(STREAM, events(*chunks, chunk({}, "tool_calls")))
            self.assertEqual([tuple(part["toolCall"].values()) for part in parts],
                             [("1", "wipe", {}), ("2", "read", {"at": 1}), ("3", "read", {})])

    def test_a_stream_that_breaks_off_keeps_its_text_and_ends_in_an_error(self):
        for rest, phrase in (((), "ended before"), (("{",), "as JSON"),
                             (({"error": {"message": "overloaded"}},), "overloaded")):
            text, last = self.outcome(STREAM, events(chunk({"content": "so"}), *rest))
            self.assertEqual((text["delta"], last["error"]["code"]), ("so", "ERR_OPENAI_RESPONSE"))
            self.assertIn(phrase, last["error"]["message"])

    def test_a_malformed_answer_is_an_error(self):
        for answer in ((200, "text/html", b"<p>"), as_json([]), as_json({"choices": []}), says(7)):
            self.assertEqual(self.outcome(TEXT, answer)["code"], "ERR_OPENAI_RESPONSE", answer)

    def test_no_tool_runs_on_arguments_that_are_malformed_or_cut_off(self):
        for turn in (wants(("look", '{"at":')), wants(("look", "[]")), {**wants(("look", "")), "finish": "length"}):
            self.assertEqual(self.outcome(agent("1"), turn)["code"], "ERR_OPENAI_RESPONSE")
            self.assertEqual([part["type"] for part in self.outcome(agent("1", "AgentStream"), turn)], ["error"])

    def test_an_answer_without_an_end_is_refused(self):
        flood = 200, "text/event-stream", (b":" + b"x" * 2**20 + b"\n\n") * 65
        self.assertEqual(self.outcome(TEXT, flood)["code"], "ERR_HTTP_RESPONSE_TOO_LARGE")
        self.assertEqual(self.outcome(STREAM, flood)[0]["error"]["code"], "ERR_HTTP_RESPONSE_TOO_LARGE")

    def test_a_refusal_is_quoted_without_the_key(self):
        refusal = {"error": {"message": f"Bad key {KEY}.", "code": "invalid_api_key"}}
        error = self.outcome(TEXT, as_json(refusal, 401))
        self.assertEqual((error["code"], error["data"]["status"]), ("ERR_HTTP_STATUS", 401))
        self.assertIn("Bad key [redacted].", error["message"])
        for outcome in (error, self.outcome(STREAM, as_json(refusal, 401)), self.outcome(STREAM, events(refusal))):
            self.assertIn("[redacted]", str(outcome))
            self.assertNotIn(KEY, str(outcome) + self.log)

    def test_a_timeout_ends_the_request(self):
        self.assertEqual(self.outcome(TEXT, HANG, step="timeout: 500")["code"], "ERR_STEP_TIMEOUT")
        self.assertTrue(self.models.abandoned.wait(PATIENCE))

    def test_usage_is_logged_and_the_conversation_is_not(self):
        for target in (TEXT, STREAM):
            self.outcome(target, says("xyzzy"), inputs="{ prompt: plugh }")
            self.assertIn('"gen_ai.usage.input_tokens":5', self.log)
            self.assertNotRegex(self.log, "xyz|plugh")


if __name__ == "__main__":
    unittest.main()
