"""Streams, which a controller gives to Ebb and takes from it."""
from acts import (call, call_until, caught, consume, ensure, evaluate, fail, forward, give, note, pause, produce,
                  signal, wait_for)
from manifests import Cel, Part, Resource, Sequence, invoke
from stage import Case

READ = [pause(20), note("read")]  # time enough for a source that does not wait to run ahead


def pipeline(*stages):
    """Hands each stage's `output` to the next as its `input`."""
    steps = [invoke(stages[0], name="s0")]
    for index, stage in enumerate(stages[1:]):
        steps.append(invoke(stage, {"input": Cel(f"steps.s{index}.result.output")}, name=f"s{index + 1}"))
    return Sequence("pipeline", steps=steps, outputs={"last": Cel(f"steps.s{len(stages) - 1}.result")})


def source(items, *each, always=()):
    return Part("source", invoke=[produce(items, each=each, always=always)])


def reader(*each):
    return Part("reader", invoke=[consume(*each), give({})])


class Streams(Case):
    ITEMS = [1, None, "two", {"three": [3]}, {}, False]

    def test_a_built_in_module_reads_a_controllers_stream(self):
        main = Part("main", peer=pipeline(source(self.ITEMS), Resource("Stream.Collect", "collect")),
                    invoke=[call("peer"), note()])
        self.assertEqual(self.play(main), [{"last": {"items": self.ITEMS}}])

    def test_a_controller_reads_a_built_in_modules_stream(self):
        self.assertEqual(self.play(pipeline(Resource("Stream.Of", "of", items=self.ITEMS), reader(note()))), self.ITEMS)

    def test_a_source_makes_an_item_only_when_it_is_asked(self):
        notes = self.play(pipeline(source([1, 2, 3], note(), always=[note("over")]), reader(*READ)))
        self.assertEqual(notes, [1, "read", 2, "read", 3, "read", "over"])

    def test_a_slow_reader_slows_the_source_through_a_built_in_module(self):
        # A chunk says whether it is the last, so that module reads one item ahead.
        chunk = Resource("Stream.Chunk", "chunk", size=1)
        notes = self.play(pipeline(source(list("abcd"), note()), chunk, reader(*READ)))
        self.assertEqual(notes, ["a", "b", "read", "c", "read", "d", "read", "read"])

    def test_a_stream_passes_through_a_controller_unread(self):
        relay = Part("relay", formula={"output": Cel("inputs.input")}, invoke=[evaluate("formula"), note("passed")])
        notes = self.play(pipeline(source([1, 2], note()), relay, reader(*READ)))
        self.assertEqual(notes, ["passed", 1, "read", 2, "read"])

    def test_a_reader_that_stops_early_closes_the_source(self):
        # The pipeline's first step still holds the stream while the reader waits.
        letters = source(list("abcd"), note(), always=[note("closed"), signal("closed")])
        notes = self.play(pipeline(letters, Part("reader", invoke=[consume(*READ, limit=2), wait_for("closed")])))
        self.assertEqual(notes, ["a", "read", "b", "read", "closed"])

    def test_it_does_so_through_a_generator(self):
        self.only_in_a_host()
        letters = source(list("abcd"), note(), always=[note("closed"), signal("closed")])
        taker = Part("reader", invoke=[consume(limit=2), wait_for("closed"), give({})])
        self.assertEqual(self.play(pipeline(letters, Part("middle", invoke=[forward()]), taker)), ["a", "b", "closed"])

    def test_a_sources_error_reaches_the_reader_with_its_code_and_data(self):
        torn = source([1], note(), fail("it tore", "TORN", {"at": 1}))
        notes = self.play(pipeline(torn, Part("reader", invoke=[caught(consume(*READ)), note()])))
        self.assertEqual(notes, [1, {"code": "TORN", "message": "it tore", "data": {"at": 1}}])

    def test_cancelling_the_reader_cancels_a_source_that_waits(self):
        # JavaScript answers a cancelled read without waiting for the generator, so the reader waits itself.
        stuck = source([1], ensure(signal("begun"), wait_for("never"), always=[note("stopped"), signal("stopped")]))
        main = Part("main", peer=pipeline(stuck, reader()),
                    invoke=[caught(call_until("peer", "begun")), wait_for("stopped"), note()])
        stopped, error = self.play(main)
        self.assertEqual((stopped, error["code"]), ("stopped", "ERR_INVOKE_CANCELLED"))
