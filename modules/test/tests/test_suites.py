"""`ebb test` and Test.Suite."""
import re
import unittest

from ebb_apps import AppTest
from ebb_support import free_port, wait_for

ENDLESS = """
    ports: {http: {env: PORT}}
    targets: [ !ref server, {invoke: !ref Console.writeLine, inputs: {output: started}} ]
    ---
    {kind: Http.Server, metadata: {name: server}, host: 127.0.0.1, port: !cel ports.http, mounts: []}
    """


def verdicts(output):
    return sorted(re.findall(r"^(PASS|FAIL) (.*) \(\d+ ms\)$", output, re.M))


class WithTests(AppTest):
    def add_test(self, name, actual="1"):
        self.write_app(f"""
            variables: {{given: {{env: GIVEN, type: integer, default: 0}}}}
            targets:
              - {{invoke: !ref Console.writeLine, inputs: {{output: 'output of {name}'}}}}
              - {{invoke: !ref Assert.equals, inputs: {{actual: !cel '{actual}', expected: 1}}}}
            """, name)


class Command(WithTests):
    def test_it_finds_tests_folders_and_skips_fixtures(self):
        for name in ["tests/a.yaml", "lib/tests/é b.yaml"]:
            self.add_test(name)
        for name in ["telo.yaml", "tests/__fixtures__/tests/c.yaml", "node_modules/x/tests/d.yaml"]:
            self.add_test(name, "2")
        done = self.ebb("test", ".")
        self.assertEqual(done.returncode, 0, done.stdout + done.stderr)
        self.assertEqual(verdicts(done.stdout), [("PASS", "lib/tests/é b.yaml"), ("PASS", "tests/a.yaml")])
        self.assertIn("2 passed, 0 failed", done.stdout)

    def test_a_folder_of_manifests_and_a_file_in_it_run_once_each(self):
        for folder in ["tests", "cases"]:
            self.add_test(f"{folder}/a.yaml")
            self.add_test(f"{folder}/b.yaml")
            done = self.ebb("test", folder, f"./{folder}/a.yaml")
            self.assertEqual(verdicts(done.stdout), [("PASS", f"{folder}/{name}.yaml") for name in "ab"])

    def test_only_failures_show_their_output(self):
        self.add_test("tests/good.yaml")
        self.add_test("tests/bad.yaml", "2")
        self.write("tests/broken.yaml", "kind: [")
        done = self.ebb("test", "tests", "absent.yaml")
        self.assertEqual(done.returncode, 1)
        self.assertIn("1 passed, 3 failed", done.stdout)
        self.assertIn("    output of tests/bad.yaml", done.stdout)
        self.assertIn("expected 1, got 2", done.stdout)
        self.assertNotIn("output of tests/good.yaml", done.stdout + done.stderr)

    def test_a_lone_test_shows_its_output(self):
        self.add_test("tests/good.yaml")
        self.add_test("tests/bad.yaml", "2")
        done = self.ebb("test", ".", "--filter", "good")
        self.assertEqual(done.returncode, 0, done.stdout)
        self.assertIn("output of tests/good.yaml", done.stdout)

    def test_each_test_has_its_own_env_file(self):
        self.add_test("one/tests/a.yaml", "variables.given")
        self.add_test("two/tests/a.yaml", "variables.given + 1")
        self.write("one/tests/.env", "GIVEN=1\n")
        self.assertIn("2 passed", self.ebb("test", ".", "--concurrency", "1").stdout)

    def test_finding_nothing_is_a_failure(self):
        self.assertIn("ERR_NO_TESTS", self.ebb("test", ".").stderr)
        self.add_test("tests/a.yaml")
        done = self.ebb("test", ".", "-f", "zebra")
        self.assertEqual(done.returncode, 1)
        self.assertIn("zebra", done.stderr)

    def test_a_test_that_never_ends_fails(self):
        done = self.ebb("test", self.write_app(ENDLESS), "--timeout", "200ms", env={"PORT": str(free_port())})
        self.assertEqual(done.returncode, 1)
        self.assertIn("did not end within 200 ms", done.stdout)

    def test_an_interrupted_run_fails(self):
        running = self.start("test", self.write_app(ENDLESS))
        wait_for(lambda: "started" in running.log)
        self.assertEqual(running.stop(), 1)

    def test_wrong_usage(self):
        self.assertEqual(self.ebb("test").returncode, 2)
        self.assertEqual(self.ebb("test", ".", "--timeout", "soon").returncode, 2)


class Suite(WithTests):
    def suite(self, fields=""):
        return f"targets: [ !ref all ]\n---\n{{kind: Test.Suite, metadata: {{name: all}}, {fields}}}"

    def test_a_failing_test_fails_the_suite(self):
        self.add_test("tests/good.yaml")
        self.add_test("tests/bad.yaml", "2")
        done = self.fails(self.suite(), "ERR_TESTS_FAILED", "tests/bad.yaml")
        self.assertEqual(verdicts(done.stdout), [("FAIL", "tests/bad.yaml"), ("PASS", "tests/good.yaml")])

    def test_patterns_choose_the_tests(self):
        for name in ["a/one.spec.yaml", "a/slow/two.spec.yaml", "b/three.spec.yaml", "b/four.yaml"]:
            self.add_test(name)
        for fields, chosen in [
            ("include: ['*.spec.yaml'], exclude: [slow/]", ["a/one.spec.yaml", "b/three.spec.yaml"]),
            ("include: [b, '!four.yaml']", ["b/three.spec.yaml"]),
            ("include: ['**/*.yaml'], filter: a/, concurrency: 1",
             ["a/one.spec.yaml", "a/slow/two.spec.yaml"]),
        ]:
            with self.subTest(fields):
                done = self.passes(self.suite(fields))
                self.assertEqual([name for _, name in verdicts(done.stdout)], chosen)

    def test_suites_do_not_run_those_around_them(self):
        self.add_test("plain.yaml")
        self.write_app(self.suite("include: ['*.yaml']"), "other.yaml")
        done = self.passes(self.suite("include: ['*.yaml']"))
        self.assertEqual(verdicts(done.stdout), [("PASS", "other.yaml"), ("PASS", "plain.yaml")])


if __name__ == "__main__":
    unittest.main()
