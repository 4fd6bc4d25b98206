"""Python's values on their way to and from a manifest."""
import unittest

from controller_support import ControllerTest


class Values(ControllerTest):
    def test_a_manifests_values_arrive_as_pythons(self):
        self.controller("""
            def invoke(inputs):
                return [repr(value) for value in inputs["all"]]
            """)
        inputs = """{ all: !cel "[9223372036854775807, 2.0, b'a', null, duration('-1.5s'), timestamp(1)]" }"""
        self.assertEqual(self.result(inputs=inputs), [
            "9223372036854775807", "2.0", "b'a'", "None",
            "datetime.timedelta(days=-1, seconds=86398, microseconds=500000)",
            "datetime.datetime(1970, 1, 1, 0, 0, 1, tzinfo=datetime.timezone.utc)"])

    def test_values_come_back_from_ebb_unchanged(self):
        self.controller("""
            from datetime import UTC, datetime, timedelta

            def invoke(inputs):
                sent = {"z": [-2**63, 2**63 - 1, 2**53, 1.0, -0.0, 1e300, float("inf"), float("nan"), True, None],
                        "text": "\\0é😀\\n", "bytes": b"\\xff", "data": {"$ebb": "int", "v": "1"},
                        "a": [datetime(1969, 1, 2, 3, 4, 5, 6, UTC), timedelta(microseconds=-1)]}
                return [repr(sent), repr(config["echo"].invoke({"sent": sent})["sent"])]
            """)
        sent, received = self.result()
        self.assertEqual(received, sent)

    def test_other_classes_become_plain_values(self):
        self.controller("""
            import dataclasses, datetime, decimal, enum, pathlib, uuid

            class Size(enum.Enum):
                LARGE = "L"

            @dataclasses.dataclass
            class Item:
                size: Size

            class Charge:
                def to_dict(self):
                    return {"id": "ch_1"}

            def invoke(inputs):
                return (Item(Size.LARGE), Charge(), decimal.Decimal("0.10"), pathlib.Path("a/b"), uuid.UUID(int=1),
                        datetime.date(2020, 1, 2), {"k": 1}.keys())
            """)
        self.assertEqual(self.result(), [{"size": "L"}, {"id": "ch_1"}, "0.10", "a/b",
                                         "00000000-0000-0000-0000-000000000001", "2020-01-02", ["k"]])

    def test_what_a_manifest_cannot_hold_is_refused_before_it_is_sent(self):
        self.controller("""
            import datetime

            def refusal(value):
                try:
                    config["echo"].invoke({"value": value})
                except Exception as error:
                    return str(error)

            def invoke(inputs):
                cycle, deep = [], []
                cycle.append(cycle)
                for _ in range(5000):
                    deep = [deep]
                return [refusal(value) for value in (2**64, {1: 2}, {1}, datetime.datetime.now(), cycle, deep)]
            """)
        causes = ["64 bits", "keys are text", "class set", "time zone", "a cycle", "100 levels"]
        for cause, refusal in zip(causes, self.result(), strict=True):
            self.assertIn(cause, refusal)

    def test_iterators_of_every_kind_are_streams(self):
        self.controller("""
            async def later():
                yield 1
                yield 2

            def invoke(inputs):
                sources = [iter([1, 2]), (n for n in (1, 2)), later()]
                return [list(stream) for stream in config["echo"].invoke({"all": sources})["all"]]
            """)
        self.assertEqual(self.result(), [[1, 2]] * 3)

    def test_a_stream_that_is_dropped_closes_its_source(self):
        self.controller("""
            import threading

            def invoke(inputs):
                closed = threading.Event()

                def endless():
                    try:
                        while True:
                            yield "item"
                    finally:
                        closed.set()

                source = endless()
                return [next(config["echo"].invoke({"stream": source})["stream"]), closed.wait(50)]
            """)
        self.assertEqual(self.result(), ["item", True])

    def test_a_log_record_takes_any_attribute(self):
        self.controller("""
            def invoke(inputs):
                ctx.log.warn("slow", {"tries": 2, "error": OSError("no route")})
            """)
        self.assertIn('"attributes":{"error":"no route","tries":2}', self.run_app().stderr)


if __name__ == "__main__":
    unittest.main()
