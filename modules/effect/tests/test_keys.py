"""A boundary or a scope with a `key`, and Effect.Drain."""
import json
import unittest
from concurrent.futures import ThreadPoolExecutor

from ebb_support import wait_for
from ebb_undos import FAIL, UndoTest, action, post, step

KEY = "key: !cel 'has(inputs.key) ? inputs.key : null'"
MAYBE_FAIL = f"{{ name: maybe, if: !cel has(inputs.fail), then: [{FAIL}] }}"
TOOL = """\
kind: Telo.Application
metadata: { name: Undos }
imports: { Effect: "ebb:effect", Http: "ebb:http-client", Run: "ebb:run", Console: "ebb:console" }
targets: [!ref main]
---
{ kind: Http.Request, metadata: { name: send }, client: { kind: Http.Client, baseUrl: "%s" } }
---
{ kind: Run.Sequence, metadata: { name: main }, steps: [%s] }
"""


class Keys(UndoTest):
    def tool(self, steps, *resources):
        manifest = "\n---\n".join([TOOL % (self.partner.url, ", ".join(steps)), *resources])
        return self.ebb("run", self.write("tool.yaml", manifest), env=self.env)

    def test_a_boundary_runs_once_for_each_key_across_a_restart(self):
        self.open([step("a")], action("a"), fields=KEY)
        first = self.work(key="k", n=1)
        self.app.kill()
        self.open([step("a")], action("a"), fields=KEY)
        self.assertEqual(self.work(n=1, key="k"), first)
        self.assertEqual(self.work(key="k", n=2)["code"], "EFFECT_KEY_MISMATCH")
        self.assertEqual(self.partner.paths, ["a"])

        self.work(key=7), self.work(key=7), self.work(), self.work()
        self.assertEqual(len(self.partner.paths), 4)
        self.assertEqual([self.work(key=key)["code"] for key in ("", [1])], ["EFFECT_INVALID"] * 2)

    def test_callers_that_race_make_one_change(self):
        self.open([step("a")], action("a"), fields=KEY)
        with ThreadPoolExecutor(16) as pool:
            answers = list(pool.map(lambda number: self.work(key=number // 16), range(160)))
        self.assertEqual(len(self.partner.paths), 10)
        self.assertLessEqual({answer.get("code") for answer in answers}, {None, "EFFECT_KEY_BUSY"})
        self.assertEqual(self.listed(), [])

    def test_one_that_was_undone_runs_again(self):
        self.open([step("a"), MAYBE_FAIL], action("a"), fields=KEY)
        self.assertEqual([self.work(key="k", fail=True)["code"] for _ in range(2)], ["FAILED"] * 2)
        self.assertEqual(self.partner.paths, ["a", "una"] * 2)

    def test_a_key_is_forgotten_after_its_lifetime(self):
        self.open([step("a")], action("a"), fields=f"{KEY}, keyLifetime: 50ms")
        first = self.work(key="k")
        wait_for(lambda: self.work(key="k") != first, "the key to be forgotten")

    def test_processes_join_a_scope_by_its_key(self):
        turn = f"{{ kind: Effect.Scope, metadata: {{ name: turn }}, key: turn-1, steps: [{step('a', '{}')}] }}"
        for _ in range(2):
            done = self.tool([step("turn", "{}")], turn, action("a"))
            self.assertEqual(done.returncode, 0, done.stderr)
        [scope] = json.loads(self.effects("list", "--json").stdout)
        self.assertEqual(len(self.show(scope["id"])["receipts"]), 2)

    def test_two_imports_of_a_library_do_not_share_keys(self):
        self.write("library/telo.yaml", """
            kind: Telo.Library
            metadata: { name: Regional }
            imports: { Effect: "ebb:effect" }
            variables: { region: { type: string } }
            exports: { resources: [once] }
            ---
            kind: Effect.Boundary
            metadata: { name: once }
            key: same
            steps: [{ name: own, value: !cel variables.region }]
            outputs: { from: !cel steps.own.result }
            """)
        done = self.ebb("run", self.write("telo.yaml", """
            kind: Telo.Application
            metadata: { name: Both }
            imports:
              A: { source: ./library, variables: { region: A } }
              B: { source: ./library, variables: { region: B } }
              Run: "ebb:run"
              Console: "ebb:console"
            targets: [!ref main]
            ---
            kind: Run.Sequence
            metadata: { name: main }
            steps:
              - { name: a, invoke: !ref A.once }
              - { name: b, invoke: !ref B.once }
              - name: say
                invoke: { kind: Console.WriteLine }
                inputs: { output: !cel steps.a.result.from + steps.b.result.from }
            """), env=self.env)
        self.assertEqual(done.stdout, "AB\n", done.stderr)

    def test_a_drain_undoes_what_a_killed_process_left_before_the_next_step(self):
        keyed = action("a", post("a", fields="idempotent: keyed"))
        self.open([step("a"), "{ name: wait, invoke: { kind: Run.Sequence, steps: [{ name: w, while: true, do: "
                   "[{ name: again, invoke: !ref send, inputs: { url: /wait } }] }] } }"], keyed)
        self.in_background()
        wait_for(lambda: "wait" in self.partner.paths, "the boundary to be under way")
        self.app.kill()
        done = self.tool(["{ name: drain, invoke: { kind: Effect.Drain } }", step("b", "{}"),
                          "{ name: say, invoke: { kind: Console.WriteLine }, "
                          "inputs: { output: 'listed ${{ size(steps.drain.result.listed) }}' } }"], keyed, action("b"))
        self.assertEqual(done.stdout, "listed 0\n", done.stderr)
        self.assertEqual(self.partner.paths[-2:], ["una", "b"])


if __name__ == "__main__":
    unittest.main()
