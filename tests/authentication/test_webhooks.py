"""Signatures that the senders' own npm libraries make, and the raw body."""
import base64
import gzip
import hmac
import json
import time
import unittest

from guarded import API_KEY, ECHO, GuardedTest, api, echo_route, sign, skip_without_packages

SECRET, NEXT_SECRET = ("whsec_" + base64.b64encode(bytes(range(start, start + 24))).decode() for start in (0, 232))
BODY = '{ "id":"evt_1",\r\n "note": "für  dich", "amount": 1.50 }'
FORMS = ["standard", "stripe", "github"]


def signed(form, body=BODY, secret=SECRET, age=0):
    return sign(form, secret, body, int(time.time()) - age, "evt_1")


def signature(form, **fields):
    return "signature: " + json.dumps({"form": form, "secret": SECRET, **fields})


def mounted(*routes):
    return f"mounts: [{{ mount: {api(*routes)} }}]\n"


class WebhookTest(GuardedTest):
    def post(self, path, headers, body=BODY):
        return self.app.request("POST", "/" + path, body.encode() if isinstance(body, str) else body,
                                {"content-type": "application/json", **headers})


class Senders(WebhookTest):
    def setUp(self):
        super().setUp()
        routes = [echo_route(f"auth: [], {signature(form, secret=[SECRET, NEXT_SECRET])}", path="/" + form)
                  for form in FORMS]
        self.app = self.site(f"mounts: [{{ auth: {API_KEY}, mount: {api(*routes)} }}]")

    def test_a_signed_event_passes_with_its_id(self):
        for form in FORMS:
            for secret in SECRET, NEXT_SECRET:
                request = self.post(form, signed(form, secret=secret)).json
                self.assertEqual((request["body"], request["eventId"]), (json.loads(BODY), "evt_1"), form)
                self.assertNotIn("signature", str(list(request["headers"])))

    def test_unsigned_and_wrongly_signed(self):
        for form in FORMS:
            for other in [{}, *(signed(other) for other in FORMS if other != form)]:
                self.assert_refused(self.post(form, other), "no signature")
            self.assert_refused(self.post(form, signed(form, secret=SECRET.replace("A", "B"))), "not that of")
            self.assert_refused(self.post(form, signed(form), json.dumps(json.loads(BODY))), "not that of")
            cut = {name: value[:-2] if "signature" in name else value for name, value in signed(form).items()}
            self.assert_refused(self.post(form, cut), "not that of")

    def test_it_is_checked_before_the_body_is_parsed(self):
        for form in FORMS:
            self.assertEqual(self.post(form, signed(form), "{").status, 401)
            self.assertEqual(self.post(form, signed(form) | {"content-type": "image/png"}, "{").status, 401)
            self.assertEqual(self.post(form, signed(form, "{"), "{").status, 400)

    def test_a_replay_cannot_change_its_time_or_its_id(self):
        now = int(time.time())
        for form in "standard", "stripe":
            self.assertEqual(self.post(form, signed(form, age=200)).status, 200)
            for age in 310, -400:
                self.assert_refused(self.post(form, signed(form, age=age)), "too far from now")
        self.assert_refused(self.post("standard", signed("standard") | {"webhook-id": "evt_2"}), "not that of")
        old = signed("standard", age=900)
        self.assert_refused(self.post("standard", old | {"webhook-timestamp": str(now)}), "not that of")
        for text in "", "soon", "9" * 30, str(-2**63):
            self.assert_refused(self.post("standard", old | {"webhook-timestamp": text}), "time")
        then, digest = signed("stripe", age=900)["stripe-signature"].split(",")
        for header in f"t={now},{digest}", f"{then},t={now},{digest}", f"t={now},{then},{digest}", digest:
            self.assertEqual(self.post("stripe", {"stripe-signature": header}).status, 401)

    def test_one_right_signature_among_several_is_enough(self):
        headers = signed("standard")
        headers["webhook-signature"] = f"v1,AAAA v1a,BBBB {headers['webhook-signature']}"
        self.assertEqual(self.post("standard", headers).status, 200)
        good = signed("stripe")["stripe-signature"]
        self.assertEqual(self.post("stripe", {"stripe-signature": f"v1=00,{good},v0=00"}).status, 200)
        self.assertEqual(self.post("stripe", {"stripe-signature": good.replace("v1=", "v0=")}).status, 401)

    def test_a_form_and_a_compressed_body(self):
        form = "payload=%7B%7D"
        headers = signed("github", form) | {"content-type": "application/x-www-form-urlencoded"}
        self.assertEqual(self.post("github", headers, form).json["body"], {"payload": "{}"})
        reply = self.post("stripe", signed("stripe") | {"content-encoding": "gzip"}, gzip.compress(BODY.encode()))
        self.assertEqual(reply.json["body"], json.loads(BODY))


class Settings(WebhookTest):
    def test_the_plain_form(self):
        timed = signature("plain", header="X-Mac", prefix="v1=", algorithm="sha512", encoding="base64",
                          timestampHeader="X-Time", tolerance="1h")
        self.app = self.site(mounted(echo_route(signature("plain"), path="/bare"), echo_route(timed, path="/timed")))
        digest = hmac.digest(SECRET.encode(), BODY.encode(), "sha256").hex()
        for given, status in [(digest, 200), (digest.upper(), 200), (digest[::-1], 401), ("", 401)]:
            self.assertEqual(self.post("bare", {"x-signature": given}).status, status)
        self.assertNotIn("eventId", self.post("bare", {"x-signature": digest}).json)
        for age, status in [(3000, 200), (4000, 401)]:
            seconds = int(time.time()) - age
            digest = base64.b64encode(hmac.digest(SECRET.encode(), f"{seconds}.{BODY}".encode(), "sha512")).decode()
            self.assertEqual(self.post("timed", {"x-mac": "v1=" + digest, "x-time": seconds}).status, status)
            self.assertEqual(self.post("timed", {"x-mac": "v1=" + digest}).status, 401)

    def test_what_stops_the_start(self):
        for fields, phrase in [
                *((signature(form, secret=""), "too short") for form in [*FORMS, "plain"]),
                (signature("stripe", secret=None), "secret"), (signature("slack"), "form"),
                (signature("standard", secret="whsec_ is not base64"), "base64"),
                (signature("standard", secret="whsec_AAAAAAAAAAAA"), "16 bytes"),
                (signature("github", tolerance="5m"), "covers no time"), (signature("stripe", header="X"), "`plain`")]:
            self.assert_does_not_start(mounted(echo_route(fields)), phrase)

    def test_the_raw_body_beside_the_parsed_one(self):
        self.app = self.site(mounted(echo_route("rawBody: true", path="/raw"), echo_route(path="/plain")))
        request = self.post("raw", {}).json
        self.assertEqual((base64.b64decode(request["rawBody"]), request["body"]), (BODY.encode(), json.loads(BODY)))
        self.assertEqual(self.post("raw", {"content-type": "text/plain"}, b"\xff\0").json["rawBody"], "/wA=")
        self.assertNotIn("rawBody", self.post("plain", {}).json)

    def test_a_schema_does_not_take_the_id_away(self):
        schema = "schema: { body: { type: object, additionalProperties: false, properties: { amount: {} } } }"
        self.app = self.site(mounted(
            f"{{ request: {{ method: POST, path: /, {schema} }}, {signature('stripe')}, {ECHO} }}"))
        request = self.post("", signed("stripe")).json
        self.assertEqual((request["body"], request["eventId"]), ({"amount": 1.5}, "evt_1"))


class Handlers(WebhookTest):
    imports = ', Local: "ebb:durable-local", Journal: "ebb:durable-journal-file", Text: "ebb:plain-text-codec"'

    def test_a_prompt_replay_is_a_duplicate_to_deliver(self):
        self.app = self.site(mounted(f"""{{
              request: {{ method: POST, path: / }}, {signature('standard')}, handler: !ref paid,
              inputs: {{ id: !cel "request.eventId" }}, catches: [{{ status: 400 }}],
              returns: [{{ status: 200, content: {{ application/json: {{}} }} }}] }}""") + """---
kind: Local.Deliver
metadata: { name: paid }
journal: { kind: Journal.Journal, directory: runs }
token: payment
keep: 1h
id: !cel "inputs.id"
""")
        headers = signed("standard")
        self.assertEqual([self.post("", headers).json for _ in range(2)],
                         [{"delivered": True, "kept": True}, {"delivered": False, "reason": "duplicate"}])

    def test_a_streamed_body_is_verified_whole_first(self):
        self.app = self.site(mounted(f"""{{
              request: {{ method: POST, path: / }}, {signature('github')}, handler: {{ kind: Text.Decoder }},
              inputs: {{ input: !cel "request.body" }},
              returns: [{{ status: 200, content: {{ application/json: {{}} }} }}] }}"""))
        headers = signed("github") | {"content-type": "multipart/mixed; boundary=x"}
        self.assertEqual(self.post("", headers).json, {"text": BODY})
        self.assertEqual(self.post("", headers, "other").status, 401)


if __name__ == "__main__":
    skip_without_packages()
    unittest.main()
