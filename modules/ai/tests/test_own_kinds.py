"""Models and sources of tools that an application defines itself."""
import unittest

from ebb_models import MODEL, ModelTest, says, wants
from ebb_support import skip_without_node

JAVASCRIPT = """
const usage = { promptTokens: 1, completionTokens: 1, totalTokens: 2 };
export class Model {
  invoke({ messages, options }) { return { text: messages.at(-1).content, usage, finishReason: "stop", ...options }; }
  async *stream({ messages, options }) {
    for (const delta of messages.at(-1).content) yield { type: "text-delta", delta };
    if (!options.unfinished) yield { type: "finish", usage, finishReason: "stop" };
  }
}
export class Tools {
  listTools() { return [{ name: "twice", parameters: { type: "object" } }]; }
  callTool(name, { n }) { return `${name} is ${2 * n}`; }
}
export class Painter {
  get stream() { throw new Error("the name is free in a controller of another kind"); }
  invoke({ prompt }) {
    return { images: [{ data: Buffer.from(prompt), mediaType: "image/png" }], finishReason: "stop" };
  }
}
"""
PYTHON = """
USAGE = {"promptTokens": 1, "completionTokens": 1, "totalTokens": 2}

class Model:
    def invoke(self, inputs):
        return {"text": inputs["messages"][-1]["content"], "usage": USAGE, "finishReason": "stop", **inputs["options"]}

    def stream(self, inputs):
        yield from ({"type": "text-delta", "delta": letter} for letter in inputs["messages"][-1]["content"])
        if "unfinished" not in inputs["options"]:
            yield {"type": "finish", "usage": USAGE, "finishReason": "stop"}

class Tools:
    def list_tools(self):
        return [{"name": "twice", "parameters": {"type": "object"}}]

    def call_tool(self, name, arguments):
        return f"{name} is {2 * arguments['n']}"

class Painter:
    @property
    def stream(self):
        raise RuntimeError("the name is free in a controller of another kind")

    def invoke(self, inputs):
        return {"images": [{"data": inputs["prompt"].encode(), "mediaType": "image/png"}], "finishReason": "stop"}
"""
TEMPLATES = """
kind: Telo.Definition
metadata: { name: Parrot }
extends: Ai.Model
resources:
  - kind: Run.Value
    metadata: { name: answer }
    value:
      text: !cel "inputs.messages[0].content"
      usage: { promptTokens: 0, completionTokens: 0, totalTokens: 0 }
      finishReason: stop
invoke: answer
---
kind: Telo.Definition
metadata: { name: Kit }
capability: Telo.Mount
extends: Ai.ToolProvider
resources:
  - kind: Ai.Tools
    metadata: { name: inner }
    tools: [{ name: one, tool: { kind: Run.Value, value: 1 }, parameters: {} }]
mount: inner
"""


def asking(kind, model, fields=""):
    return f"{{ kind: Ai.{kind}, model: {{ kind: Self.{model} }}, {fields} }}"


def agent_with(provider):
    return f"{{ kind: Ai.Agent, model: !ref model, toolProviders: [{{ provider: {{ kind: Self.{provider} }} }}] }}"


class Templates(ModelTest):
    resources = (MODEL, TEMPLATES)

    def test_a_model_that_cannot_stream_answers_in_one_piece(self):
        self.assertEqual(self.outcome(asking("Text", "Parrot"))["text"], "hi")
        for kind in ("TextStream", "AgentStream"):
            self.assertEqual([part.get("delta") for part in self.outcome(asking(kind, "Parrot"))], ["hi", None])

    def test_a_provider_may_mount_tools(self):
        self.outcome(agent_with("Kit"), wants(("one", {})), says(""))
        self.assertEqual(self.models.tool_results, ["1"])


class InPython(ModelTest):
    runtime, file, code = "python", "kinds.py", PYTHON

    def setUp(self):
        super().setUp()
        self.write(self.file, self.code)
        self.resources = [MODEL] + [
            f"{{ kind: Telo.Definition, metadata: {{ name: {name} }}, capability: Telo.{capability}, "
            f"extends: Ai.{parent}, controllers: ['pkg:telo/local/{self.runtime}?path=./{self.file}#{name}'] }}"
            for name, capability, parent in (("Model", "Provider", "Model"), ("Tools", "Mount", "ToolProvider"),
                                             ("Painter", "Provider", "ImageModel"))]

    def test_a_model_answers_whole_and_in_parts(self):
        self.assertEqual(self.outcome(asking("Text", "Model"))["text"], "hi")
        self.assertEqual([part.get("delta") for part in self.outcome(asking("TextStream", "Model"))], ["h", "i", None])

    def test_an_answer_in_the_wrong_form_is_refused(self):
        for wrong in ("text: 1", "usage: {}", "finishReason: tired", "finishReason: tool-calls", "toolCalls: [1]"):
            error = self.outcome(asking("Text", "Model", f"options: {{ {wrong} }}"))
            self.assertEqual(error["code"], "ERR_CONTRACT_VIOLATION", wrong)
        error = self.outcome(asking("TextStream", "Model", "options: { unfinished: true }"))
        self.assertEqual(error["code"], "ERR_CONTRACT_VIOLATION")

    def test_a_provider_lists_and_calls_tools(self):
        self.outcome(agent_with("Tools"), wants(("twice", {"n": 4})), says(""))
        self.assertEqual(self.models.tool_results, ["twice is 8"])

    def test_a_model_paints(self):
        self.assertEqual(self.outcome(asking("Image", "Painter"))["images"],
                         [{"data": "aGk=", "mediaType": "image/png"}])


class InJavaScript(InPython):
    runtime, file, code = "js", "kinds.mjs", JAVASCRIPT


if __name__ == "__main__":
    skip_without_node()
    unittest.main()
