"""Neither an undo nor a repeat silently overwrites a later write to its resource."""
import unittest

from ebb_changes import swallow
from ebb_support import wait_for
from ebb_undos import FAIL, UndoTest, action, post, reads, setter, step

KEYED = "idempotent: it is a put"
INNER = f"{{ kind: Effect.Boundary, metadata: {{ name: inner }}, steps: [{step('set', '{ text: one }')}, {FAIL}] }}"
SECOND = step("set", "{ text: two }", "second")
MAYBE_FAIL = f"{{ name: maybe, if: !cel has(inputs.fail), then: [{FAIL}] }}"
IN_TWO_SECONDS = {"Retry-After": "2"}


class WritesTest(UndoTest):
    def texts(self, path):
        return [body["text"] for body in self.bodies(path)]

    def assert_conflict_with(self, receipt):
        scope = self.wait_for_a_person()
        self.assertIn("conflict", scope["attention"])
        self.assertIn(receipt["id"], scope["reason"])
        return scope


class InOneScope(WritesTest):
    def test_an_undo_that_comes_after_a_kept_write_is_a_conflict(self):
        self.open([swallow(step("inner")), SECOND], INNER, setter(), read=reads("original", "one"),
                  restore=[(429, IN_TWO_SECONDS, b""), 200])
        self.assert_conflict_with(self.work()["second"]["receipt"])
        self.assertEqual(self.texts("restore"), ["original"])

    def test_an_unknown_write_is_not_repeated_over_a_kept_one(self):
        self.open([swallow(step("set", "{ text: one }")), SECOND], setter(change=KEYED), read=reads("original", "one"),
                  set=[(503, IN_TWO_SECONDS, b""), 200])
        self.assert_conflict_with(self.work()["second"]["receipt"])
        self.assertEqual(self.texts("set"), ["one", "two"])

    def test_an_unknown_undo_is_repeated_only_after_the_later_one(self):
        inner = f"{{ kind: Effect.Boundary, metadata: {{ name: inner }}, steps: [{step('a')}, {FAIL}] }}"
        self.open([swallow(step("inner")), step("b"), FAIL], inner, action("a", recover=post("una", fields=KEYED)),
                  action("b"), fields="order: strict", una=[(503, {"Retry-After": "1"}, b""), 200],
                  unb=[(429, IN_TWO_SECONDS, b""), 200])
        self.work()
        self.wait_until_calm()
        self.assertEqual(self.partner.paths, ["a", "una", "b", "unb", "unb", "una"])

    def test_the_worker_goes_on_with_a_recover_that_had_to_wait(self):
        self.open([step("set", "{ text: one }", "first"), SECOND,
                   step("recover", "{ receipt: !cel steps.second.receipt }", "later"),
                   step("recover", "{ receipt: !cel steps.first.receipt }", "earlier")],
                  "{ kind: Effect.Recover, metadata: { name: recover } }", setter(undo=KEYED),
                  read=reads("original", "one"), restore=[(503, {"Retry-After": "1"}, b""), 200])
        self.assertEqual(self.work()["earlier"]["result"]["error"]["code"], "EFFECT_RECOVERY_DEFERRED")
        self.wait_until_calm()
        self.assertEqual(self.texts("restore"), ["one", "one", "original"])


class AcrossScopes(WritesTest):
    def test_an_unknown_write_is_not_repeated_over_another_scopes(self):
        self.open([step("set")], setter(change=KEYED, undo="onConflict: list"), read=reads("original"),
                  set=[(503, IN_TWO_SECONDS, b""), 200])
        self.work(text="mine")
        self.assert_conflict_with(self.work(text="theirs")["set"]["receipt"])
        self.assertEqual(self.texts("set"), ["mine", "theirs"])

    def test_the_retry_of_an_undo_looks_again(self):
        self.open([step("set"), MAYBE_FAIL], setter(undo="onConflict: list, retry: { attempts: 2 }"),
                  read=reads("original"), restore=[(429, IN_TWO_SECONDS, b""), 200])
        mine = self.in_background(text="mine", fail=True)
        wait_for(lambda: self.requests("restore"))
        self.assert_conflict_with(self.work(text="theirs")["set"]["receipt"])
        mine.join()
        self.assertEqual(self.texts("restore"), ["original"])

    def test_force_does_not_reach_a_write_that_comes_after_it(self):
        self.open([step("set"), MAYBE_FAIL], setter(undo="onConflict: list"), read=reads("original"),
                  restore=[(429, IN_TWO_SECONDS, b""), (429, IN_TWO_SECONDS, b""), 200])
        self.work(text="mine", fail=True)
        scope = self.assert_conflict_with(self.work(text="theirs")["set"]["receipt"])
        self.effects("rollback", scope["id"], "--app", self.manifest, "--reason", "ours wins", "--force")
        self.assert_conflict_with(self.work(text="newer")["set"]["receipt"])
        self.assertEqual(len(self.requests("restore")), 2)


if __name__ == "__main__":
    unittest.main()
