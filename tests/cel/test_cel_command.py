"""`ebb cel`."""
import unittest

from ebb_support import EbbTest


class CelCommand(EbbTest):
    def printed(self, *arguments):
        done = self.ebb("cel", "eval", *arguments)
        self.assertEqual(done.returncode, 0, done.stderr)
        return done.stdout

    def test_a_string_is_bare_unless_json_is_asked_for(self):
        self.assertEqual(self.printed("upper('a')"), "A\n")
        self.assertEqual(self.printed("upper('a')", "--json"), '"A"\n')

    def test_the_context_gives_variables_and_keeps_integers_exact(self):
        self.assertEqual(self.printed("[n + 1, s]", "--context", '{"n": 9007199254740992, "s": null}'),
                         "[9007199254740993,null]\n")

    def test_types_optionals_and_a_leading_dash(self):
        self.assertEqual(self.printed("type(1.0)"), "double\n")
        self.assertEqual(self.printed("{}.?a"), "null\n")
        self.assertEqual(self.printed("--", "-(1 + 1)"), "-2\n")

    def test_a_fault_is_named_on_standard_error(self):
        for arguments, code, said in ((["1 +"], 1, "at byte 4"), (["x"], 1, "Unknown variable: x"),
                                      (["1", "--context", "{"], 1, "--context: invalid JSON"),
                                      (["1", "--context", "[]"], 2, "JSON object"), ([], 2, "EXPR")):
            done = self.ebb("cel", "eval", *arguments)
            self.assertEqual((done.returncode, done.stdout), (code, ""), arguments)
            self.assertIn(said, done.stderr)

    def test_the_list_of_functions_marks_the_non_deterministic(self):
        lines = self.ebb("cel", "functions").stdout.splitlines()
        self.assertIn("upper(string): string", lines)
        marked = [line.split("(")[0] for line in lines if line.endswith("[non-deterministic]")]
        self.assertEqual(marked, "nowIso nowMillis nowSeconds today uuidv1 uuidv4 uuidv6 uuidv7".split())


if __name__ == "__main__":
    unittest.main()
