"""An agent with the tools of an MCP server."""
import json
import unittest

from ebb_models import MODEL, ModelTest, says, wants
from ebb_support import EBB

SERVER = """
kind: Telo.Application
metadata: { name: Server }
imports: { Mcp: "ebb:mcp-server", Run: "ebb:run" }
targets: [!ref server]
---
kind: Mcp.StdioServer
metadata: { name: server }
serverInfo: { name: greeter, version: "1" }
tools: [!ref Greetings]
---
kind: Mcp.Tools
metadata: { name: Greetings }
entries:
  - name: greet
    description: Greets.
    argumentsSchema: { type: object, required: [who], properties: { who: { type: string } } }
    handler: { kind: Run.Value, value: "hello ${{ inputs.who }}" }
    inputs: { who: !cel request.arguments.who }
    result: { content: [{ type: text, text: !cel result }] }
"""
# It answers `tools/list` from `pages`, by the cursor, and a call with the call's own arguments.
MIRROR = """
kind: Telo.Definition
metadata: { name: Mirror }
capability: Telo.Invocable
extends: Mcp.Client
schema: { type: object, properties: { pages: { type: object } } }
resources:
  - kind: Run.Value
    metadata: { name: answer }
    value: !cel >-
      inputs.method == 'tools/list' ? self.pages[inputs.params.?cursor.orValue('first')] : inputs.params.arguments
invoke: answer
"""
PAGES = "{ first: { tools: [{ name: a, inputSchema: {} }], nextCursor: next }, next: { tools: [{ name: b }] } }"


def agent(client, fields=""):
    provider = f"{{ provider: {{ kind: AiMcp.ToolProvider, client: {client} }}, prefix: mcp_ }}"
    return f"{{ kind: Ai.Agent, model: !ref model, toolProviders: [{provider}], {fields} }}"


def mirror(pages=PAGES):
    return f"{{ kind: Self.Mirror, pages: {pages} }}"


class Tools(ModelTest):
    resources = (MODEL, MIRROR)

    def test_a_servers_tools_are_offered_and_called_and_its_errors_fed_back(self):
        server = self.write("server.yaml", SERVER)
        client = f"{{ kind: Mcp.StdioClient, command: '{EBB}', args: [run, '{server}'] }}"
        self.outcome(agent(client), wants(("mcp_greet", {"who": "Ada"}), ("mcp_greet", {})), says(""))
        offered, = (tool["function"] for tool in self.models.bodies[0]["tools"])
        self.assertEqual((offered["name"], offered["description"], offered["parameters"]["required"]),
                         ("mcp_greet", "Greets.", ["who"]))
        self.assertEqual(self.models.tool_results[0], "hello Ada")
        self.assertRegex(self.models.tool_results[1], "^Error: .*who")

    def test_behind_the_proxy_a_call_gets_a_receipt_in_the_proxys_history(self):
        ledger, server = self.folder / "proxy.db", self.write("server.yaml", SERVER)
        proxy = f"[mcp, --ledger, '{ledger}', --, '{EBB}', run, '{server}']"
        self.outcome(agent(f"{{ kind: Mcp.StdioClient, command: '{EBB}', args: {proxy} }}"),
                     wants(("mcp_greet", {"who": "Ada"}), ("mcp_ebb_changes", {})), says(""))
        self.assertIn("greet", self.models.tool_results[1])

    def test_every_page_of_the_list_is_read_and_one_without_an_end_is_refused(self):
        self.outcome(agent(mirror()), says(""))
        self.assertEqual([tool["function"]["name"] for tool in self.models.bodies[0]["tools"]], ["mcp_a", "mcp_b"])
        self.assertEqual(self.outcome(agent(mirror("{ first: { tools: [], nextCursor: first } }")))["code"],
                         "ERR_MCP_PROTOCOL")

    def test_each_form_of_a_result(self):
        text, audio = {"type": "text", "text": "t"}, {"type": "audio", "data": "YQ=="}
        results = ({"content": [text, {"type": "image", "data": "YQ==", "mimeType": "image/png"}]},
                   {"content": [text, audio]},
                   {"content": [text], "structuredContent": {"n": 1}})
        run = self.outcome(agent(mirror()), wants(*(("mcp_a", result) for result in results)), says(""))
        parts, blocks, structured = (result["content"] for result in run["steps"][0]["toolResults"])
        self.assertEqual(parts, [text, {"type": "image", "data": "YQ==", "mediaType": "image/png"}])
        self.assertEqual((json.loads(blocks), json.loads(structured)), ([text, audio], {"n": 1}))

    def test_a_result_that_says_it_is_an_error_is_one(self):
        failed = {"isError": True, "content": [{"type": "text", "text": "no room"}]}
        error = self.outcome(agent(mirror(), "onToolError: throw"), wants(("mcp_a", failed)))
        self.assertEqual((error["code"], error["message"]), ("ERR_MCP_TOOL_ERROR", "the tool 'a' failed: no room"))


if __name__ == "__main__":
    unittest.main()
