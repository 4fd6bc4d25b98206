"""McpClient.HttpClient with a server whose answers a test scripts, and the evidence that it leaves in a change."""
import http.server as web
import json
import threading
import unittest

from ebb_mcp_calls import CallsTest, call, change, http, text_of
from ebb_support import free_port

UNKNOWN = "EFFECT_OUTCOME_AMBIGUOUS"
TRANSPORT = "ERR_MCP_TRANSPORT"
JSON = {"content-type": "application/json"}
EVENTS = {"content-type": "text/event-stream"}
CUT = None
HANG = "until the client goes"
PROVIDER = """\
---
kind: Telo.Definition
metadata: { name: Borrowed }
capability: Telo.Provider
extends: Mcp.SessionProvider
schema: { type: object }
resources: [{ kind: Run.Value, metadata: { name: id }, value: { sessionId: borrowed } }]
provide: !ref id
"""


def result(value, **headers):
    return 200, {**JSON, **headers}, '{"jsonrpc": "2.0", "id": $ID, "result": %s}' % json.dumps(value)


def fault(status, code, **more):
    return status, JSON, json.dumps({"jsonrpc": "2.0", "id": None, "error": {"code": code, "message": "no", **more}})


def session(name):
    return result({"protocolVersion": "2025-06-18"}, **{"mcp-session-id": name})


DONE = result({"content": [{"type": "text", "text": "done"}]})
MODERN = {"server/discover": [result({"supportedVersions": ["2026-07-28"]})]}


class Request(web.BaseHTTPRequestHandler):
    """Plays the script of a message's method, or of a GET or DELETE. Its last answer repeats."""

    def answer(self):
        message = json.loads(self.rfile.read(int(self.headers.get("content-length", 0))) or "{}")
        method = message.get("method", self.command)
        if method == "GET" and "last-event-id" not in self.headers:
            self.send_response(405)  # It has no stream of its own.
            return self.end_headers()
        self.server.last_id = id = message.get("id", self.server.last_id)
        self.server.requests.append({**message, "method": method, "headers": self.headers, "path": self.path})
        script = self.server.script.get(method, [(202, {}, "")])
        if (step := script.pop(0) if len(script) > 1 else script[0]) is CUT:
            return
        if step is HANG:
            return self.rfile.read()
        status, headers, body = step
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body.replace("$ID", json.dumps(id)).encode())

    do_GET = do_POST = do_DELETE = answer

    def log_message(self, *_):
        pass


class HttpClient(CallsTest):
    def server_with(self, *calls, fields="", **script):
        self.server = web.ThreadingHTTPServer(("127.0.0.1", 0), Request)
        self.server.requests, self.server.last_id = [], None
        script = {"server/discover": [(400, {}, "")], "initialize": [session("one"), session("two")],
                  "tools/call": calls, **script}
        self.server.script = {method: list(answers) for method, answers in script.items()}
        threading.Thread(target=self.server.serve_forever, args=[0.01], daemon=True).start()
        self.addCleanup(self.server.server_close)
        self.addCleanup(self.server.shutdown)
        return http(f"http://127.0.0.1:{self.server.server_port}/mcp", fields)

    def heard(self, method):
        return [request for request in self.server.requests if request["method"] == method]

    def sessions(self):
        return [(request["method"], request["headers"]["mcp-session-id"]) for request in self.server.requests]

    def test_a_session_is_opened_once_and_ended(self):
        self.outcomes(self.server_with(DONE, fields="headers: { X-Key: sesame }"), call("a"), call("b"))
        self.assertEqual(self.sessions(), [
            ("server/discover", None), ("initialize", None), ("notifications/initialized", "one"),
            ("tools/call", "one"), ("tools/call", "one"), ("DELETE", "one")])
        self.assertEqual(self.heard("tools/call")[0]["headers"]["mcp-protocol-version"], "2025-06-18")
        self.assertEqual({request["headers"]["x-key"] for request in self.server.requests}, {"sesame"})

    def test_a_forgotten_session_is_renewed(self):
        for forgotten in ((404, {}, ""), (410, {}, ""), fault(404, -32001), fault(400, -32000)):
            with self.subTest(forgotten):
                self.assertEqual(self.codes(self.server_with(forgotten, DONE), call("a")), [None])
                self.assertEqual(self.sessions()[3:], [
                    ("tools/call", "one"), ("initialize", None), ("notifications/initialized", "two"),
                    ("tools/call", "two"), ("DELETE", "two")])

    def test_a_session_is_renewed_once_for_a_call(self):
        self.assertEqual(self.codes(self.server_with((404, {}, "")), change(call("a"))), ["ERR_MCP_SESSION_INVALID"])
        self.assertEqual(len(self.heard("tools/call")), 2)

    def test_a_session_that_is_denied_with_the_status_200_is_replaced_but_the_call_is_not_repeated(self):
        client = self.server_with(fault(200, -32001), fault(200, -32002), fault(200, -32002), DONE,
                                  ping=[result({}), fault(200, -32002)])
        self.assertEqual(self.codes(client, call("a"), call("b"), change(call("c")), call("d")),
                         ["ERR_MCP_JSON_RPC_ERROR", "ERR_MCP_SESSION_INVALID", UNKNOWN, None])
        self.assertEqual([request["headers"]["mcp-session-id"] for request in self.heard("tools/call")],
                         ["one", "one", "two", "two"])

    def test_calls_that_wait_for_one_handshake_share_its_failure(self):
        client = self.server_with(DONE, initialize=[HANG, session("one")], fields="timeoutMs: 1000")
        many = ('invoke: { kind: Run.Projection, collection: !cel "range(5)", concurrency: 5, '
                f'steps: [{{ name: a, try: [{{ name: b, {call("early")} }}], catch: [{{ name: c, value: 1 }}] }}] }}')
        self.assertEqual(text_of(self.outcomes(client, many, call("late"))[1]), "done")
        self.assertEqual([request["params"]["name"] for request in self.heard("tools/call")], ["late"])

    def test_a_notification_that_is_never_taken_does_not_stop_the_client_for_good(self):
        client = self.server_with(DONE, fields="timeoutMs: 1000", **{"notifications/initialized": [HANG]})
        self.assertIsNone(self.codes(client, call("a"), call("b"))[1])

    def test_a_borrowed_session_is_not_opened_renewed_or_ended(self):
        client = self.server_with(DONE, (404, {}, ""), fields="sessionProvider: { kind: Self.Borrowed }")
        codes = self.codes(client, call("a"), call("b"), resources=PROVIDER)
        self.assertEqual(codes, [None, "ERR_MCP_SESSION_INVALID"])
        self.assertEqual(self.sessions(), [("tools/call", "borrowed")] * 2)

    def test_a_broken_stream_is_resumed(self):
        client = self.server_with((200, EVENTS, "id: 7\nretry: 1\ndata:\n\n"),
                                  GET=[(503, {}, ""), (200, EVENTS, f"data: {DONE[2]}\n\n")])
        self.assertEqual(text_of(self.outcomes(client, call("a"))[0]), "done")
        self.assertEqual([request["headers"]["last-event-id"] for request in self.heard("GET")], ["7", "7"])
        self.assertEqual(len(self.heard("tools/call")), 1)

    def test_only_a_refusal_shows_that_nothing_was_done(self):
        outcomes = [
            ((401, {}, "who?"), TRANSPORT), ((429, {}, ""), TRANSPORT), (fault(403, 1), "ERR_MCP_JSON_RPC_ERROR"),
            (CUT, UNKNOWN), ((408, {}, ""), UNKNOWN), ((502, {}, ""), UNKNOWN), (fault(500, -32603), UNKNOWN),
            (fault(200, -32001), UNKNOWN), ((202, {}, ""), UNKNOWN), ((200, JSON, "{"), UNKNOWN),
            ((200, EVENTS, ": nothing\n\n"), UNKNOWN), ((200, EVENTS, "data: {}\n\n"), UNKNOWN), (result(7), UNKNOWN)]
        for era in ({}, MODERN):
            client = self.server_with(*(answer for answer, _ in outcomes), **era)
            self.assertEqual(self.codes(client, *[change(call("a"))] * len(outcomes)), [code for _, code in outcomes])
            self.assertEqual(len(self.heard("tools/call")), len(outcomes))

    def test_a_lost_handshake_leaves_no_doubt(self):
        self.assertEqual(self.codes(self.server_with(DONE, initialize=[CUT, session("one")]),
                                    change(call("a")), change(call("a"))), [TRANSPORT, None])

    def test_a_handed_back_state_is_sent_on_and_leaves_doubt(self):
        again = result({"resultType": "input_required", "requestState": "s"})
        client = self.server_with(again, DONE, again, fault(400, -32602), again, **MODERN)
        done, refused_late, endless = self.outcomes(client, call("a"), change(call("a")), call("a"))
        self.assertEqual([request["params"].get("requestState") for request in self.heard("tools/call")[:3]],
                         [None, "s", None])
        self.assertEqual((text_of(done), refused_late["code"]), ("done", UNKNOWN))
        self.assertIn("10 rounds", endless["message"])

    def test_a_request_for_input_is_an_error_that_says_so(self):
        asks = result({"resultType": "input_required", "inputRequests": {"a": {"method": "roots/list"}}})
        self.assertIn("offers no elicitation", self.outcomes(self.server_with(asks, **MODERN), call("a"))[0]["message"])

    def test_no_common_revision_is_an_error_that_names_them(self):
        client = self.server_with(**{"server/discover": [fault(400, -32022, data={"supported": ["2099-01-01"]})]})
        [error] = self.outcomes(client, call("a"))
        self.assertRegex(error["message"], "2099-01-01.*2026-07-28")
        self.assertEqual(self.heard("initialize"), [])

    def test_a_modern_server_that_wants_credentials_is_not_taken_for_a_legacy_one(self):
        client = self.server_with(initialize=[fault(400, -32020)], **{"server/discover": [(401, {}, "")]})
        self.assertEqual(self.outcomes(client, call("a"))[0]["data"]["status"], 401)

    def test_a_server_that_changes_its_era_is_asked_again(self):
        client = self.server_with(fault(400, -32000), DONE, **{"server/discover": [*MODERN["server/discover"], CUT]})
        self.assertEqual(self.codes(client, call("a"), call("a")), ["ERR_MCP_JSON_RPC_ERROR", None])
        self.assertEqual(len(self.heard("initialize")), 1)

    def test_a_redirect_is_followed_only_within_the_origin(self):
        client = self.server_with((307, {"location": "/mcp/"}, ""), DONE,
                                  (307, {"location": f"http://127.0.0.1:{free_port()}/"}, ""))
        done, elsewhere = self.outcomes(client, call("a"), call("b"))
        self.assertEqual([request["path"] for request in self.heard("tools/call")], ["/mcp", "/mcp/", "/mcp"])
        self.assertEqual((text_of(done), elsewhere["data"]["status"]), ("done", 307))

    def test_credentials_reach_no_error_or_log(self):
        self.server_with((401, {}, "sesame is wrong"))
        for port in (self.server.server_port, free_port()):
            client = http(f"http://me:sesame@127.0.0.1:{port}/mcp?key=sesame", "headers: { X-Key: sesame }")
            [error] = self.outcomes(client, change(call("a")))
            self.assertEqual(error["code"], TRANSPORT)
            self.assertNotIn("sesame", json.dumps(error) + self.log)

    def test_an_unknown_revision_stops_the_start(self):
        done = self.run_steps(self.server_with(fields="protocolVersion: '2020-01-01'"), call("a"))
        self.assertEqual(done.returncode, 1)
        self.assertIn("must be one of 2026-07-28", done.stderr)


if __name__ == "__main__":
    unittest.main()
