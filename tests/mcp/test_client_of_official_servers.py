"""The mcp-client module against the official servers, on both transports and in both eras."""
import os
import subprocess
import unittest

from ebb_mcp import MCP_TESTS, PACKAGES, skip_without_packages
from ebb_mcp_calls import LIST, CallsTest, call, http, stdio, text_of
from ebb_support import free_port, is_listening, wait_for

SERVER = MCP_TESTS / "client" / "official_server.mjs"
EVERYTHING = PACKAGES / "server-everything" / "dist" / "index.js"
ERAS = {"modern": "modern", "dual": "modern", "legacy": "legacy"}


class OfficialServers(CallsTest):
    def listen(self, *arguments, port):
        with open(self.folder / "server.log", "w") as log:
            server = subprocess.Popen(["node", "--import", MCP_TESTS / "client" / "loopback.mjs", *arguments],
                                      env={**os.environ, "PORT": str(port)}, stdout=log, stderr=log)
        self.addCleanup(server.wait)
        self.addCleanup(server.kill)
        wait_for(lambda: is_listening(port), "the server")
        return f"http://127.0.0.1:{port}/mcp"

    def official(self, era):
        port = free_port()
        return self.listen(SERVER, era, str(port), port=port)

    def check_tools(self, client, era):
        # `echo` comes before any list, so the client does not know yet that its argument goes in a header too.
        echo, listed, spoken, cut, failed, hung, told = self.outcomes(
            client, call("echo", said=" héllo\n"), LIST, call("era"), call("cut"), call("fail"),
            call("hang", "timeout: 500"), call("await_cancellation"))
        self.assertEqual(echo, {"content": [{"type": "text", "text": " héllo\n"}],
                                "structuredContent": {"said": " héllo\n"}})
        self.assertEqual([tool["name"] for tool in listed["tools"]][:2], ["echo", "era"])
        self.assertEqual(text_of(spoken), era)
        self.assertEqual(text_of(cut), "a\ufffd")
        self.assertEqual((failed["code"], text_of(failed["data"])), ("ERR_MCP_TOOL_ERROR", "out of paper"))
        self.assertEqual(hung["code"], "ERR_STEP_TIMEOUT")
        self.assertEqual(text_of(told), "cancelled")
        self.assertNotIn("WARN", self.log)

    def test_libraries_on_stdio(self):
        for server, era in ERAS.items():
            with self.subTest(server):
                self.check_tools(stdio("node", SERVER, server, "stdio"), era)

    def test_libraries_on_http(self):
        for server, era in ERAS.items():
            with self.subTest(server):
                self.check_tools(http(self.official(server)), era)
        self.assertIn("session ended", (self.folder / "server.log").read_text())

    def test_a_named_revision_is_asked_for(self):
        [spoken] = self.outcomes(http(self.official("dual"), "protocolVersion: '2025-06-18'"), call("era"))
        self.assertEqual(text_of(spoken), "legacy")

    def test_every_kind_of_content(self):
        url = self.listen(EVERYTHING, "streamableHttp", port=free_port())
        for client in (stdio("node", EVERYTHING), http(url)):
            with self.subTest(client):
                results = self.outcomes(
                    client, call("get-tiny-image"), call("get-resource-links"), call("get-resource-reference"),
                    call("get-annotated-message", messageType="error"),
                    call("trigger-long-running-operation", duration=0.1, steps=2))
                blocks = [block for result in results for block in result["content"]]
                self.assertEqual({block["type"] for block in blocks}, {"text", "image", "resource_link", "resource"})
                self.assertTrue(any("annotations" in block for block in blocks))


if __name__ == "__main__":
    skip_without_packages()
    unittest.main()
