"""What the entries of bundles make of requests, results and errors, and what the checker says of them."""
import base64
import json
import socket
import textwrap
import unittest

from ebb_support import EbbTest, free_port
from offering import MODERN, call, message, on_stdio

THROWER = """
    ---
    kind: Run.Sequence
    metadata: {name: thrower}
    steps:
      - {name: gone, if: !cel "inputs.what == 'gone'", then: [{name: a, throw: {code: GONE, message: It is gone.}}]}
      - {name: late, if: !cel "inputs.what == 'late'", then: [{name: b, throw: {code: LATE, data: {days: 2}}}]}
      - {name: other, throw: {code: OTHER, message: !cel "'No ' + inputs.what"}}
    """
FAILING = """
    - name: fail
      argumentsSchema: {}
      handler: !ref thrower
      inputs: !cel request.arguments
      result: {content: []}
      catches:
        - {code: GONE, error: {code: 1, message: !cel error.message}}
        - {code: LATE, when: !cel error.data.days > 5, error: {code: 2, message: Too late.}}
        - {code: LATE, error: {code: 3, message: Late., data: !cel error.data}}
    """


def tool(fields="", schema="{}", result="{content: [], structuredContent: !cel result}", name="it"):
    return f"""
        - {{name: {name}, argumentsSchema: {schema}, handler: *same, inputs: !cel request.arguments,
           result: {result}, {fields}}}
        """


class EntryTest(EbbTest):
    def answers(self, manifest, *messages):
        numbered = "".join(json.dumps({**item, "id": id}) + "\n" for id, item in enumerate(messages))
        self.done = self.ebb("run", self.write("telo.yaml", manifest), stdin=numbered)
        self.assertEqual(self.done.returncode, 0, self.done.stderr)
        answers = sorted(map(json.loads, self.done.stdout.splitlines()), key=lambda answer: answer["id"])
        return [answer.get("result", answer.get("error")) for answer in answers]

    def refused(self, command, manifest, *phrases):
        done = self.ebb(command, self.write("telo.yaml", manifest))
        self.assertEqual(done.returncode, 1, done.stdout + done.stderr)
        for phrase in phrases:
            self.assertIn(phrase, done.stdout + done.stderr)


class Tools(EntryTest):
    def test_arguments_are_checked_as_2020_12_and_the_model_is_told_why(self):
        schema = "{properties: {at: {prefixItems: [{type: integer}]}, n: {default: 3}}, unevaluatedProperties: false}"
        listed, good, bad = self.answers(on_stdio(tool(schema=schema)), message("tools/list"), call("it", at=[1]),
                                         call("it", at=["x"], more=1))
        self.assertEqual(listed["tools"][2]["inputSchema"]["type"], "object")
        self.assertEqual(good["structuredContent"], {"at": [1], "n": 3})
        self.assertTrue(bad["isError"])
        self.assertEqual(bad["content"][0]["text"],
                         "Invalid arguments: /at/0 must be integer (got string); /more is not allowed")

    def test_a_named_type_is_listed_whole(self):
        rest = "---\nkind: Telo.JsonSchema\nmetadata: {name: Seat}\nschema: {type: string}"
        manifest = on_stdio(tool(schema="{properties: {seat: !ref Seat}}"), rest)
        listed, bad = self.answers(manifest, message("tools/list"), call("it", seat=1))
        self.assertEqual(listed["tools"][2]["inputSchema"]["$defs"], {"Seat": {"type": "string"}})
        self.assertTrue(bad["isError"])

    def test_catches_select_by_code_and_condition(self):
        gone, late, other, broken = self.answers(on_stdio(FAILING, THROWER), call("fail", what="gone"),
                                                 call("fail", what="late"), call("fail", what="luck"), call("fail"))
        self.assertEqual(gone, {"code": 1, "message": "It is gone."})
        self.assertEqual(late, {"code": 3, "message": "Late.", "data": {"days": 2}})
        self.assertEqual(other, {"code": -32603, "message": "No luck", "data": {"code": "OTHER"}})
        self.assertEqual(broken["data"], {"code": "INTERNAL_ERROR"})
        self.assertNotIn("inputs.what", broken["message"])
        self.assertIn("inputs.what", self.done.stderr)

    def test_a_secret_reaches_no_error(self):
        manifest = on_stdio(FAILING.replace("Late.", "!cel secrets.key"), THROWER).replace(
            "targets:", "secrets: {key: {env: UNSET_KEY, type: string, default: hunter22}}\ntargets:")
        answers = self.answers(manifest, call("fail", what="hunter22"), call("fail", what="late"))
        self.assertEqual([answer["message"] for answer in answers], ["No [redacted]", "[redacted]"])

    def test_a_result_that_a_client_could_not_take_is_an_error(self):
        tools = (tool(result="{content: [{type: text, text: !cel result.n}]}")
                 + tool("outputSchema: {required: [id]}", name="typed")
                 + tool(result="{content: [{type: resource_link, uri: 'a:b'}]}", name="link"))
        text, typed, link = self.answers(on_stdio(tools), call("it", n=1), call("typed"), call("link"))
        self.assertEqual(text["data"], {"code": "ERR_MCP_RESULT_INVALID"})
        self.assertIn("/content/0/text must be string", text["message"])
        self.assertRegex(link["message"], "invalid: /content/0 is missing required property 'name'$")
        self.assertIn("structuredContent is invalid", typed["message"])

    def test_only_a_modern_client_gets_structured_content_that_is_no_object(self):
        manifest = on_stdio(tool(result="{content: [], structuredContent: !cel result.it}"))
        null, listed, modern = self.answers(manifest, call("it", it=None), call("it", it=[1]),
                                            message("tools/call", name="it", arguments={"it": [1]}, _meta=MODERN))
        self.assertEqual(null, {"content": []})
        self.assertIn("structuredContent must be an object", listed["message"])
        self.assertEqual(modern["structuredContent"], [1])

    def test_a_result_that_is_not_data_does_not_read_as_a_failed_call(self):
        streaming = tool().replace("*same", "{kind: Stream.Of, items: [1]}")
        self.assertRegex(self.answers(on_stdio(streaming), call("it"))[0]["message"], "^The handler has done its work")

    def test_an_error_says_if_the_work_was_done_or_may_have_been(self):
        lost = """
            - {name: lost, argumentsSchema: {}, result: {content: []},
               inputs: {method: POST, url: !cel request.arguments.url},
               catches: [{code: NONE, error: {code: 1, message: m}}],
               handler: {kind: Web.Request, client: {kind: Web.Client, timeout: 200}}}
            """
        tools = textwrap.dedent(tool(result="{content: !cel result.absent}")) + textwrap.dedent(lost)
        manifest = on_stdio(tools).replace("imports: {", "imports: {Web: 'ebb:http-client', ")
        with socket.create_server(("127.0.0.1", 0)) as deaf:
            ports = deaf.getsockname()[1], free_port()
            done, unknown, unsent = self.answers(manifest, call("it"),
                                                 *(call("lost", url=f"http://127.0.0.1:{port}") for port in ports))
        self.assertRegex(done["message"], "^The handler has done its work")
        self.assertNotIn("absent", done["message"])
        self.assertRegex(unknown["message"], "^The call may have taken effect")
        self.assertRegex(unsent["message"], "^POST")

    def test_malformed_requests_are_invalid_params(self):
        answers = self.answers(on_stdio(), call("absent"), message("tools/call"),
                               message("tools/call", name="echo", arguments=[]), {**call("echo"), "params": 7})
        self.assertEqual([answer["code"] for answer in answers], [-32602] * 4)

    def test_the_session_is_the_process_and_a_modern_client_introduces_itself_each_time(self):
        manifest = on_stdio(tool(result="{content: [], structuredContent: !cel request.session}"))
        _, legacy, modern = self.answers(
            manifest, message("initialize", clientInfo={"name": "old"}), call("it"),
            message("tools/call", name="it", _meta={**MODERN, "io.modelcontextprotocol/clientInfo": {"name": "new"}}))
        sessions = legacy["structuredContent"], modern["structuredContent"]
        self.assertEqual([session["clientInfo"]["name"] for session in sessions], ["old", "new"])
        self.assertEqual({len(session["id"]) for session in sessions}, {36})

    def test_initialize_agrees_on_an_old_revision_and_offers_its_own_for_an_unknown_one(self):
        answers = self.answers(on_stdio(), message("initialize", protocolVersion="2024-11-05"),
                               message("initialize", protocolVersion="2031-01-01"))
        self.assertEqual([answer["protocolVersion"] for answer in answers], ["2024-11-05", "2025-11-25"])

    def test_an_answer_must_fit_its_form_wherever_it_comes_from(self):
        form = "{type: object, required: [n], properties: {n: {type: integer}}}"
        manifest = on_stdio(tool(f"ask: {{q: {{method: elicitation/create, params: {{requestedSchema: {form}}}}}}}"))
        wrong = {"q": {"action": "accept", "content": {"n": "x"}}}
        state = base64.b64encode(json.dumps(wrong).encode()).decode()
        *invalid, unable = self.answers(manifest, message("tools/call", name="it", inputResponses=wrong, _meta=MODERN),
                                        message("tools/call", name="it", requestState=state, _meta=MODERN), call("it"))
        self.assertEqual([answer["message"] for answer in invalid],
                         ["The answer to 'q' is invalid: /n must be integer (got string)"] * 2)
        self.assertIn('capability {"elicitation":{}}', unable["message"])

    def test_a_modern_client_gets_a_question_only_after_the_answers_that_it_reads(self):
        ask = """ask: {sure: {method: elicitation/create}, why: {method: elicitation/create,
                       when: !cel "request.answers.sure.action == 'accept'"}, where: {method: roots/list}}"""
        meta = {**MODERN, "io.modelcontextprotocol/clientCapabilities": {"elicitation": {}, "roots": {}}}
        answers = self.answers(on_stdio(tool(ask)), *(
            message("tools/call", name="it", inputResponses=given, _meta=meta)
            for given in ({}, {"sure": {"action": "accept"}}, {"sure": {"action": "decline"}})))
        self.assertEqual([list(answer["inputRequests"]) for answer in answers], [["sure"], ["why", "where"], ["where"]])

    def test_a_question_does_not_outlast_the_input(self):
        _, question, unanswered = self.answers(on_stdio(tool("ask: {q: {method: roots/list}}")),
                                               message("initialize", capabilities={"roots": {}}), call("it"))
        self.assertIsNone(question)
        self.assertIn("can no longer answer roots/list", unanswered["message"])


class ResourcesAndPrompts(EntryTest):
    BUNDLES = """
        ---
        kind: Mcp.Resources
        metadata: {name: Files}
        entries:
          - uriTemplate: "f://{drive}.d/{+path}"
            <<: &any {name: file, handler: {kind: Run.Value, value: {}}, inputs: {}}
            mimeType: text/plain
            result: {contents: [{text: !cel json(request.arguments)}]}
          - {<<: *any, uri: "f://c.d/fixed", result: {contents: [{blob: !cel "b'hi'"}]}}
        ---
        kind: Mcp.Prompts
        metadata: {name: Prompts}
        entries:
          - name: visit
            arguments: [{name: city, required: true, suggestions: [Paris, Porto, Rome]}]
            handler: {kind: Run.Value, value: {}}
            inputs: {}
            result: {messages: [{role: user, content: {type: text, text: !cel request.arguments.city}}]}
        """
    MANIFEST = on_stdio(rest=BUNDLES, fields="resources: [!ref Files]\nprompts: [!ref Prompts]")

    def test_a_uri_wins_over_a_template_whose_variables_are_decoded(self):
        uris = "f://c.d/a%20b/c", "f://c.d/fixed", "f://cxd/a", "f://c.d/%ff"
        matched, fixed, *absent = self.answers(self.MANIFEST, *(message("resources/read", uri=uri) for uri in uris))
        self.assertEqual(matched["contents"],
                         [{"uri": uris[0], "mimeType": "text/plain", "text": '{"drive":"c","path":"a b/c"}'}])
        self.assertEqual(fixed["contents"], [{"uri": uris[1], "blob": "aGk="}])
        self.assertEqual([answer["code"] for answer in absent], [-32002, -32002])

    def test_a_prompt_needs_its_arguments_and_completes_them(self):
        missing, completed = self.answers(
            self.MANIFEST, message("prompts/get", name="visit"),
            message("completion/complete", ref={"type": "ref/prompt", "name": "visit"},
                    argument={"name": "city", "value": "p"}))
        self.assertEqual(missing["code"], -32602)
        self.assertEqual(completed["completion"]["values"], ["Paris", "Porto"])

    def test_a_template_that_cannot_be_matched_is_named(self):
        self.refused("check", self.MANIFEST.replace("{+path}", "{?q}"), "ERR_MCP_TEMPLATE_INVALID", "'{?q}'")


class Checks(EntryTest):
    def test_a_schema_that_cannot_be_used_is_named(self):
        self.refused("check", on_stdio(tool(schema="{not: {$dynamicRef: '#a'}}")), "/not/$dynamicRef")
        self.refused("check", on_stdio(tool(schema="{type: array}")), "entries[2].argumentsSchema", "'object'")
        self.refused("run", on_stdio(tool(schema="{properties: {a: {type: number, x-mcp-header: A}}}")), "x-mcp-header")

    def test_a_name_is_offered_once(self):
        self.refused("run", on_stdio(tool(name="echo")), "'echo' is offered twice: by 'Tools' and by 'Tools'")

    def test_a_code_that_no_entry_takes_is_a_warning(self):
        done = self.ebb("check", self.write("telo.yaml", on_stdio(FAILING, THROWER)))
        self.assertEqual(done.returncode, 0, done.stdout)
        self.assertIn("can throw what no catches: entry handles: 'OTHER'", done.stdout)

    def test_a_handler_is_outside_every_zone(self):
        tools = "- {name: it, argumentsSchema: {}, handler: !ref write, inputs: {sql: x}, result: {content: []}}"
        self.refused("check", on_stdio(tools, """
            ---
            {kind: SQLite.Connection, metadata: {name: db}, file: ':memory:'}
            ---
            {kind: Sql.Command, metadata: {name: write}, connection: !ref db, transaction: !ref atomic}
            ---
            {kind: Sql.Transaction, metadata: {name: atomic}, connection: !ref db, steps: !ref write}
            """), "ZONE_REQUIREMENT_UNSATISFIED", "inbound")


if __name__ == "__main__":
    unittest.main()
