"""JWTs that npm's jose makes, against a secret, a public key and a JWKS URL."""
import base64
import json
import subprocess
import threading
import time
import unittest
from concurrent.futures import ThreadPoolExecutor

from ebb_changes import Partner
from ebb_support import free_port, wait_for
from guarded import (ADA, API_KEY, SECRET, GuardedTest, bearer, claims, guarded_by, hs256, jwt, sign,
                     skip_without_packages)


def base64url(value):
    return base64.urlsafe_b64encode(json.dumps(value).encode()).decode().rstrip("=")


class Key:
    def __init__(self, algorithm, name=None):
        pair = sign("keyPair", algorithm)
        self.header = {"alg": algorithm} | ({"kid": name} if name else {})
        self.pem, self.private, self.jwk = pair["pem"], pair["private"], pair["public"] | self.header

    def token(self, header=None, **changes):
        return bearer(sign("token", self.header | (header or {}), claims(**changes), self.private))


class TokenTest(GuardedTest):
    def guard(self, **fields):
        self.app = self.site(guarded_by(jwt(**fields)))

    def get(self, headers):
        return self.app.request("GET", "/", headers=headers)


class Claims(TokenTest):
    def test_claims_reach_cel_and_the_token_does_not(self):
        self.guard(secret=SECRET)
        sent = claims(roles=["admin"], tenant=2**53 - 1, name="Åsa")
        request = self.get(bearer(sign("token", {"alg": "HS256"}, sent, SECRET))).json
        self.assertEqual(request["caller"], {"type": "jwt", "id": "ada", "claims": sent})
        self.assertNotIn("authorization", request["headers"])
        self.assertIsNone(self.get(hs256(sub=None)).json["caller"]["id"])

    def test_challenges(self):
        self.guard(secret=SECRET)
        self.assertEqual(self.get({}).headers["www-authenticate"], 'Bearer realm="api"')
        self.assertEqual(self.get(hs256(exp=1)).headers["www-authenticate"],
                         'Bearer realm="api", error="invalid_token", error_description="The token has expired"')

    def test_wrong_claims(self):
        self.guard(secret=SECRET)
        now = int(time.time())
        for changes, phrase in [
                ({"exp": now - 10}, "expired"), ({"exp": None}, "no time of expiry"), ({"exp": "never"}, "no time"),
                ({"nbf": now + 500}, "not valid yet"), ({"nbf": "now"}, "not valid yet"),
                ({"iss": None}, "issuer"), ({"iss": "https://login.example/"}, "issuer"),
                ({"aud": None}, "audience"), ({"aud": "shopping"}, "audience"), ({"aud": ["a", "b"]}, "audience"),
                ({"aud": []}, "audience"), ({"sub": 7}, "subject")]:
            self.assert_refused(self.get(hs256(**changes)), phrase)
        for changes in [{"aud": ["a", "shop"]}, {"nbf": now}, {"exp": now + 500.5}]:
            self.assertEqual(self.get(hs256(**changes)).status, 200, changes)

    def test_a_token_that_was_accepted_is_refused_once_it_has_expired(self):
        self.guard(secret=SECRET, clockTolerance="0s")
        headers = wait_for(lambda: self.get(fresh := hs256(exp=time.time() + 1)).status == 200 and fresh)
        wait_for(lambda: self.get(headers).status == 401)

    def test_tolerance_rotation_and_no_audience(self):
        self.guard(secret=[SECRET, SECRET.upper()], clockTolerance="10m", audience=None, issuer=None)
        for changes in [{"exp": time.time() - 300}, {"nbf": time.time() + 300}, {"secret": SECRET.upper()}]:
            self.assertEqual(self.get(hs256(aud=None, **changes)).status, 200, changes)
        self.assert_refused(self.get(hs256()), "audience")


class Signatures(TokenTest):
    def test_forged_and_unsigned_tokens(self):
        self.guard(secret=SECRET)
        header, payload, signature = hs256()["authorization"].split()[1].split(".")
        for token, phrase in [
                (sign("unsignedToken", claims()), "algorithm"),
                *((f"{base64url(other)}.{payload}.{signature}", "algorithm")
                  for other in [{"alg": "none"}, {"alg": "None"}, {"alg": "hs256"}, {"alg": ["HS256"]}, {}]),
                (sign("token", {"alg": "HS384"}, claims(), SECRET), "algorithm"),
                (sign("token", {"alg": "HS256", "crit": ["x"], "x": 1}, claims(), SECRET), "extension"),
                (sign("token", {"alg": "HS256"}, claims(), SECRET.upper()), "known key"),
                (f"{header}.{payload}.", "known key"), (f"{header}.{payload}.{signature[:-3]}", "known key"),
                (f"{header}.{base64url(claims(sub='bob'))}.{signature}", "known key"),
                *((malformed, "not a signed JWT") for malformed in [
                    "x", "..", f"{header}.{payload}", f"{header}.{payload}.{signature}.", f"{header}.W10.{signature}",
                    f"{header}.{payload}.{signature}=", f"{header}.{payload}.\xff", "W1tb" * 3000 + ".e30."])]:
            self.assert_refused(self.get(bearer(token)), phrase)
        self.assertNotIn(payload, self.app.log)

    def test_public_keys(self):
        for algorithm, other in [("RS256", "ES256"), ("ES256", "RS256")]:
            key, stranger = Key(algorithm), Key(algorithm)
            self.guard(publicKey=key.pem.replace("\n", "\r\n"))
            self.assertEqual(self.get(key.token({"kid": "any"})).status, 200)
            for forged in [stranger.token(), stranger.token({"jwk": stranger.jwk}), Key(other).token()]:
                self.assert_refused(self.get(forged), "known key")

    def test_a_token_cannot_choose_its_algorithm(self):
        key = Key("RS256")
        self.guard(publicKey=key.pem)
        for forged in [hs256(key.pem), hs256(key.pem + "\n"), key.token({"alg": "RS384"}), key.token({"alg": "PS256"})]:
            self.assert_refused(self.get(forged), "algorithm")

    def test_what_stops_the_start(self):
        key = Key("ES256")
        private = subprocess.check_output(["openssl", "genrsa", "1024"])
        weak = subprocess.check_output(["openssl", "pkey", "-pubout"], input=private).decode()
        url = f"http://127.0.0.1:{free_port()}/"
        for fields, phrase in [
                ({"secret": ""}, "too short"), ({"secret": SECRET[:31]}, "32 bytes"), ({"secret": "x" * 1025}, "1024"),
                ({"secret": key.pem.strip()}, "publicKey"), ({"publicKey": weak}, "2048"),
                ({"publicKey": Key("ES384").pem}, "P-256"), ({"publicKey": ""}, "BEGIN PUBLIC KEY"),
                ({}, "jwksUrl"), ({"secret": SECRET, "publicKey": key.pem}, "exactly one"),
                ({"jwksUrl": url, "issuer": None}, "issuer"), ({"jwksUrl": url, "issuer": ""}, "issuer"),
                ({"jwksUrl": "keys.json"}, "jwksUrl"), ({"jwksUrl": url, "jwksCooldown": "0s"}, "jwksCooldown"),
                ({"secret": SECRET, "jwksMaxAge": "1h"}, "jwksUrl")]:
            with self.subTest(fields):
                self.assert_does_not_start(guarded_by(jwt(**fields)), phrase)


class PublishedKeys(TokenTest):
    @classmethod
    def setUpClass(cls):
        cls.old, cls.new = Key("RS256", "old"), Key("ES256", "new")

    def setUp(self):
        super().setUp()
        self.issuer = Partner()
        threading.Thread(target=self.issuer.serve_forever, args=[0.01], daemon=True).start()
        self.addCleanup(self.issuer.server_close)
        self.addCleanup(self.issuer.shutdown)
        self.url = self.issuer.url + "/keys"
        self.publish(self.old.jwk)

    def publish(self, *keys):
        self.issuer.script["keys"] = [(200, {}, json.dumps({"keys": keys}).encode())]

    def test_one_fetch_serves_all_and_unknown_ids_cause_no_more(self):
        self.guard(jwksUrl=self.url, jwksCooldown="1h")
        self.assertEqual(self.issuer.paths, [])
        tokens = [self.old.token()] * 20 + [self.old.token({"kid": f"k{n}", "jku": self.url}) for n in range(20)]
        with ThreadPoolExecutor(20) as pool:
            self.assertEqual([reply.status for reply in pool.map(self.get, tokens)], [200] * 20 + [401] * 20)
        self.assertEqual(self.issuer.paths, ["keys"])

    def test_a_new_key_is_fetched_and_the_old_one_goes(self):
        self.guard(jwksUrl=self.url, jwksCooldown="10ms")
        self.assertEqual(self.get(self.old.token()).status, 200)
        self.publish(self.new.jwk)
        wait_for(lambda: self.get(self.new.token()).status == 200)
        self.assert_refused(self.get(self.old.token()), "known key")

    def test_a_withdrawn_key_goes_when_it_is_too_old(self):
        self.guard(jwksUrl=self.url, jwksCooldown="10ms", jwksMaxAge="50ms")
        self.assertEqual(self.get(self.old.token()).status, 200)
        self.publish()
        wait_for(lambda: self.get(self.old.token()).status == 401)

    def test_an_outage_is_no_401(self):
        self.guard(jwksUrl=self.url, jwksCooldown="1ms", jwksMaxAge="1ms")
        known, unknown = self.old.token(), self.new.token()
        self.assertEqual(self.get(known).status, 200)
        for answer in [500, 404, (200, {}, b"<html>"), (200, {}, b"{}"), (200, {}, b'{"keys": []}' + b" " * 2**20)]:
            self.issuer.script["keys"] = [answer]
            fetches = len(self.issuer.requests)
            wait_for(lambda: self.assertEqual(self.get(known).status, 200) or len(self.issuer.requests) > fetches)
            reply = self.get(unknown)
            self.assertEqual((reply.status, reply.headers["retry-after"]), (503, "5"))
            self.assertNotIn("www-authenticate", reply.headers)
        self.publish(self.new.jwk)
        wait_for(lambda: self.get(unknown).status == 200)

    def test_a_failing_url_is_not_hammered(self):
        self.issuer.script["keys"] = [503]
        self.guard(jwksUrl=self.url, jwksCooldown="1h")
        self.assertEqual([self.get(self.old.token()).status for _ in range(5)], [503] * 5)
        self.assert_refused(self.get(self.old.token(exp=1)), "expired")
        self.assertEqual(self.issuer.paths, ["keys"])

    def test_an_outage_does_not_stop_the_other_choices(self):
        down = jwt(jwksUrl=f"http://127.0.0.1:{free_port()}/")
        self.app = self.site(guarded_by(f"[{down}, {jwt(jwksUrl=self.url, issuer='other')}, {API_KEY}]"))
        for headers, status in [(self.old.token(), 503), (self.old.token(iss="other"), 200),
                                (self.old.token() | ADA, 200)]:
            self.assertEqual(self.get(headers).status, status)

    def test_the_fault_that_is_told_is_that_of_the_tokens_own_issuer(self):
        self.app = self.site(guarded_by(f"[{jwt(secret=SECRET, issuer='a')}, {jwt(jwksUrl=self.url, issuer='b')}]"))
        self.assert_refused(self.get(self.old.token(iss="b", exp=1)), "expired")
        self.assert_refused(self.get(hs256(iss="a", exp=1)), "expired")
        self.assert_refused(self.get(hs256(iss="c")), "issuer")

    def test_keys_that_are_not_for_this_are_passed_over(self):
        shared = {"kty": "oct", "k": base64.urlsafe_b64encode(SECRET.encode()).decode().rstrip("=")}
        self.publish(7, {"kty": "RSA"}, shared, self.old.jwk | {"use": "enc"}, self.old.jwk | {"alg": "RS384"},
                     self.old.jwk | {"key_ops": ["encrypt"]}, self.new.jwk)
        self.guard(jwksUrl=self.url)
        self.assertEqual([self.get(token).status for token in [self.new.token(), self.old.token(), hs256()]],
                         [200, 401, 401])


if __name__ == "__main__":
    skip_without_packages()
    unittest.main()
