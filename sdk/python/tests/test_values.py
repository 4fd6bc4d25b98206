"""What an undo gets is what was given, in this process and in a later one."""
import collections
import dataclasses
import enum
import pickle
import random
import types
import typing
import uuid
from datetime import UTC, date, datetime, time, timedelta, timezone
from decimal import Decimal
from pathlib import Path, PurePath
from zoneinfo import ZoneInfo

from sdk_support import LedgerTest, ebb, library, main, raising, statuses


class Colour(enum.StrEnum):
    RED = "r"


class Access(enum.IntFlag):
    READ = 1
    WRITE = 2


class Point(typing.NamedTuple):
    x: int
    y: float


@dataclasses.dataclass(frozen=True, slots=True)
class Line:
    sku: str
    price: Decimal


@dataclasses.dataclass
class Order:
    lines: list
    total: Decimal = dataclasses.field(init=False)

    def __post_init__(self):
        self.total = sum(line.price for line in self.lines)


SCALARS = [
    None, True, False, 0, -1, 2**53 - 1, 2**53, -2**53, 2**63, -2**63, -2**63 - 1, 2**64 - 1, 2**64, 10**40,
    0.0, -0.0, 1.0, 0.1, 1e22, 5e-324, 1.7976931348623157e308, float("inf"), float("-inf"),
    "", "nul\0", "line\nbreak\u2028", "é😀", "lone \ud800", "\ud83d\ude00😀", "$ebb", b"", bytes(range(256)),
    datetime(2026, 3, 29, 1, 2, 3, 456789), datetime(1969, 12, 31, 23, 59, 59, 999999, UTC),
    datetime.min.replace(tzinfo=UTC), datetime.max.replace(tzinfo=UTC),
    datetime(2026, 1, 1, tzinfo=timezone(timedelta(hours=-3, minutes=-30))),
    datetime(2026, 10, 25, 2, 30, tzinfo=ZoneInfo("Europe/Paris"), fold=1),
    date(1, 1, 1), time(23, 59, 59, 1), time(12, tzinfo=UTC), timedelta(microseconds=-1), timedelta.max, timedelta.min,
    Decimal("1.10"), Decimal("-0E+3"), uuid.UUID(int=7), Path("/tmp/caf\udce9"), PurePath("a/b"),
    Colour.RED, Access.READ | Access.WRITE, Point(1, 2.0), Line("a", Decimal(2)), frozenset([1]), (),
    ebb.ScopeRef(kind="effect.scope", id="a", runId="a"),
]


def random_value(chance, depth):
    if depth == 0 or chance.random() < 0.3:
        return chance.choice(SCALARS)
    items = [random_value(chance, depth - 1) for _ in range(chance.randrange(4))]
    keys = chance.choice([SCALARS, ["a", "z", "v", "$ebb", "\udc00", ""]])
    return chance.choice([items, tuple(items), {chance.choice(keys): item for item in items}, {chance.choice(keys)}])


def nested(depth):
    value = 1
    for _ in range(depth):
        value = [value]
    return value


class Values(LedgerTest):
    def stored(self, value):
        """The input, the output and the capture that a new child gives to the undo."""
        told = []
        effect = self.effect(lambda given: given, recover=ebb.Recover(told.append, capture=lambda given: given))
        with self.assertNoLogs("ebb"):
            done = effect.run(value)
        self.assertIs(done.output, value)
        ebb.close()
        unit = ebb.recover(done.receipt)
        self.assertEqual(unit.status, "recovered", unit)
        return told[0].input, told[0].output, told[0].captured

    def assert_exact(self, values):
        for copies in self.stored(values):
            for value, copy in zip(values, copies, strict=True):
                self.assertEqual((type(copy), repr(copy)), (type(value), repr(value)))

    def test_the_usual_types_come_back_exactly(self):
        self.assert_exact([*SCALARS, float("nan"), bytearray(b"x"), Order([Line("a", Decimal("1.50"))]),
                           {"z": 1, "a": 2}, {"$ebb": "int", "v": "1"}, {1: 2, (3, None): 4}])

    def test_so_does_any_mixture_of_them(self):
        chance = random.Random(15)
        self.assert_exact([random_value(chance, 4) for _ in range(300)])

    def test_an_integer_past_the_limit_of_str(self):
        self.assertTrue(self.stored(-7**9000)[0] == -7**9000)

    def test_other_mappings_and_subclasses_come_back_plain(self):
        class Markup(str):
            pass

        values = [collections.defaultdict(list, a=1), types.MappingProxyType({"a": 1}), Markup("b")]
        self.assertEqual([(type(copy), copy) for copy in self.stored(values)[0]],
                         [(dict, {"a": 1}), (dict, {"a": 1}), (str, "b")])

    def test_an_object_is_stored_as_its_to_dict(self):
        class Charge:
            def __init__(self, **data):
                self._data = data

            def to_dict(self):
                return self._data

        self.assertEqual(self.stored(Charge(id="ch_1", refunds=[Charge(amount=Decimal(1))]))[1],
                         {"id": "ch_1", "refunds": [{"amount": Decimal(1)}]})
        for Charge.to_dict in (raising(KeyError()), lambda self: 1, lambda self: {"self": self}):
            with self.assertLogs("ebb"):
                self.effect(lambda: Charge(), recover=print)()

    def test_a_model_that_no_other_process_could_find_is_a_dict(self):
        class Hidden(library("pydantic").BaseModel):
            day: date

        self.assertEqual(self.stored(Hidden(day="2026-01-02"))[0], {"day": date(2026, 1, 2)})

    def test_an_undo_does_not_see_later_changes(self):
        order = {"lines": [1]}
        receipt = self.effect(lambda order: order["lines"].append(2), recover=self.events.append).run(order).receipt
        ebb.recover(receipt)
        self.assertEqual((order, self.events[0].input), ({"lines": [1, 2]}, {"lines": [1]}))

    def test_what_cannot_be_stored_warns_once_and_is_lost_with_the_child(self):
        @dataclasses.dataclass
        class Hidden:
            pass

        cycle = []
        cycle.append(cycle)
        with self.assertLogs("ebb") as logs:
            ref = self.scope_of(*[lambda value=value: self.step(value) for value in (cycle, Hidden(), print)])
        ebb.close()
        self.assertEqual((len(logs.output), statuses(ebb.rollback(ref))), (1, ["unavailable"] * 3))
        self.assertRegex(logs.output[0], f"{self.step.id} could not be undone after a crash.*a cycle")

    def test_limits(self):
        self.assertEqual(self.stored(nested(100))[0], nested(100))
        for value in (nested(101), nested(5000), bytes(17 << 20)):
            self.assert_code("EFFECT_LIMIT_EXCEEDED", self.step, value)
        self.assertEqual(self.events, [])

    def test_an_output_that_is_too_deep_is_unknown(self):
        error = self.raised(ebb.EffectOutcomeUnknownError, self.effect(lambda: nested(101)))
        self.assertEqual(error.__cause__.code, "EFFECT_LIMIT_EXCEEDED")
        self.assertEqual(ebb.get_receipt(error.receipt).outcome, "unknown")

    def test_nothing_that_is_passed_ends_the_child(self):
        with ebb.rollback_on_error(name="lone \ud800\n") as boundary:
            self.assert_code("EFFECT_SCOPE_NOT_FOUND", ebb.rollback, {**boundary.ref, "id": nested(200)})
            self.assert_code("EFFECT_RESOURCE_FAILED", self.effect(resource=lambda: nested(200), recover=print))
            for name in (nested(200), nested(5000), object(), float("nan")):
                self.assert_code("EFFECT_INVALID", ebb.run_once, "k", lambda: None, name=name)
            self.step("a")
        self.assertEqual(ebb.list_scopes()[0].name, "lone \ufffd\n")

    def test_refs_and_errors_can_be_pickled_and_not_changed(self):
        ref = self.scope_of(self.irreversible)
        error = pickle.loads(pickle.dumps(ebb.RollbackError("left", ebb.rollback(ref))))
        self.assertEqual((str(error), error.code, {error.result.scope}), ("left", "EFFECT_ROLLBACK_PARTIAL", {ref}))
        self.assertEqual(dataclasses.asdict(error.result)["scope"].run_id, ref.id)
        self.assertRaises(TypeError, ref.update, id="other")
        self.assertRaises(dataclasses.FrozenInstanceError, setattr, error.result, "status", "completed")


class Classes(LedgerTest):
    BOOK = 'book = ebb.effect("book", lambda trip: None, recover=lambda undo: print(undo.input))'
    UNDO = "for unit in ebb.rollback(ebb.list_scopes()[0].ref).units: print(unit.error and unit.error.message)"

    @staticmethod
    def trip(*fields):
        return "import dataclasses\n@dataclasses.dataclass\nclass Trip:\n    " + "\n    ".join(fields)

    def setUp(self):
        super().setUp()
        self.run_script(self.trip("city: str"), self.BOOK, "book(Trip('Oslo'))", name="shop")

    def test_a_new_field_needs_a_default(self):
        [message] = self.run_script(self.trip("city: str", "nights: int"), self.BOOK, self.UNDO, name="shop")
        self.assertIn("shop:Trip has no `nights`", message)
        self.assertEqual(self.run_script(self.trip("city: str", "nights: int = 1"), self.BOOK, self.UNDO, name="shop"),
                         ["Trip(city='Oslo', nights=1)", "None"])

    def test_a_scripts_class_is_found_in_its_module_once_that_is_imported(self):
        (self.folder / "shop.py").write_text(self.trip("city: str") + "\nprint('imported')")
        [message] = self.run_script(self.BOOK, self.UNDO)
        self.assertIn("shop:Trip, and this process has no such class", message)
        self.assertEqual(self.run_script("import shop", self.BOOK, self.UNDO),
                         ["imported", "Trip(city='Oslo')", "None"])


class Models(LedgerTest):
    SHOP = """
        import datetime, pydantic
        class Line(pydantic.BaseModel):
            day: datetime.date
        class Order(pydantic.BaseModel, extra="allow"):
            id: str = pydantic.Field(alias="name")
            name: str = pydantic.Field(alias="title")
            lines: list[Line]
            gift: bool = False
            %s
        order = Order(name="A-1", title="Tea", lines=[{"day": "2026-01-02"}], more=1)
        def check(undo):
            dump = getattr(undo.input, "model_dump", None) or undo.input.dict
            print(type(undo.input).__name__, undo.input.lines == order.lines, undo.input.gift)
            print(sorted(dump(exclude_unset=True, exclude={"lines"}).items()))
        place = ebb.effect("place", lambda order: None, recover=check)
    """

    def test_a_model_comes_back_as_its_class_in_another_process(self):
        library("pydantic")
        self.run_script(self.SHOP % "", "place(order)", name="shop")
        [message] = self.run_script(self.SHOP.replace("more=", "new=") % "new: int", Classes.UNDO, name="shop")
        self.assertIn("shop:Order has no `new`", message)
        self.assertEqual(self.run_script(self.SHOP % "new: int = 1", Classes.UNDO, name="shop"),
                         ["Order True False", "[('id', 'A-1'), ('more', 1), ('name', 'Tea')]", "None"])


if __name__ == "__main__":
    main()
