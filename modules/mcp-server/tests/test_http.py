"""HttpEndpoint: who may call it, its limits, and its sessions."""
import json
import time
import unittest
from concurrent.futures import ThreadPoolExecutor

from ebb_support import EbbTest, wait_for
from offering import MODERN, call, message, over_http

WHO = """
    - name: who
      argumentsSchema: {}
      handler: *same
      inputs: {id: !cel request.session.id}
      result: {content: [], structuredContent: !cel result}
    """
MODERN_LIST = message("tools/list", _meta=MODERN), {"mcp-protocol-version": "2026-07-28", "mcp-method": "tools/list"}


class Endpoint(EbbTest):
    def listen(self, *arguments):
        self.server = self.serve(self.write("telo.yaml", over_http(*arguments)))

    def post(self, body, headers=None):
        return self.server.request("POST", "/mcp", body, headers)

    def statuses(self, header, *values):
        return [self.post(message("ping"), {header: value}).status for value in values]

    def open_session(self):
        return {"mcp-session-id": self.post(message("initialize")).headers["mcp-session-id"]}

    def start_waiting(self, pool, session):
        """A request with the id 7, once the server has it in hand."""
        def until_taken():
            while (reply := self.post(call("wait", 7, duration="1h"), session)).status == 400:
                pass
            return reply
        waiting = pool.submit(until_taken)
        wait_for(lambda: self.post(message("ping", 7), session).status == 400)
        return waiting

    def test_only_this_machines_pages_and_names_are_let_in(self):
        self.listen()
        self.assertEqual(self.statuses("origin", "http://localhost:5173", "https://127.0.0.1", "http://[::1]"),
                         [200] * 3)
        self.assertEqual(self.statuses("origin", "https://a.example", "null", "", "http://localhost.a.example",
                                       "http://localhost@a.example", "http://127.a.example"), [403] * 6)
        self.assertEqual(self.statuses("host", "LOCALHOST:1", "192.0.2.1", "a.example"), [200, 200, 403])
        self.assertEqual(self.server.request("GET", "/mcp", headers={"origin": "https://a.example"}).status, 403)

    def test_others_can_be_allowed(self):
        self.listen("allowedOrigins: ['https://App.example/'], allowedHosts: [mcp.example]")
        self.assertEqual(self.statuses("origin", "https://app.example", "http://app.example", "https://mcp.example"),
                         [200, 403, 403])
        self.assertEqual(self.statuses("host", "mcp.example:8080", "app.example"), [200, 403])

    def test_an_allowance_that_could_never_match_is_refused(self):
        for field in ("allowedOrigins: [app.example]", "allowedHosts: ['a.example:80']", "allowedHosts: ['*.example']"):
            self.assertIn("must be `*`, or as", self.ebb("run", self.write("telo.yaml", over_http(field)),
                                                         env={"PORT": "1"}).stderr)

    def test_what_is_no_message_is_refused(self):
        self.listen()
        as_json = {"content-type": "application/json"}
        replies = [self.post("{", as_json), self.post([]), self.post(json.dumps(message("ping"))),
                   self.post(call("echo", text="x" * 2 ** 20)), self.server.request("GET", "/mcp"),
                   self.server.request("DELETE", "/mcp/")]
        self.assertEqual([(reply.status, reply.json["error"]["code"]) for reply in replies],
                         [(400, -32700), (400, -32600), (415, -32000), (413, -32000), (405, -32000), (405, -32000)])

    def test_each_request_of_a_batch_is_answered(self):
        self.listen()
        reply = self.post([message("ping", 1), message("notifications/initialized", None), call("echo", 2)])
        events = [line[5:] for line in reply.body.splitlines() if line.startswith(b"data:")]
        self.assertEqual([json.loads(event)["id"] for event in events], [1, 2])

    def test_without_stateful_there_are_no_sessions(self):
        self.listen("", WHO)
        self.assertIsNone(self.open_session()["mcp-session-id"])
        reply = self.post(call("who"), {"mcp-session-id": "x"})
        self.assertEqual(reply.json["result"]["structuredContent"], {"id": ""})

    def test_an_endpoint_whose_tools_need_sessions_sends_modern_clients_to_initialize(self):
        self.listen("stateful: true", WHO)
        refusal = self.post(*MODERN_LIST)
        self.assertEqual((refusal.status, refusal.json["error"]["code"]), (400, -32000))
        session = self.open_session()
        self.assertEqual(self.post(call("who"), session).json["result"]["structuredContent"]["id"],
                         session["mcp-session-id"])

    def test_sessions_are_bounded_and_none_is_pushed_out(self):
        self.listen("stateful: true, maxSessions: 2")
        self.assertEqual(self.post(message("initialize", clientInfo={"name": "x" * 2 ** 16})).status, 413)
        first, second = self.open_session(), self.open_session()
        self.assertEqual([self.post(message("initialize")).status, self.post(message("ping")).status], [503, 400])
        self.assertEqual([self.post(message("ping"), first).status, self.post(*MODERN_LIST).status], [200, 200])
        self.server.request("DELETE", "/mcp", headers=second)
        self.assertEqual(self.post(message("initialize")).status, 200)

    def test_a_batch_is_no_way_around_the_limit_of_an_initialize(self):
        self.listen("stateful: true")
        batch = [message("ping"), message("initialize", 2, clientInfo={"name": "x" * 2 ** 17})]
        self.assertEqual(self.post(batch, self.open_session()).status, 400)

    def test_a_session_expires_unless_it_has_a_request_in_hand(self):
        self.listen("stateful: true, sessionTimeout: 1s")
        idle, busy = self.open_session(), self.open_session()
        with ThreadPoolExecutor() as pool:
            waiting = self.start_waiting(pool, busy)
            time.sleep(1.1)
            self.assertEqual([self.post(message("ping"), session).status for session in (idle, busy)], [404, 200])
            self.server.request("DELETE", "/mcp", headers=busy)
            self.assertEqual(waiting.result().body, b"")

    def test_a_client_cancels_only_its_own_requests(self):
        self.listen("stateful: true")
        mine, other = self.open_session(), self.open_session()
        cancel = message("notifications/cancelled", None, requestId=7)
        with ThreadPoolExecutor() as pool:
            waiting = self.start_waiting(pool, mine)
            self.assertEqual(self.post(cancel, other).status, 202)
            self.assertEqual(self.post(message("ping", 7), mine).status, 400)
            self.post(cancel, mine)
            self.assertEqual((waiting.result().status, waiting.result().body), (200, b""))

    def test_a_server_that_starts_inside_a_boundary_does_not_hand_it_to_its_tools(self):
        undo = "- {name: undo, argumentsSchema: {}, handler: !ref undo, inputs: {}, result: {content: []}}"
        text = over_http("", undo, """
            ---
            {kind: Effect.Rollback, metadata: {name: undo}}
            ---
            kind: Effect.Boundary
            metadata: {name: around}
            steps:
              - {name: listen, invoke: {kind: Run.Sequence, targets: [!ref server], steps: []}}
              - {name: stay, invoke: {kind: Timer.Delay}, inputs: {duration: 1h}}
            """).replace("[!ref server]", "[{invoke: !ref around}]", 1)
        self.server = self.serve(self.write("telo.yaml", text), env={"EBB_LEDGER": "memory"})
        self.assertEqual(self.post(call("undo")).json["error"]["data"]["code"], "EFFECT_SCOPE_NOT_FOUND")


if __name__ == "__main__":
    unittest.main()
