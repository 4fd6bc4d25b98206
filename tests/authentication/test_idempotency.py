"""The Idempotency-Key header: its statuses, and whose key it is."""
import threading
import unittest
from concurrent.futures import ThreadPoolExecutor

from ebb_changes import Partner, PartnerRequest
from ebb_support import PATIENCE
from guarded import ADA, API_KEY, BOB, SECRET, GuardedTest, api, hs256, jwt, skip_without_packages

INPUTS = 'inputs: { item: !cel "request.body.item" }'
NAMESAKE = {"x-other-key": "the-key-of-another-ada"}
RESOURCES = """
---
kind: Effect.Boundary
metadata: { name: order }
steps: [{ name: reserve, invoke: !ref reserve, inputs: { item: !cel "inputs.item" } }]
outputs: { number: !cel "uuidv4()" }
---
kind: Effect.Action
metadata: { name: reserve }
execute: { invoke: !ref send, inputs: { method: POST, url: "/${{ inputs.item }}" } }
recover: { invoke: !ref send, inputs: { method: POST, url: /undo } }
---
{ kind: Client.Request, metadata: { name: send }, client: { kind: Client.Client, baseUrl: "%s" } }
---
kind: Local.Workflow
metadata: { name: trip }
journal: { kind: Journal.Journal, directory: runs }
steps: [{ name: only, value: 1 }]
"""


def route(path, fields):
    return (f"{{ request: {{ method: POST, path: {path} }}, {fields}, "
            "returns: [{ status: 201, content: { application/json: {} } }], catches: [{ status: 502 }] }")


class HeldRequest(PartnerRequest):
    def do_POST(self):
        self.server.has_request.set()
        self.server.may_answer.wait(PATIENCE)
        self.answer()


class IdempotencyKeys(GuardedTest):
    imports = (', Effect: "ebb:effect", Client: "ebb:http-client", Local: "ebb:durable-local",'
               ' Journal: "ebb:durable-journal-file"')

    def setUp(self):
        super().setUp()
        self.partner = Partner()
        self.partner.RequestHandlerClass = HeldRequest
        self.partner.has_request, self.partner.may_answer = threading.Event(), threading.Event()
        self.partner.may_answer.set()
        threading.Thread(target=self.partner.serve_forever, args=[0.01], daemon=True).start()
        self.addCleanup(self.partner.server_close)
        self.addCleanup(self.partner.shutdown)
        routes = api(route("/orders", f"idempotencyKey: required, handler: !ref order, {INPUTS}"),
                     route("/open", f"idempotencyKey: optional, auth: [], handler: !ref order, {INPUTS}"),
                     route("/trips", f"idempotencyKey: required, handler: !ref trip, {INPUTS}"))
        namesake = f"{{ kind: Http.ApiKey, header: x-other-key, keys: {{ ada: {NAMESAKE['x-other-key']} }} }}"
        auth = f"[{API_KEY}, {jwt(secret=SECRET, issuer=None)}, {namesake}]"
        self.file = self.manifest(f"""openapi: {{ info: {{ title: Shop, version: "1" }} }}
mounts: [{{ auth: {auth}, mount: {routes} }}, {{ path: /docs, mount: {{ kind: Http.Reference }} }}]
""" + RESOURCES % self.partner.url)
        self.app = self.serve(self.file)

    def order(self, key, caller=ADA, item="tea", path="/orders"):
        headers = caller if key is None else caller | {"idempotency-key": key}
        return self.app.request("POST", path, {"item": item}, headers)

    def assert_problem(self, reply, status, code):
        self.assertEqual((reply.status, reply.headers["content-type"]), (status, "application/problem+json"))
        self.assertEqual((reply.json["status"], reply.json["code"]), (status, code))

    def test_a_repeat_gets_the_first_answer_even_after_a_kill(self):
        first = self.order("k1")
        self.app.kill()
        self.app = self.serve(self.file)
        for key in "k1", '"k1"':
            repeat = self.order(key, ADA | {"user-agent": key})
            self.assertEqual((repeat.status, repeat.json), (201, first.json))
        self.assertEqual(self.partner.paths, ["tea"])
        self.assertNotEqual(self.order("k2").json, first.json)

    def test_missing_and_malformed_keys(self):
        self.assert_problem(self.order(None), 400, "ERR_HTTP_IDEMPOTENCY_KEY_MISSING")
        for key in ["", '""', '"open', '"a"b', '"a", "b"', "a,b", "a b", r'"\n"', '"a\\', "é", "k" * 256]:
            for path in "/orders", "/open":
                self.assert_problem(self.order(key, path=path), 400, "ERR_HTTP_IDEMPOTENCY_KEY_INVALID")
        self.assertEqual(self.order("a", ADA | {"Idempotency-Key": "b"}).status, 400)
        self.assertEqual(self.partner.paths, [])
        for key in [r'"a \"b\", \\"', "k" * 255, "YQ+/=="]:
            self.assertEqual(self.order(key).status, 201, key)

    def test_another_payload(self):
        self.order("k1")
        self.assert_problem(self.order("k1", item="coffee"), 422, "EFFECT_KEY_MISMATCH")

    def test_a_request_in_progress(self):
        self.partner.may_answer.clear()
        with ThreadPoolExecutor() as pool:
            first = pool.submit(self.order, "k1")
            self.partner.has_request.wait(PATIENCE)
            second = self.order("k1")
            self.partner.may_answer.set()
        self.assert_problem(second, 409, "EFFECT_KEY_BUSY")
        self.assertEqual(self.order("k1").json, first.result().json)

    def test_a_failure_is_tried_again_unless_it_is_unsettled(self):
        self.partner.script |= {"tea": [400, 200], "coffee": [500]}
        self.assertEqual([self.order("k1").status for _ in range(2)], [502, 201])
        self.assertEqual(self.order("k2", item="coffee").status, 502)
        self.assert_problem(self.order("k2", item="coffee"), 409, "EFFECT_KEY_UNSETTLED")
        self.assertEqual(self.partner.paths, ["tea", "tea", "coffee"])

    def test_one_caller_cannot_use_the_key_of_another(self):
        callers = [ADA, BOB, hs256(sub="ada"), hs256(sub="bob"), hs256(iss="other"), hs256(iss=None)]
        for path, result in [("/orders", "number"), ("/trips", "runId")]:
            answers = [self.order("k1", caller, path=path).json[result] for caller in callers]
            self.assertEqual(len(set(answers)), len(callers))
            self.assertEqual([self.order("k1", caller, path=path).json[result] for caller in callers], answers)
            self.assertEqual(self.order("k1", hs256(sub="eve"), "coffee", path).status, 201)
        self.assertEqual(self.order("k1", {}).status, 401)
        self.assertNotEqual(self.order("k1", {}, path="/open").json, self.order("k1").json)

    def test_a_namesake_among_other_api_keys_is_another_caller(self):
        self.assertNotEqual(self.order("k1").json["number"], self.order("k1", NAMESAKE).json["number"])

    def test_a_renewed_token_keeps_its_keys(self):
        self.assertEqual(self.order("k1", hs256(jti="a")).json, self.order("k1", hs256(jti="b")).json)

    def test_a_token_without_a_subject_has_no_keys(self):
        for subject in None, "":
            self.assert_problem(self.order("k1", hs256(sub=subject)), 403, "ERR_HTTP_CALLER_UNNAMED")

    def test_an_optional_key_without_authentication(self):
        numbers = [self.order(key, {}, path="/open").json["number"] for key in [None, None, "k1", "k1"]]
        self.assertEqual([numbers.index(number) for number in numbers], [0, 1, 2, 2])

    def test_openapi(self):
        paths = self.app.request("GET", "/docs/openapi.json").json["paths"]
        for path, is_required in [("/orders", True), ("/open", False)]:
            [parameter] = paths[path]["post"]["parameters"]
            self.assertEqual((parameter["name"], parameter["required"]), ("Idempotency-Key", is_required))
            for status in "400", "409", "422":
                self.assertIn("application/problem+json", paths[path]["post"]["responses"][status]["content"])

    def test_the_checker_refuses_what_could_not_work(self):
        for fields, phrase in [(f"handler: {{ kind: Run.Value, value: 1 }}, {INPUTS}", "HANDLER_REFUSES_KEY"),
                               (INPUTS, "handler"), ("handler: !ref order", "inputs")]:
            routes = api(route("/", "idempotencyKey: required, " + fields))
            done = self.ebb("check", self.manifest(f"mounts: [{{ mount: {routes} }}]" + RESOURCES % self.partner.url))
            self.assertEqual(done.returncode, 1)
            self.assertIn(phrase, (done.stdout + done.stderr).splitlines()[0])


if __name__ == "__main__":
    skip_without_packages()
    unittest.main()
