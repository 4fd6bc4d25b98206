"""`ebb mcp` between the official clients and servers, and the page that shows how to set it up."""
import json
import os
import re
import subprocess
import unittest
from pathlib import Path

from ebb_mcp import MCP_TESTS, PACKAGES, skip_without_packages
from ebb_support import EBB, PATIENCE, ROOT, free_port, is_listening, wait_for
from proxy_support import ProxyTest, statuses, text_of

EVERYTHING = PACKAGES / "server-everything" / "dist" / "index.js"
LIBRARIES = MCP_TESTS / "client" / "official_server.mjs"
PROXY = [EBB, "mcp", "--ledger", "memory"]


class Official(ProxyTest):
    def listen(self, *arguments, port):
        server = subprocess.Popen(["node", "--import", MCP_TESTS / "client" / "loopback.mjs", *arguments],
                                  env={**os.environ, "PORT": str(port)}, stdout=subprocess.DEVNULL,
                                  stderr=subprocess.DEVNULL)
        self.addCleanup(server.wait)
        self.addCleanup(server.kill)
        wait_for(lambda: is_listening(port), "the server")
        return server, f"http://127.0.0.1:{port}/mcp"

    def seen_by(self, script, *command):
        return json.loads(subprocess.check_output(["node", MCP_TESTS / "proxy" / script, *command],
                                                  timeout=PATIENCE))

    def test_a_client_sees_what_it_would_without_the_proxy(self):
        direct = self.seen_by("use_everything.mjs", "node", EVERYTHING)
        self.assertIn("sampled by the client", text_of(direct["sampling"]))
        self.assertEqual(direct["progress"], {"progress": 1, "total": 10})
        _, url = self.listen(EVERYTHING, "streamableHttp", port=free_port())
        for way in (["--", "node", EVERYTHING], ["--url", url]):
            with self.subTest(way[0]):
                proxied = self.seen_by("use_everything.mjs", *PROXY, *way)
                self.assertEqual([proxied["tools"].pop()["name"] for _ in range(3)],
                                 ["ebb_undo", "ebb_checkpoint", "ebb_changes"])
                for call in ("sampling", "elicitation"):
                    self.assertIn("irreversible", proxied[call]["content"].pop()["text"])
                self.assertEqual(proxied, direct)

    def test_a_client_that_tries_both_eras_finds_the_servers(self):
        for era in ("modern", "legacy"):
            port = free_port()
            _, url = self.listen(LIBRARIES, era, str(port), port=port)
            for way in (["--", "node", LIBRARIES, era, "stdio"], ["--url", url]):
                with self.subTest(f"{era} {way[0]}"):
                    spoken, echo, changes = self.seen_by("use_either_era.mjs", *PROXY, *way)
                    self.assertEqual(spoken["content"][0]["text"], era)
                    self.assertEqual(echo["structuredContent"], {"said": "héllo"})
                    self.assertEqual(statuses(changes), ["irreversible"] * 2)

    def test_over_http_only_a_call_that_left_is_in_doubt(self):
        port = free_port()
        server, url = self.listen(LIBRARIES, "legacy", str(port), port=port)
        client = self.launch("--ledger", self.ledger, "--url", url + "?key=hunter2",
                             "--header", "Authorization: Bearer swordfish").greet()
        number = client.begin_call("hang")
        wait_for(lambda: statuses(client.call("ebb_changes")) == ["running"])
        client.call("era")
        server.kill()
        self.assertIn("unknown", text_of(client.answer(number)["result"]))
        self.assertIn("changed nothing", text_of(client.call("era")))
        self.assertEqual(statuses(client.call("ebb_changes")), ["irreversible", "unknown"])
        self.assertEqual(client.close(), 0)
        written = (self.folder / self.ledger).read_bytes() + client.log_file.read_bytes()
        self.assertNotRegex(written, b"hunter2|swordfish")

    def test_the_manuals_commands_print_what_it_says(self):
        page = (ROOT / "docs" / "mcp.md").read_text()
        server = f"node {PACKAGES}/server-filesystem/dist/index.js"
        script, shown = (re.search(rf"(?ms)^```{language}\n(.*?)^```$", page)[1] for language in ("sh", "text"))
        script = script.replace("npx -y @modelcontextprotocol/server-filesystem", server)
        env = {**os.environ, "XDG_STATE_HOME": str(self.folder), "PATH": f"{Path(EBB).parent}:{os.environ['PATH']}"}
        printed = subprocess.check_output(["bash", "-e", "-c", script], cwd=self.folder, env=env, text=True,
                                          timeout=PATIENCE)
        self.assertRegex(printed, "(?s)" + ".*".join(map(re.escape, re.split("…|\n", shown))))

    def test_the_manuals_recipe_passes_the_checker(self):
        recipe = re.search(r"(?ms)^```yaml\n(.*?)^```$", (ROOT / "docs" / "mcp.md").read_text())[1]
        result = self.ebb("check", self.write("recipe.yaml", recipe))
        self.assertEqual(result.returncode, 0, result.stdout + result.stderr)


if __name__ == "__main__":
    skip_without_packages()
    unittest.main()
