"""Request, Client and Credential against a scripted server on loopback."""
import gzip
import json
import unittest

from caller import CHANGE, DROP, HANG, RELAY, RETRY, CallerTest
from ebb_support import free_port


class RequestTest(CallerTest):
    def test_what_is_sent(self):
        self.configure(client="headers: { X-A: client, X-B: client }",
                       request="inputs: { url: /, method: put }")
        self.call(url="p q?a=1", query={"b": "x&y z"}, headers={"x-b": "call"}, body={"n": 1})
        method, path, headers, body = self.partner.seen[0]
        self.assertEqual((method, path, body), ("PUT", "/p%20q?a=1&b=x%26y+z", b'{"n":1}'))
        self.assertEqual([headers[name] for name in ["x-a", "x-b", "content-type"]],
                         ["client", "call", "application/json"])

    def test_a_query_may_hold_numbers_and_booleans(self):
        self.configure(client="credential: { kind: Self.Token }")
        self.call(query={"a": 52.2, "b": 21, "c": True})
        self.assertIn("a=52.2&b=21&c=true", self.partner.seen[0][1])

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

    def test_each_set_cookie_line_can_be_read(self):
        self.configure()
        lines = ["a=1; Expires=Wed, 21 Oct 2099 07:28:00 GMT", "b=2, c=3; HttpOnly"]
        response = self.call((200, {"Set-Cookie": lines}, b""))
        self.assertEqual((response["setCookies"], response["headers"]["set-cookie"]), (lines, ", ".join(lines)))
        self.assertEqual(list(self.call(200)), ["status", "headers", "body"])

    def test_json_past_a_limit_is_refused_by_its_name(self):
        self.configure()
        for body, code, words in [(b"[" * 140 + b"]" * 140, "ERR_INVALID_JSON", "more than 128 deep"),
                                  (b"[" + b"0," * 30_000_000 + b"0]", "ERR_HTTP_RESPONSE_TOO_LARGE",
                                   "more than 8000000 values")]:
            error = self.call((201, {"Content-Type": "application/json"}, body), method="POST")
            self.assertEqual((error["code"], error["data"]), (code, {"alreadyApplied": True}))
            self.assertIn(words, error["message"])
            self.assertNotIn("claims to be", error["message"])


if __name__ == "__main__":
    unittest.main()
