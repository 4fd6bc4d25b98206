"""Request, Client and Credential against a scripted server on loopback."""
import gzip
import json
import ssl
import subprocess
import threading
import unittest
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from ebb_support import EbbTest, free_port

MANIFEST = """\
kind: Telo.Application
metadata: {{ name: Caller, version: 1.0.0 }}
imports: {{ Http: "ebb:http-client", Server: "ebb:http-server", Run: "ebb:run",
           Effect: "ebb:effect" }}
ports: {{ http: {{ env: PORT, protocol: tcp }} }}
targets: [!ref server]
---
kind: Telo.Definition
metadata: {{ name: Token }}
capability: Telo.Invocable
extends: Http.Credential
resources:
  - kind: Run.Value
    metadata: {{ name: answer }}
    value:
      headers: {{ Authorization: !cel "inputs.forceRefresh ? 'fresh' : 'stale'" }}
      query: {{ signed: !cel "inputs.request.method" }}
invoke: !ref answer
---
{{ kind: Http.Client, metadata: {{ name: client }}, baseUrl: "{base}", {client} }}
---
{{ kind: Http.Request, metadata: {{ name: send }}, client: !ref client, {request} }}
---
kind: Run.Sequence
metadata: {{ name: call }}
steps:
  - name: attempt
    try: [{steps}]
    catch: [{{ name: failed, value: !cel "error" }}]
outputs: {{ outcome: !cel "has(steps.failed) ? dyn(steps.failed.result) : dyn(steps.last.result)" }}
---
kind: Server.Server
metadata: {{ name: server }}
host: 127.0.0.1
port: !cel "ports.http"
mounts: []
notFoundHandler:
  invoke: !ref call
  inputs: {{ given: !cel "request.body" }}
"""
SEND = '{ name: last, invoke: !ref send, inputs: !cel "inputs.given" }'
CHANGE = """{ name: last, invoke: { kind: Effect.Action, id: test.change,
  execute: { invoke: !ref send, inputs: { url: /change, method: POST } } } }"""
RELAY = """{ name: get, invoke: !ref send, inputs: { url: /from, responseType: stream } },
  { name: last, invoke: !ref send, inputs: { url: /to, method: PUT, body: !cel "steps.get.result.body" } }"""
RETRY = "retry: { attempts: 2, initialDelay: 1 }"
DROP = "drop"
HANG = "hang"


class Partner(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def read_body(self):
        if "transfer-encoding" not in self.headers:
            return self.rfile.read(int(self.headers.get("content-length", 0)))
        body = b""
        while size := int(self.rfile.readline(), 16):
            body += self.rfile.read(size + 2)[:-2]
        self.rfile.readline()
        return body

    def answer(self):
        self.server.seen.append((self.command, self.path, self.headers, self.read_body()))
        step = self.server.script.pop(0) if self.server.script else 200
        if step in (DROP, HANG):
            self.rfile.read(1 if step == HANG else 0)
            self.close_connection = True
            return
        status, headers, body = (step, {}, b"") if isinstance(step, int) else step
        self.send_response(status)
        for name, value in {**headers, "Content-Length": len(body)}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    do_GET = do_POST = do_PUT = answer

    def log_message(self, *_):
        pass


class RequestTest(EbbTest):
    def setUp(self):
        super().setUp()
        self.partner = self.start_partner()

    def start_partner(self, tls=None):
        partner = ThreadingHTTPServer(("127.0.0.1", 0), Partner)
        partner.seen, partner.script = [], []
        partner.url = f"http{'s' if tls else ''}://127.0.0.1:{partner.server_port}"
        if tls:
            partner.socket = tls.wrap_socket(partner.socket, server_side=True)
        threading.Thread(target=partner.serve_forever, args=[0.01], daemon=True).start()
        self.addCleanup(partner.server_close)
        self.addCleanup(partner.shutdown)
        return partner

    def configure(self, request="", client="", steps=SEND, base=None, env=None):
        text = MANIFEST.format(base=base or self.partner.url, client=client, request=request, steps=steps)
        self.app = self.serve(self.write("telo.yaml", text), env={"EBB_LEDGER": "memory", **(env or {})})

    def call(self, *script, trace=None, **inputs):
        """The response or the error that a call gives while the partner plays `script`."""
        self.partner.script[:], self.partner.seen[:] = script, []
        headers = {"traceparent": trace} if trace else {}
        return self.app.request("POST", "/", {"url": "/", **inputs}, headers).json["outcome"]

    def test_what_is_sent(self):
        self.configure(client="headers: { X-A: client, X-B: client }",
                       request="inputs: { url: /, method: put }")
        self.call(url="p q?a=1", query={"b": "x&y z"}, headers={"x-b": "call"}, body={"n": 1})
        method, path, headers, body = self.partner.seen[0]
        self.assertEqual((method, path, body), ("PUT", "/p%20q?a=1&b=x%26y+z", b'{"n":1}'))
        self.assertEqual([headers[name] for name in ["x-a", "x-b", "content-type"]],
                         ["client", "call", "application/json"])

    def test_each_form_of_body(self):
        self.configure()
        form = "application/x-www-form-urlencoded"
        for inputs, content_type, body in [
            ({"body": "é"}, "text/plain;charset=UTF-8", "é".encode()),
            ({"body": "AP8=", "bodyEncoding": "base64"}, "application/octet-stream", b"\0\xff"),
            ({"body": {"a": "b c", "n": 1}, "headers": {"Content-Type": form}}, form, b"a=b+c&n=1"),
            ({}, None, b""),
        ]:
            self.call(method="POST", **inputs)
            _, _, headers, sent = self.partner.seen[0]
            self.assertEqual((headers["content-type"], sent), (content_type, body))

    def test_bad_input_is_refused_before_sending(self):
        self.configure()
        for inputs, code in [({"headers": {"x": "a\r\nb: c"}}, "ERR_HTTP_HEADER_INVALID"),
                             ({"method": "GET / HTTP/1.1"}, "ERR_HTTP_METHOD_INVALID"),
                             ({"url": "http://"}, "ERR_HTTP_URL_INVALID"),
                             ({"body": "?", "bodyEncoding": "base64"}, "ERR_HTTP_BODY_INVALID")]:
            self.assertEqual((self.call(**inputs)["code"], self.partner.seen), (code, []))

    def test_each_form_of_response(self):
        self.configure()
        as_json = {"Content-Type": "application/json; charset=utf-8"}
        for step, inputs, body in [
            ((200, as_json, b'{"n":9007199254740993}'), {}, {"n": 9007199254740993}),
            ((200, as_json, b""), {}, None),
            ((200, {**as_json, "Content-Encoding": "gzip"}, gzip.compress(b"[1]")), {}, [1]),
            ((200, as_json, b"[1]"), {"responseType": "text"}, "[1]"),
            ((200, {}, b"\0\xff"), {"responseType": "bytes"}, "AP8="),
            ((502, as_json, b"<html>"), {}, "<html>"),
        ]:
            self.assertEqual(self.call(step, **inputs)["body"], body)
        self.assertEqual(self.call((200, as_json, b"<html>"))["code"], "ERR_INVALID_JSON")

    def test_a_compressed_response_longer_than_the_read_ahead_arrives_whole(self):
        self.configure()
        text = "".join(f"{number}," for number in range(300_000)) + "0" * 3_000_000
        step = (200, {"Content-Encoding": "gzip"}, gzip.compress(text.encode(), 1))
        self.assertTrue(self.call(step, responseType="text")["body"] == text)

    def test_a_response_streams_into_a_request(self):
        self.configure(steps=RELAY)
        data = bytes(range(256)) * 8000
        self.assertEqual(self.call((200, {}, data), 201)["status"], 201)
        self.assertEqual(self.partner.seen[1][3], data)

    def test_a_streamed_body_is_never_retried(self):
        self.configure(RETRY, steps=RELAY)
        self.assertEqual(self.call()["code"], "ERR_HTTP_BODY_NOT_REPLAYABLE")

    def test_success_decides_what_throws(self):
        self.configure('success: !cel "status == 404 || body == \'fine\'"', "throwOnHttpError: true")
        self.assertEqual(self.call(404)["status"], 404)
        self.assertEqual(self.call((500, {}, b"fine"))["status"], 500)
        error = self.call(200, query={"key": "private"})
        self.assertEqual((error["code"], error["data"]["status"]), ("ERR_HTTP_STATUS", 200))
        self.assertNotIn("private", json.dumps(error))

    def test_retries_share_one_count(self):
        self.configure(client=RETRY)
        for script, status, sends in [([DROP, 503, 201], 201, 3), ([503, 429, 500, 200], 500, 3),
                                      ([404], 404, 1), ([(429, {"Retry-After": "3600"}, b"")], 429, 1)]:
            response = self.call(*script, method="POST")
            self.assertEqual((response["status"], len(self.partner.seen)), (status, sends))

    def test_retry_on(self):
        self.configure(RETRY + ", retryOn: [409]")
        self.assertEqual((self.call(409, 503)["status"], len(self.partner.seen)), (503, 2))

    def test_network_errors(self):
        self.configure("timeout: 200")
        self.assertEqual(self.call(HANG)["code"], "TIMEOUT")
        self.assertEqual(self.call(url=f"http://127.0.0.1:{free_port()}/")["code"], "CONNECTION_REFUSED")

    def test_a_redirect_is_followed_where_success_rejects_it(self):
        moved = (302, {"Location": "/next"}, b"")
        for request, client, sends in [("", "", 1), ("success: [200]", "followRedirects: false", 1),
                                       ("success: [200]", "", 6)]:
            self.configure(request, client)
            response = self.call(*[moved] * 9, method="POST")
            self.assertEqual((response["status"], len(self.partner.seen)), (302, sends))
        self.assertEqual(self.partner.seen[1][:2], ("GET", "/next"))

    def test_credentials_do_not_follow_a_redirect_elsewhere(self):
        other = self.start_partner()
        self.configure("success: [200]", "headers: { X-Api-Key: private }")
        self.assertEqual(self.call((301, {"Location": other.url}, b""))["status"], 200)
        self.assertIsNone(other.seen[0][2]["x-api-key"])

    def test_a_credential_is_refreshed_once(self):
        self.configure(client="credential: { kind: Self.Token }, headers: { Authorization: none }")
        self.assertEqual(self.call(401, 401, 200)["status"], 401)
        self.assertEqual([(seen[1], seen[2]["authorization"]) for seen in self.partner.seen],
                         [("/?signed=GET", "stale"), ("/?signed=GET", "fresh")])
        self.call(headers={"authorization": "mine"})
        self.assertEqual(self.partner.seen[0][2]["authorization"], "mine")

    def test_the_trace_goes_on(self):
        self.configure()
        trace, span = "0af7651916cd43dd8448eb211c80319c", "b7ad6b7169203331"
        self.call(trace=f"00-{trace}-{span}-01")
        self.assertRegex(self.partner.seen[0][2]["traceparent"], f"^00-{trace}-(?!{span})[0-9a-f]{{16}}-01$")

    def test_inside_a_change_only_certain_failures_are_retried(self):
        self.configure(RETRY + ", throwOnHttpError: false", steps=CHANGE)
        unknown = "EFFECT_OUTCOME_AMBIGUOUS"
        for script, code, sends in [([429, 200], None, 2), ([404], "ERR_HTTP_STATUS", 1), ([503], unknown, 1),
                                    ([408], unknown, 1), ([DROP], unknown, 1), ([429, DROP], unknown, 2),
                                    ([(200, {"Content-Type": "application/json"}, b"{")], unknown, 1)]:
            self.assertEqual((self.call(*script).get("code"), len(self.partner.seen)), (code, sends), script)

    def test_tls_verifies_the_authority_and_the_name(self):
        certificate, key = self.folder / "certificate.pem", self.folder / "key.pem"
        subprocess.run(["openssl", "req", "-x509", "-newkey", "ed25519", "-nodes", "-subj", "/CN=test",
                        "-addext", "subjectAltName=IP:127.0.0.1", "-keyout", key, "-out", certificate],
                       check=True, capture_output=True)
        tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        tls.load_cert_chain(certificate, key)
        self.partner = self.start_partner(tls)
        self.configure()
        self.assertEqual(self.call()["code"], "SSL_ERROR")
        self.configure(env={"SSL_CERT_FILE": str(certificate)})
        self.assertEqual(self.call(201)["status"], 201)
        other_name = self.partner.url.replace("127.0.0.1", "localhost")
        self.assertEqual(self.call(url=other_name)["code"], "SSL_ERROR")


if __name__ == "__main__":
    unittest.main()
