"""The kinds of the module collection."""
import json
import random
import unittest

from ebb_apps import AppTest


def calling(resource, given):
    """An application that prints the result of one call. `given` is an expression for `inputs.given`."""
    return f"""
        targets:
          - name: call
            invoke: {resource}
            inputs: {{given: !cel '{given}'}}
          - invoke: {{kind: Console.WriteLine}}
            inputs: {{output: !cel json(steps.call.result)}}
        """


def over_given(kind, fields):
    return f"{{kind: Collection.{kind}, collection: !cel inputs.given, {fields}}}"


class CollectionTest(AppTest):
    def result(self, resource, given):
        expression = given if isinstance(given, str) else json.dumps(given)
        return json.loads(self.passes(calling(resource, expression)).stdout)


def random_rows(seed, count=300):
    dice = random.Random(seed)
    return [{"id": number, "a": dice.randrange(6), "b": dice.choice("xyz")} for number in range(count)]


class Grouping(CollectionTest):
    def test_groups_are_those_of_a_dictionary(self):
        rows, expected = random_rows(1), {}
        for row in rows:
            expected.setdefault((row["a"], row["b"]), []).append(row["id"])
        resource = over_given("GroupBy", "key: {a: !cel item.a, b: !cel item.b}, "
                                         "aggregate: {ids: !cel 'group.map(r, r.id)', again: !cel key.a}")
        self.assertEqual(self.result(resource, rows)["rows"],
                         [{"a": a, "b": b, "ids": ids, "again": a} for (a, b), ids in expected.items()])

    def test_rows_are_ordered_by_what_was_aggregated(self):
        resource = over_given("GroupBy", "key: {word: !cel item}, aggregate: {n: !cel size(group)}, "
                                         "orderBy: [{by: !cel row.n, descending: true}, {by: !cel row.word}]")
        rows = self.result(resource, list("cbbadd"))["rows"]
        self.assertEqual([row["word"] for row in rows], list("bdac"))

    def test_keys_are_equal_by_value_and_never_by_spelling(self):
        given = ('[1, 1.0, 1u, "1", {"a": 1, "b": 2}, {"b": 2.0, "a": 1}, null, "null", [1], "[1]", '
                 '9007199254740993, 9007199254740992, 9007199254740992.0]')
        self.assertEqual(self.result(over_given("Distinct", "key: {k: !cel item}"), given)["items"],
                         [1, "1", {"a": 1, "b": 2}, None, "null", [1], "[1]", 2**53 + 1, 2**53])

    def test_an_empty_list_has_a_summary(self):
        resource = over_given("Summarize", "aggregate: {n: !cel size(group), total: !cel sum(group)}")
        self.assertEqual(self.result(resource, [])["summary"], {"n": 0, "total": 0})
        self.assertEqual(self.result(resource, [2, 3])["summary"], {"n": 2, "total": 5})

    def test_only_a_list_is_a_collection(self):
        self.fails(calling(over_given("Distinct", "key: {}"), '"abc"'), "INVALID_COLLECTION", "of type string")


class Sorting(CollectionTest):
    def test_ties_keep_their_order_in_either_direction(self):
        rows = random_rows(2)
        resource = over_given("Sort", "order: [{by: !cel item.b}, {by: !cel item.a, descending: true}]")
        self.assertEqual(self.result(resource, rows)["items"], sorted(rows, key=lambda row: (row["b"], -row["a"])))

    def test_any_two_values_have_an_order(self):
        given = [None, "b", 10, [2], 9.5, "B", True, [1, 5], -1]
        self.assertEqual(self.result(over_given("Sort", "order: [{by: !cel item}]"), given)["items"],
                         [True, -1, 9.5, 10, "B", "b", [1, 5], [2], None])


class Folding(CollectionTest):
    def test_while_is_asked_before_each_item(self):
        resource = over_given("Fold", "initial: 0, while: !cel 'acc + item <= 6', accumulate: !cel acc + item, "
                                      "value: !cel '[acc, size(items)]'")
        self.assertEqual(self.result(resource, [1, 2, 3, 4, 0]), [6, 5])

    def test_while_must_give_a_boolean(self):
        resource = over_given("Fold", "initial: 0, while: !cel item, accumulate: 1, value: !cel acc")
        self.fails(calling(resource, "[1]"), "ERR_INVALID_PREDICATE")

    def test_a_blank_value_stops_the_start(self):
        self.fails(calling(over_given("Fold", "initial: 0, accumulate: 1, value: null"), "[]"), "is blank")

    def test_the_type_of_acc_is_checked(self):
        acc_type = ("accType: {kind: Telo.JsonSchema, schema: {type: object, required: [n], "
                    "additionalProperties: false, properties: {n: {type: integer}}}}")
        for fields, code in [("initial: {n: 0}, accumulate: {n: !cel acc.m}", "CEL_UNKNOWN_FIELD"),
                             ("initial: {}, accumulate: {n: 1}", "SCHEMA_VIOLATION"),
                             ("initial: {n: 0}, accumulate: {n: one}", "SCHEMA_VIOLATION")]:
            resource = over_given("Fold", f"metadata: {{name: fold}}, {acc_type}, {fields}, value: !cel acc")
            manifest = self.write_app(f"---\n{resource}")
            self.assertIn(code, self.ebb("check", manifest, "--json").stdout)


class Chunking(CollectionTest):
    def test_the_last_piece_may_be_short(self):
        self.assertEqual(self.result(over_given("Chunk", "size: 2"), [1, 2, 3])["chunks"], [[1, 2], [3]])
        self.assertEqual(self.result(over_given("Chunk", "size: 2"), [])["chunks"], [])

    def test_a_computed_size_must_be_a_positive_integer(self):
        for size, shown in ("0", "0"), ("1.5", "1.5"), ('"2"', "a string"):
            resource = over_given("Chunk", "size: !cel 'inputs.given[0]'")
            self.fails(calling(resource, f"[{size}]"), "INVALID_CHUNK_SIZE", f"a positive integer, not {shown}")


class Joining(CollectionTest):
    @staticmethod
    def join(fields):
        return ("{kind: Collection.Join, left: !cel 'inputs.given[0]', right: !cel 'inputs.given[1]', "
                f"on: {{left: !cel left.a, right: !cel right.a}}, {fields}}}")

    def test_pairs_are_those_of_two_loops(self):
        lefts, rights = random_rows(3, 20), random_rows(4, 5)
        matches = [(left, [right for right in rights if right["a"] == left["a"]]) for left in lefts]
        self.assertIn([], [partners for _, partners in matches])
        self.assertEqual(self.result(self.join(""), [lefts, rights])["rows"],
                         [{"left": left, "right": right} for left, partners in matches for right in partners])
        selecting = self.join("type: left, select: {l: !cel left.id, r: !cel right}")
        self.assertEqual(self.result(selecting, [lefts, rights])["rows"],
                         [{"l": left["id"], "r": right} for left, partners in matches for right in partners or [None]])

    def test_too_many_pairs_are_refused(self):
        self.fails(calling(self.join(""), '[0, 1].map(side, range(4000).map(n, {"a": 1}))'), "ERR_JOIN_TOO_LARGE")


if __name__ == "__main__":
    unittest.main()
