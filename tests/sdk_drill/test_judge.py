"""The drill's judge finds each kind of wrong order."""
import unittest

from judge import IN_DOUBT, KEPT, REFUSED, UNANSWERED, judge
from partner import BOOKS, Books


def made(books, run, kinds=BOOKS):
    for book in kinds:
        books.serve("POST", [book], f"{book}-{run}", {"id": "order"})


def undone(books, run, kinds=BOOKS, key="undo"):
    for book in kinds:
        books.serve("DELETE", [book, f"{book}-{run}"], f"{key}-{book}-{run}", {})


class Judge(unittest.TestCase):
    def setUp(self):
        self.books = Books()
        made(self.books, 1)

    def expect(self, verdict, *answers):
        self.assertEqual(judge(self.books.by_order, {"order": answers}), {"order": verdict})

    def test_whole(self):
        self.expect("whole", KEPT)
        self.expect("whole", UNANSWERED)
        self.expect("whole, but answered as refused", REFUSED)
        self.expect("answered with an error that the shop does not expect", 500)

    def test_undone(self):
        undone(self.books, 1)
        self.expect("undone", REFUSED)
        self.expect("undone, but answered as kept", KEPT, IN_DOUBT)

    def test_half_undone(self):
        undone(self.books, 1, ["shipments", "reservations"])
        self.expect("neither whole nor undone", IN_DOUBT)

    def test_only_the_carrier_applies_a_repeated_key_again(self):
        made(self.books, 1, ["reservations", "charges"])
        self.expect("whole", KEPT)
        made(self.books, 1, ["shipments"])
        self.expect("applied twice", UNANSWERED, KEPT)

    def test_a_second_run_needs_a_second_call_and_an_undone_first(self):
        made(self.books, 2)
        self.expect("neither whole nor undone", KEPT, KEPT)
        undone(self.books, 1)
        self.expect("whole", UNANSWERED, KEPT)
        self.expect("applied twice", KEPT)

    def test_an_undo_under_a_new_key(self):
        undone(self.books, 1)
        undone(self.books, 1)
        self.expect("undone", REFUSED)
        undone(self.books, 1, ["charges"], key="another")
        self.expect("undone twice", REFUSED)


if __name__ == "__main__":
    unittest.main()
