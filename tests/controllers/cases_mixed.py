"""Controllers in different languages, in one application."""
import itertools

from acts import (allocate, call, call_until, caught, consume, ensure, fail, give, handle, note, pick, provided, recall,
                  remember, require, signal, wait_for, zone)
from cases_streams import READ, pipeline, source
from manifests import Db, Part, Statement, Tx
from stage import Case


class Mixed(Case):
    """suite.py sets `languages`."""

    languages = ()

    def in_each_pair(self, check, kinds):
        """Calls `check` for each two languages, with the controllers of `kinds` in the second."""
        for first, second in itertools.permutations(self.languages, 2):
            with self.subTest(first=first.name, second=second.name):
                self.setUp()
                self.language, self.exceptions = first, dict.fromkeys(kinds, second)
                check()

    def test_a_zone_that_one_opens_answers_the_others_requirement(self):
        db = Db("db", invoke=[remember()], provide=[recall()])
        write = Statement("write", tx=Tx("named", db=db), db=db, invoke=[require("tx"), note(), provided("db"), note()])
        opening = zone("body", give({"session": 7}), call("db"), call("body"))
        tx = Tx("tx", db=db, body=write, invoke=[handle(), note(), handle("db"), note(), opening])

        def check():
            provider, key, entry, state = self.play(tx)
            self.assertEqual((entry["kind"], entry["provider"], entry["key"]), ("Cast.Tx", provider, key))
            self.assertEqual(state, {"session": 7})

        self.in_each_pair(check, kinds=["Statement", "Db"])

    def test_resources_unwind_in_one_order_and_an_error_crosses_twice(self):
        declined = {"code": "DECLINED", "message": "the card was declined", "data": {"left": 3}}
        inner = Part("inner", init=[allocate("inner")], invoke=[fail(**declined)])
        middle = Tx("middle", body=inner, init=[allocate("middle")])
        outer = Part("outer", unchecked=middle, init=[allocate("outer")], invoke=[caught(call("unchecked")), note()])

        def check():
            notes = self.play(outer)
            self.assertEqual(notes[3], declined)
            self.assertEqual([name[1:] for name in notes[:3]], [name[1:] for name in reversed(notes[4:])])

        self.in_each_pair(check, kinds=["Tx"])

    def test_a_slow_reader_in_one_slows_a_source_in_the_other(self):
        main = pipeline(source([1, 2, 3], note()), Statement("reader", invoke=[consume(*READ), give({})]))
        self.in_each_pair(lambda: self.assertEqual(self.play(main), [1, "read", 2, "read", 3, "read"]), ["Statement"])

    def test_one_cancels_its_call_of_the_other(self):
        slow = Statement("slow", invoke=[ensure(signal("begun"), wait_for("never"), always=[note("stopped")])])
        main = Part("main", peer=slow, invoke=[caught(call_until("peer", "begun")), pick("code"), note()])
        self.in_each_pair(lambda: self.assertEqual(self.play(main), ["stopped", "ERR_INVOKE_CANCELLED"]), ["Statement"])
