"""API keys, and where `auth` holds: on each kind of mount, on routes, under CORS and in OpenAPI."""
import json
import socket
import unittest
from pathlib import Path

from ebb_browser import Browser
from ebb_support import PATIENCE
from guarded import ADA, API_KEY, BOB, ECHO, KEYS, SECRET, GuardedTest, api, bearer, echo_route, guarded_by, jwt

STAFF = f"---\n{{ metadata: {{ name: staff }}, kind: Http.ApiKey, keys: {json.dumps(KEYS)} }}\n"


def api_key(**fields):
    return json.dumps({"kind": "Http.ApiKey", **fields})


class ApiKeys(GuardedTest):
    def test_the_caller_is_the_name_of_the_key_which_itself_goes_nowhere(self):
        app = self.site(guarded_by(API_KEY))
        for name, headers in [("ada", ADA), ("bob", BOB)]:
            reply = app.request("GET", "/", headers=headers)
            self.assertEqual(reply.json["caller"], {"type": "apiKey", "id": name, "claims": {}})
            self.assertEqual(reply.headers["cache-control"], "private")
            self.assertNotIn(KEYS[name], reply.body.decode() + app.log)

    def test_a_schema_may_require_the_header(self):
        route = f"{{ request: {{ method: GET, path: /, schema: {{ headers: {{ required: [X-Api-Key] }} }} }}, {ECHO} }}"
        app = self.site(f"mounts: [{{ auth: {API_KEY}, mount: {api(route)} }}]")
        self.assertNotIn("x-api-key", app.request("GET", "/", headers=ADA).json["headers"])

    def test_missing_and_wrong_keys(self):
        app = self.site(guarded_by(API_KEY))
        for headers in [{}, {"x-api-key": ""}, bearer(KEYS["ada"])]:
            self.assert_refused(app.request("GET", "/", headers=headers), "no credentials")
        for key in ["ada", KEYS["ada"][:-1], KEYS["ada"] + "0", KEYS["ada"].upper(), "\xff"]:
            reply = app.request("GET", "/", headers={"x-api-key": key})
            self.assert_refused(reply, "not known")
            self.assertEqual(reply.headers["www-authenticate"], 'ApiKey realm="api", header="x-api-key"')
        self.assertEqual(app.request("HEAD", "/").status, 401)
        self.assertEqual(app.request("GET", "/", headers={**ADA, "X-Api-Key": KEYS["bob"]}).status, 401)

    def test_a_bearer_key_that_is_being_rotated(self):
        app = self.site(guarded_by(api_key(header="Authorization", keys={"ada": list(KEYS.values())})))
        for value in ["Bearer " + KEYS["ada"], "bearer  " + KEYS["bob"]]:
            self.assertEqual(app.request("GET", "/", headers={"authorization": value}).json["caller"]["id"], "ada")
        for headers in [{}, {"authorization": KEYS["ada"]}, {"authorization": "Basic " + KEYS["ada"]}]:
            self.assertEqual(app.request("GET", "/", headers=headers).headers["www-authenticate"], 'Bearer realm="api"')

    def test_bad_keys_stop_the_start(self):
        for keys, phrase in [({"ada": ""}, "too short"), ({"ada": "fifteen letters"}, "at least 16 bytes"),
                             ({"ada": "secrets.theKeyOfAda"}, "!cel"), ({"ada": "${THE_KEY_OF_ADA}"}, "!cel"),
                             ({"header": "X-Tickets-Api-Key"}, "beside `keys`"),
                             ({"ada": []}, "no secret"), ({"ada": KEYS["ada"] + "\r\n"}, "line break"),
                             ({"ada": KEYS["ada"], "bob": KEYS["ada"]}, "'ada' has the same key"), ({}, "keys")]:
            self.assert_does_not_start(guarded_by(api_key(keys=keys)), phrase)

    def test_what_is_no_authenticator_stops_the_start(self):
        for auth in ["null", "false", "none", "{}", "[null]", "{ kind: Run.Value, value: 1 }",
                     "[{ kind: Run.Value, value: 1 }]", '!cel "null"']:
            with self.subTest(auth):
                self.assert_does_not_start(guarded_by(auth), "auth")

    def test_a_guard_where_it_has_no_effect_stops_the_start(self):
        fallback = "mounts: []\nnotFoundHandler: { invoke: { kind: Run.Value, value: 1 }, %s }"
        for fields in ["auth: !ref staff\nmounts: []", fallback % "auth: !ref staff", fallback % "signature: {}",
                       "mounts: [{ mount: { kind: Http.Api, auth: !ref staff, routes: [] } }]",
                       "mounts: [{ mount: { kind: Http.Static, auth: !ref staff, root: . } }]"]:
            self.assert_does_not_start(f"{fields}\n{STAFF}", "HTTP_GUARD_MISPLACED")

    def test_only_a_jwt_loads_its_library(self):
        for auth, is_loaded in [(API_KEY, False), (jwt(secret=SECRET), True)]:
            app = self.site(guarded_by(auth))
            self.assertEqual("libjose" in Path(f"/proc/{app.process.pid}/maps").read_text(), is_loaded)


class Mounts(GuardedTest):
    imports = ', Crud: "ebb:crud", Sqlite: "ebb:sqlite", Mcp: "ebb:mcp-server"'

    def test_it_holds_for_each_kind_of_mount(self):
        self.write("public/a.txt", "text")
        app = self.site("""\
openapi: { info: { title: Shop, version: "1" } }
mounts:
  - { path: /files, auth: !ref staff, mount: { kind: Http.Static, root: public, maxAge: 60, spaFallback: true } }
  - { path: /docs, auth: !ref staff, mount: { kind: Http.Reference } }
  - { path: /mcp, auth: !ref staff, mount: { kind: Mcp.HttpEndpoint, serverInfo: { name: shop, version: "1" } } }
  - path: /todos
    auth: !ref staff
    mount:
      kind: Crud.Resource
      connection: { kind: Sqlite.Connection, file: ":memory:" }
      model: { kind: Telo.JsonSchema, schema: { type: object, required: [text], properties: { text: {} } } }
      singular: todo
      plural: todos
""" + STAFF)
        for method, path, status in [("GET", "/files/a.txt", 200), ("GET", "/files", 404), ("GET", "/docs/", 200),
                                     ("GET", "/docs/openapi.json", 200), ("GET", "/docs/openapi.yaml", 200),
                                     ("GET", "/mcp", 405), ("POST", "/mcp/", 415), ("POST", "/todos", 400),
                                     ("DELETE", "/todos/x", 400)]:
            self.assert_refused(app.request(method, path), "no credentials")
            self.assertEqual(app.request(method, path, headers=ADA).status, status, path)
        self.assertEqual(app.request("GET", "/files/a.txt", headers=ADA).headers["cache-control"],
                         "private, max-age=60")

    def test_a_route_replaces_what_its_mount_requires(self):
        routes = api(echo_route(path="/inherits"), echo_route("auth: []", path="/open"),
                     echo_route("auth: " + api_key(keys={"root": SECRET}), path="/own"))
        app = self.site("mounts: [{ path: /in, auth: !ref staff, mount: !ref api }, { path: /out, mount: !ref api }]\n"
                        f"---\n{{ metadata: {{ name: api }}, {routes[1:]}\n{STAFF}")
        for path, statuses in [("/in/inherits", [401, 200, 401]), ("/in/open", [200, 200, 200]),
                               ("/in/own", [401, 401, 200]), ("/out/inherits", [200, 200, 200]),
                               ("/out/own", [401, 401, 200])]:
            replies = [app.request("POST", path, headers=headers) for headers in [{}, ADA, {"x-api-key": SECRET}]]
            self.assertEqual([reply.status for reply in replies], statuses, path)
        self.assertNotIn("caller", app.request("POST", "/in/open", headers=ADA).json)

    def test_a_mount_that_a_template_makes(self):
        app = self.site(f"""
            mounts: [{{ auth: {API_KEY}, mount: {{ kind: Self.Echo }} }}]
            ---
            kind: Telo.Definition
            metadata: {{ name: Echo }}
            capability: Telo.Mount
            resources: [{{ metadata: {{ name: api }}, {api(echo_route())[1:]}]
            mount: api
        """)
        self.assertEqual([app.request("POST", "/", headers=headers).status for headers in [{}, ADA]], [401, 200])

    def test_it_comes_before_the_body(self):
        route = f"{{ request: {{ method: POST, path: /, schema: {{ body: {{ required: [a] }} }} }}, {ECHO} }}"
        app = self.site(f"mounts: [{{ auth: {API_KEY}, mount: {api(route)} }}]")
        for body, kind in [("{}", "application/json"), ("{", "application/json"), ("x", "image/png")]:
            self.assertEqual(app.request("POST", "/", body, {"content-type": kind}).status, 401)
        for expect in b"", b"Expect: 100-continue\r\n":
            with socket.create_connection(("127.0.0.1", app.port), PATIENCE) as link:
                link.sendall(b"POST / HTTP/1.1\r\nHost: a\r\nContent-Length: 99999999\r\n" + expect + b"\r\n")
                self.assertEqual(link.recv(12), b"HTTP/1.1 401")

    def test_preflights_pass_and_a_page_can_read_the_refusal(self):
        routes = api(echo_route(), echo_route(method="OPTIONS"))
        asking = {"origin": "https://a.example", "access-control-request-method": "POST",
                  "access-control-request-headers": "x-api-key"}
        for cors, status in [("{}", 204), ("{ preflightContinue: true }", 200)]:
            app = self.site(f"cors: {cors}\nmounts: [{{ auth: {API_KEY}, mount: {routes} }}]")
            reply = app.request("OPTIONS", "/", headers=asking)
            self.assertEqual((reply.status, reply.body, reply.headers["access-control-allow-headers"]),
                             (status, b"", "x-api-key"))
            refusal = app.request("POST", "/", headers={"origin": "https://a.example"})
            self.assertEqual((refusal.status, refusal.headers["access-control-allow-origin"]), (401, "*"))


class Documents(GuardedTest):
    def setUp(self):
        super().setUp()
        routes = api(echo_route(method="GET"), echo_route("auth: []", path="/open"))
        self.app = self.site(f"""
            openapi: {{ info: {{ title: Shop, version: "1" }} }}
            mounts:
              - {{ path: /docs, mount: {{ kind: Http.Reference }} }}
              - {{ auth: [{jwt(secret=SECRET)}, {API_KEY}], mount: {routes} }}
        """)

    def test_openapi(self):
        document = self.app.request("GET", "/docs/openapi.json").json
        self.assertEqual(document["components"]["securitySchemes"], {
            "jwt": {"type": "http", "scheme": "bearer", "bearerFormat": "JWT"},
            "apiKey.x-api-key": {"type": "apiKey", "in": "header", "name": "x-api-key"}})
        closed, opened = document["paths"]["/"]["get"], document["paths"]["/open"]["post"]
        self.assertEqual(closed["security"], [{"jwt": []}, {"apiKey.x-api-key": []}])
        self.assertCountEqual(closed["responses"]["401"]["content"]["application/json"]["schema"]["required"],
                              self.app.request("GET", "/").json)
        self.assertEqual(("security" in opened, list(opened["responses"])), (False, ["200"]))

    def test_each_choice_has_its_challenge(self):
        self.assertEqual(self.app.request("GET", "/").headers["www-authenticate"],
                         'Bearer realm="api", ApiKey realm="api", header="x-api-key"')

    def test_the_reference_page_sends_credentials_only_where_they_are_needed(self):
        browser = Browser()
        self.addCleanup(browser.close)
        browser.open(f"http://127.0.0.1:{self.app.port}/docs/")

        def send(method, expected):
            browser.click(f"[data-method={method}] button")
            browser.wait_for_text(f"[data-method={method}] output", expected)

        browser.click("[data-method=get] summary")
        browser.click("[data-method=post] summary")
        send("get", "no credentials")
        browser.fill("[data-header=x-api-key]", KEYS["bob"])
        send("get", '"id":"bob"')
        send("post", "user-agent")
        self.assertNotIn(KEYS["bob"], browser.texts("[data-method=post] output")[0])
        browser.fill("[data-scheme=jwt]", "a.b.c")
        send("get", "not a signed JWT")


if __name__ == "__main__":
    unittest.main()
