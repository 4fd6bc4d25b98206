"""Bodies of the type application/x-www-form-urlencoded."""
import unittest

from test_site import SiteTest, api

FORM = "application/x-www-form-urlencoded"
ECHO = 'returns: [{ status: 200, content: { application/json: { body: { got: !cel "request.body" } } } }]'
ROUTES = api(
    f"{{ request: {{ method: POST, path: / }}, {ECHO} }}",
    "{ request: { method: POST, path: /typed, schema: { body: { type: object, required: [count], properties: "
    f"{{ count: {{ type: integer }}, tags: {{ type: array }} }} }} }} }}, {ECHO} }}")


def post(app, body, path="/"):
    return app.request("POST", path, body, {"content-type": FORM + "; charset=UTF-8"})


class Forms(SiteTest):
    def test_fields_nest_and_a_schema_converts_them(self):
        app = self.site(ROUTES)
        self.assertEqual(post(app, "name=J%C3%BCrgen+K&card%5Bcvc%5D=123&tag[]=a&tag[]=b").json["got"],
                         {"name": "Jürgen K", "card": {"cvc": "123"}, "tag": ["a", "b"]})
        self.assertEqual(post(app, "").json["got"], {})
        self.assertEqual(post(app, "count=3&tags=a", "/typed").json["got"], {"count": 3, "tags": ["a"]})
        self.assertEqual(post(app, "count=many", "/typed").json["error"], "ValidationError")

    def test_what_cannot_be_read(self):
        app = self.site(ROUTES)
        for body in ["a=1&a[b]=2", "a=%FF", "a" + "[b]" * 33 + "=1", "a=1&" * 10_001]:
            reply = post(app, body)
            self.assertEqual((reply.status, reply.json["code"]), (400, "ERR_FORM_INVALID"), body[:20])
        self.assertEqual(post(app, "a=" + "1" * 2**20).status, 413)

    def test_a_server_that_lists_the_type_decides_for_itself(self):
        for parser, expected in [(f"contentType: {FORM}", "a=1"), ('contentType: "*"', "a=1"),
                                 (f"contentType: {FORM}, parser: {{ kind: Run.Value, value: mine }}", "mine")]:
            app = self.site(f"contentTypeParsers: [{{ {parser} }}]\n{ROUTES}")
            self.assertEqual(post(app, "a=1").json["got"], expected)


if __name__ == "__main__":
    unittest.main()
