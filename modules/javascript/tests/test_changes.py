"""What a script's end says about the change that it is part of."""
import json
import unittest

import yaml

from ebb_changes import FAULT, HANG, UNKNOWN, ChangeTest
from ebb_support import ROOT, free_port, skip_without_node

FAILED = "INTERNAL_ERROR"
POST = """
    const response = await fetch(url, { method: "POST", signal: AbortSignal.timeout(patience) });
    if (!response.ok) throw new Error("not charged", { cause: response });"""


class Changes(ChangeTest):
    def script(self, body, fields="", url=None, patience=60_000):
        code = json.dumps(f"async function main({{ url, patience }}, context) {{ {body} }}")
        inputs = json.dumps({"url": url or f"{self.partner.url}/pay", "patience": patience})
        return f"{{ name: script, invoke: {{ kind: JavaScript.Script, code: {code}, {fields} }}, inputs: {inputs} }}"

    def test_an_error_is_the_authors_word_that_nothing_changed(self):
        self.assertEqual(self.code_of_change(self.script("throw new InvokeError('MINE', 'no')")), "MINE")
        self.assertEqual(self.code_of_change(self.script(POST), pay=[402]), FAILED)
        self.assertEqual(self.code_of_change(self.script(POST, url=f"http://127.0.0.1:{free_port()}")), FAILED)

    def test_a_5xx_a_timeout_and_a_lost_answer_are_unknown(self):
        self.assertEqual(self.code_of_change(self.script(POST), pay=[503]), UNKNOWN)
        self.assertEqual(self.code_of_change(self.script(POST, patience=50), pay=[HANG]), UNKNOWN)
        cut_short = (200, {"Content-Length": 99}, b"{")
        self.assertEqual(self.code_of_change(self.script(POST + "await response.text();"), pay=[cut_short]), UNKNOWN)

    def test_so_is_an_error_that_wraps_one_or_says_so(self):
        wrapping = f"try {{ {POST} }} catch (cause) {{ throw new InvokeError('MINE', 'no', null, {{ cause }}) }}"
        self.assertEqual(self.code_of_change(self.script(wrapping), pay=[503]), UNKNOWN)
        self.assertEqual(self.code_of_change(self.script(f"throw new InvokeError('{UNKNOWN}', 'perhaps')")), UNKNOWN)

    def test_so_is_one_whose_data_has_the_status_or_the_cause(self):
        for data in ("{ status: error.cause.status }", "{ cause: error }", "{ cause: error.cause }"):
            carrying = self.script(f"try {{ {POST} }} catch (error) {{ throw new InvokeError('MINE', 'no', {data}) }}")
            with self.subTest(data):
                self.assertEqual(self.code_of_change(carrying, pay=[503]), UNKNOWN)
                self.assertEqual(self.code_of_change(carrying, pay=[402]), "MINE")

    def test_so_is_a_result_that_is_no_value(self):
        self.assertEqual(self.code_of_change(self.script("return { main }")), UNKNOWN)

    def test_so_is_an_error_after_the_script_said_that_it_had_applied_something(self):
        self.assertEqual(self.code_of_change(self.script("context.markApplied(); null.field")), UNKNOWN)

    def test_the_manuals_example_loses_no_change(self):
        booking = yaml.safe_load((ROOT / "docs/scripts.md").read_text().split("```yaml")[1].split("```")[0])
        inputs = json.dumps({"url": f"{self.partner.url}/pay", "room": 7})
        del booking["metadata"]
        step = f"{{ name: script, invoke: {json.dumps(booking)}, inputs: {inputs} }}"
        for answer, code in [(409, "NO_ROOM"), (503, UNKNOWN), ((200, {}, b"not JSON"), UNKNOWN)]:
            self.assertEqual(self.code_of_change(step, pay=[answer]), code)

    def test_a_script_that_returned_has_changed_something(self):
        self.assertEqual(self.code_of_change(self.script("return 1"), FAULT), UNKNOWN)

    def test_unless_it_is_read_only(self):
        plain_fault = self.code_of_change(FAULT)
        self.assertEqual(self.code_of_change(self.script("return 1", "readOnly: true"), FAULT), plain_fault)
        self.assertEqual(self.code_of_change(self.script(POST, "readOnly: true"), pay=[503]), FAILED)

    def test_a_script_knows_whether_it_is_inside_a_change(self):
        telling = self.script("throw new InvokeError(context.insideChange ? 'INSIDE' : 'OUTSIDE', '')")
        self.assertEqual((self.code_of_change(telling), self.error_of(telling)["code"]), ("INSIDE", "OUTSIDE"))

    def test_outside_a_change_an_error_stays_as_it_is(self):
        error = self.error_of(self.script(POST), pay=[503])
        self.assertEqual((error["code"], error["message"]), (FAILED, "not charged"))


skip_without_node()
unittest.main()
