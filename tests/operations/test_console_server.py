"""What `ebb console` answers, and to whom."""
import unittest

from console import ConsoleTest
from ebb_support import request
from shop import SHOP


class Guards(ConsoleTest):
    def setUp(self):
        super().setUp()
        shop = self.open_shop()
        self.leave_unknown_charges(shop, "A-1")
        shop.stop()
        self.open_console()
        [scope] = self.effects_json("list")
        self.scope, self.charge = scope["id"], self.effects_json("show", scope["id"])["receipts"][1]["id"]

    def test_everything_needs_the_token_the_host_and_the_origin(self):
        dismissal = {"id": self.scope, "reason": "by a stranger"}
        for root in ("/", "/" + "0" * 32 + "/", self.root[:-2] + "/"):
            for path in ("", "main.js", "api/about"):
                self.assertEqual(request(self.port, "GET", root + path).status, 403)
            self.assertEqual(request(self.port, "POST", root + "api/dismiss", dismissal).status, 403)
        for headers in ({"host": f"shop.example:{self.port}"}, {"host": "localhost.example"},
                        {"origin": "http://shop.example"}, {"origin": "null"},
                        {"origin": "http://127.0.0.1:1"}):
            self.assertEqual(self.ask_console("api/about", headers=headers).status, 403, headers)
            refusal = self.ask_console("api/dismiss", dismissal, headers)
            self.assertEqual(refusal.json["code"], "ERR_CONSOLE_FORBIDDEN")
        self.assertEqual(len(self.effects_json("list", "--attention")), 1)

        page = self.ask_console("", headers={"host": "localhost:9000", "origin": "http://localhost:9000"})
        self.assertEqual(page.status, 200)
        self.assertIn("default-src 'none'", page.headers["content-security-policy"])
        first_root = self.root
        self.assertEqual(self.console.stop(), 0)
        self.open_console()
        self.assertNotEqual(self.root, first_root)

    def test_a_wrong_request_is_named_and_changes_nothing(self):
        before = self.effects_json("show", self.scope)
        settle = {"id": self.charge, "reason": "asked", "outcome": "succeeded"}
        in_group = {"id": self.groups()[0]["id"], "remedy": "dismiss", "subjects": self.charge + "-a0", "reason": "r"}
        for status, words, path, body in [
            (400, "reason", "api/dismiss", {"id": self.scope, "reason": " "}),
            (400, "force", "api/dismiss", {"id": self.scope, "reason": "r", "force": "yes"}),
            (400, "JSON object", "api/dismiss", []),
            (400, "reason", "api/rollback", {"id": self.scope, "reason": " "}),
            (400, "JSON", "api/reconcile", {**settle, "output": "{id:"}),
            (400, "succeeded or failed", "api/reconcile", {**settle, "outcome": "maybe"}),
            (400, "output", "api/reconcile", {**settle, "outcome": "failed", "output": "1"}),
            (404, "no call", f"api/dismiss?id={self.scope}&reason=r", None),
            (404, "0" * 26, "api/scope?id=" + "0" * 26, None),
            (400, "reads output.id", "api/reconcile", settle),
            (409, "things have changed", "api/dismiss", {"id": self.scope, "reason": "r", "fingerprint": "f0"}),
            (404, "nothing is stuck", "api/preview?id=g0", None),
            (400, "whole number", "api/group?id=g0&page=-1", None),
            (400, "remedy", "api/group", {**in_group, "remedy": "undo"}),
            (400, "reason", "api/group", {**in_group, "reason": ""}),
            (400, "outcome", "api/group", {**in_group, "outcome": "failed"}),
            (400, "no receipt of this group", "api/group",
             {**in_group, "remedy": "reconcile", "outcome": "succeeded", "outputs": '{"ch_1": {}}'}),
            (400, "not an id", "api/group", {**in_group, "subjects": "A-1"}),
            (400, "subjects", "api/group", {**in_group, "subjects": ""}),
            (400, "lost", "api/scopes?view=all&status=lost", None),
        ]:
            with self.subTest(path=path, body=body):
                reply = self.ask_console(path, body)
                self.assertEqual(reply.status, status)
                self.assertIn(words, reply.json["message"])
        self.assertEqual(self.effects_json("show", self.scope), before)

    def test_payloads_leave_the_server_only_when_asked_for(self):
        self.assertNotIn(b"4242-secret", self.ask_console(f"api/scope?id={self.scope}").body)
        self.assertIn("4242-secret", self.ask_console(f"api/payloads?id={self.charge}").json["input"])


class Usage(ConsoleTest):
    def test_it_makes_no_ledger(self):
        for arguments in ([], ["--app", SHOP]):
            result = self.ebb("console", *arguments, env=self.env)
            self.assertEqual(result.returncode, 1)
            self.assertIn("EFFECT_STORE_MISSING", result.stderr)
        self.assertEqual(list(self.folder.iterdir()), [])

    def test_wrong_options(self):
        self.open_shop().stop()
        for arguments in (["--port", "65536"], ["--app", SHOP, "--namespace", "Bank"]):
            self.assertEqual(self.ebb("console", *arguments, env=self.env).returncode, 2, arguments)


if __name__ == "__main__":
    unittest.main()
