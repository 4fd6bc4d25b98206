"""What applications that were written for Telo rely on."""
import json
import textwrap
import unittest

from ebb_apps import AppTest

LIBRARY = "kind: Telo.Library\nmetadata: {name: Lib}\nimports: {Run: 'ebb:run', Http: 'ebb:http-server'}\n"
IMPORTER = """\
kind: Telo.Application
metadata: {name: App}
imports: {Console: 'ebb:console', Lib: %s}
targets:
  - {name: call, invoke: !ref Lib.entry}
  - {invoke: !ref Console.writeLine, inputs: {output: !cel json(steps.call.result)}}
"""
CARELESS_RESOURCES = """\
---
kind: Run.Sequence
metadata: {name: inner}
steps: [{name: old, invoke: {kind: Run.Value, name: seven}}]
outputs: {got: !cel steps.old.result}
---
{kind: Run.Value, metadata: {name: seven}, value: 7}
---
{kind: Run.Value, metadata: {name: stray}, value: 1, note: !cel module.name}
---
kind: Run.Sequence
metadata: {name: entry}
steps: [{name: inner, invoke: !ref inner}]
outputs: {got: !cel steps.inner.result.got}
---
kind: Run.Sequence
metadata: {name: unused}
steps: [{name: misspelt, value: !cel steps.nothing.result}, {name: fail, throw: {code: BOOM}}]
---
kind: Http.Api
metadata: {name: api}
routes: [{request: {method: GET, path: /}, handler: !ref unused, returns: [{status: 200}]}]
"""


def catching(step):
    """An application that prints the error of one step."""
    return textwrap.dedent("""\
        targets:
          - invoke:
              kind: Run.Sequence
              steps:
                - name: attempt
                  try: [%s]
                  catch: [{name: show, invoke: !ref Console.writeLine, inputs: {output: !cel json(error)}}]
        """) % step


class Libraries(AppTest):
    def import_library(self, text, entry="./lib/telo.yaml"):
        self.write("lib/telo.yaml", LIBRARY + text)
        return self.write("telo.yaml", IMPORTER % entry)

    def error_codes(self, path):
        diagnostics = json.loads(self.ebb("check", "--json", path).stdout)["diagnostics"]
        return [found["code"] for found in diagnostics if found["severity"] == "error"]

    def test_call_faults_in_private_resources_are_for_the_library_to_mend(self):
        app = self.import_library("exports: {resources: [entry]}\n" + CARELESS_RESOURCES)
        self.assertEqual(self.ebb("run", app).stdout, '{"got":7}\n')
        self.assertEqual(self.error_codes(app.parent / "lib"),
                         ["INVALID_REFERENCE_FORM", "CEL_IN_NON_EVAL_FIELD", "CEL_UNKNOWN_FIELD",
                          "UNCOVERED_THROW_CODE"])

    def test_an_exported_resource_is_checked_for_the_importer(self):
        app = self.import_library("exports: {resources: [entry, unused]}\n" + CARELESS_RESOURCES)
        self.assertEqual(self.error_codes(app), ["CEL_UNKNOWN_FIELD"])

    def test_an_input_of_another_type_is_passed_on_with_a_warning(self):
        app = self.import_library("variables: {size: {type: integer}}\nexports: {resources: [entry]}\n---\n"
                                  "{kind: Run.Value, metadata: {name: entry}, value: !cel variables.size}\n",
                                  "{source: ./lib, variables: {size: '5'}}")
        self.assertEqual(self.ebb("run", app).stdout, '"5"\n')
        self.assertIn("warning[SCHEMA_VIOLATION]", self.ebb("check", app).stdout)

    def test_a_template_reads_the_schema_of_a_type_that_it_is_given(self):
        app = self.import_library(textwrap.dedent("""\
            exports: {resources: [entry]}
            ---
            {kind: Telo.JsonSchema, metadata: {name: Row}, schema: {type: object, properties: {id: {}}}}
            ---
            {kind: Telo.JsonSchema, metadata: {name: Note}, extends: Row, schema: {properties: {text: {}}}}
            ---
            kind: Telo.Definition
            metadata: {name: Columns}
            capability: Telo.Invocable
            schema: {type: object, properties: {model: {x-telo-ref: {kind: Telo.Type, use: schema}}}}
            resources:
              - {kind: Run.Value, metadata: {name: names}, value: !cel keys(self.model.schema.properties)}
            invoke: names
            result: {columns: !cel result, kind: !cel self.kind}
            ---
            {kind: Self.Columns, metadata: {name: entry}, model: !ref Note}
            """))
        self.assertEqual(json.loads(self.ebb("run", app).stdout),
                         {"columns": ["id", "text"], "kind": "Self.Columns"})


class Errors(AppTest):
    def error_of(self, step):
        return json.loads(self.passes(catching(step)).stdout)

    def test_a_type_rule_gives_its_own_message(self):
        rule = "{condition: this.n > 0, code: NEGATIVE, message: must be positive}"
        contract = f"{{kind: Telo.JsonSchema, schema: {{type: object}}, rules: [{rule}]}}"
        error = self.error_of(
            f"{{name: a, invoke: {{kind: Run.Value, value: 1, inputType: {contract}}}, inputs: {{n: -1}}}}")
        self.assertEqual((error["code"], error["message"]), ("NEGATIVE", "must be positive"))

    def test_a_map_of_properties_is_short_for_a_closed_object(self):
        callee = "{kind: Run.Value, value: 1, inputType: {schema: {n: {type: integer}}}}"
        self.passes(f"targets: [{{invoke: {callee}, inputs: {{n: 1}}}}]\n")
        for inputs in ["{n: one}", "{}", "{n: 1, m: 2}"]:
            error = self.error_of(f"{{name: a, invoke: {callee}, inputs: {inputs}}}")
            self.assertEqual(error["code"], "ERR_INPUT_INVALID")

    def test_a_message_names_the_file_without_its_folder(self):
        error = self.error_of("{name: a, value: !cel inputs.absent}")
        self.assertRegex(error["message"], r"\(at telo\.yaml:\d+:\d+\)$")

    def test_an_invocable_is_not_passed_over_as_a_target(self):
        self.fails("targets: [!ref one]\n---\n{kind: Run.Value, metadata: {name: one}, value: 1}\n",
                   "ERR_RESOURCE_NOT_RUNNABLE", "- invoke: !ref one")

    def test_a_resource_cannot_have_the_name_of_the_application(self):
        self.fails("---\n{kind: Run.Value, metadata: {name: App}, value: 1}\n", "DUPLICATE_RESOURCE_NAME")


class OpenSchemas(AppTest):
    def test_a_query_may_declare_its_result(self):
        self.fails("""\
            targets:
              - invoke:
                  kind: Sql.Query
                  connection: {kind: SQLite.Connection, file: ":memory:"}
                  outputType: {kind: Telo.JsonSchema, schema: {type: object, required: [total]}}
                inputs: {sql: SELECT 1}
            """, "ERR_OUTPUT_INVALID", "'total'")

    def test_a_field_that_telo_passes_over_is_named_in_a_warning(self):
        app = self.write_app("---\nkind: Http.Server\nmetadata: {name: server}\nport: 1\nmounts: []\n"
                             "openapi: {info: {title: T, version: '1'}, servers: []}\n")
        done = self.ebb("check", app)
        self.assertEqual(done.returncode, 0)
        self.assertIn("nothing reads the field 'servers'", done.stdout)


class Patterns(AppTest):
    @staticmethod
    def matching(pattern, text, flags=""):
        inputs = json.dumps({"actual": text, "pattern": pattern, "flags": flags}, ensure_ascii=False)
        return f"targets: [{{invoke: !ref Assert.matches, inputs: {inputs}}}]\n"

    def test_look_around_and_back_references(self):
        for pattern, fits, misfit in [(r"^(?=.*\d)(?!x).{3}$", "aé1", "x12"), (r"(?<!a)b$", "cb", "cb\n"),
                                      (r"^(?<q>.)\k<q>\1$", "ééé", "éée"), (r"^(?<year>\d+)$", "12", "1a")]:
            with self.subTest(pattern):
                self.passes(self.matching(pattern, fits))
                self.fails(self.matching(pattern, misfit), "does not match")
        self.passes(self.matching("^a(?=b)", "x\nAB", "im"))

    def test_backtracking_has_a_limit(self):
        self.fails(self.matching("^(?=(a+)+$)", "a" * 60 + "b"), "ERR_PATTERN_TOO_COSTLY")

    def test_a_search_that_reads_the_text_again_for_each_match_is_stopped(self):
        search = "regexExtractAll(inputs.text, 'a*b|a')"
        self.fails(f'targets:\n  - invoke: {{kind: Run.Value, value: !cel "{search}"}}\n'
                   f"    inputs: {{text: {'a' * 500_000}}}\n", "ERR_CEL_LIMIT")


if __name__ == "__main__":
    unittest.main()
