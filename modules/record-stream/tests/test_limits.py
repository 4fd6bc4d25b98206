"""Nothing holds more than 512 MiB of a stream. The items here share one string, so the tests hold little."""
import unittest

from ebb_apps import AppTest

JOURNAL = "---\nkind: RecordStream.Journal\nmetadata: {name: journal}\n"
SINK = "{kind: RecordStream.JournalSink, journal: !ref journal}"


def mebibytes(name, count):
    items = (f"{{kind: Run.Projection, collection: !cel range({count}), steps: [], "
             "outputs: {text: !include-text mebibyte.txt}}")
    return (f"  - {{name: {name}Items, invoke: {items}}}\n"
            f"  - {{name: {name}, invoke: {{kind: Stream.Of}}, inputs: {{items: !cel steps.{name}Items.result}}}}\n")


def passing(source, name, resource, more=""):
    return f"  - {{name: {name}, invoke: {resource}, inputs: {{input: !cel steps.{source}, {more}}}}}\n"


def draining(source, timeout=60_000):
    reader = "{kind: Run.Iteration, collection: !cel inputs.input, steps: [{name: skip, value: 0}]}"
    return (f"  - {{invoke: {{kind: Run.Sequence, steps: [{{name: drain, timeout: {timeout}, invoke: {reader}, "
            f"inputs: {{input: !cel inputs.input}}}}]}}, inputs: {{input: !cel steps.{source}}}}}\n")


def reading(key):
    return (f"  - {{name: read, invoke: {{kind: RecordStream.JournalSource, journal: !ref journal}}, "
            f"inputs: {{key: {key}}}}}\n")


class Limits(AppTest):
    START = "targets:\n" + mebibytes("start", 600)

    def setUp(self):
        super().setUp()
        self.write("mebibyte.txt", "x" * 2**20)

    def test_a_tee_holds_only_so_much_for_a_reader_that_lags(self):
        self.fails(self.START + passing("start.result.output", "tee", "{kind: RecordStream.Tee}")
                   + draining("tee.result.outputA"), "ERR_STREAM_TOO_LARGE")

    def test_a_tee_holds_nothing_for_a_stream_that_was_dropped(self):
        only_a = ("{kind: Run.Sequence, outputs: {output: !cel steps.tee.result.outputA}, steps: "
                  "[{name: tee, invoke: {kind: RecordStream.Tee}, inputs: {input: !cel inputs.input}}]}")
        self.passes(self.START + passing("start.result.output", "one", only_a) + draining("one.result.output"))

    def test_on_complete(self):
        watch = "{kind: RecordStream.OnComplete, handler: {kind: Run.Value, value: 1}}"
        self.fails(self.START + passing("start.result.output", "watch", watch) + draining("watch.result.output"),
                   "ERR_STREAM_TOO_LARGE")

    def test_one_recording(self):
        self.fails(self.START + passing("start.result.output", "record", SINK, "key: a") + JOURNAL,
                   "ERR_STREAM_TOO_LARGE")

    def test_the_oldest_recording_makes_room(self):
        three = "targets:\n" + "".join(
            mebibytes(key, 200) + passing(f"{key}.result.output", f"{key}Sink", SINK, f"key: {key}") for key in "abc")
        self.passes(three + reading("b") + draining("read.result.output") + JOURNAL)
        self.fails(three + reading("a") + draining("read.result.output", 200) + JOURNAL, "ERR_STEP_TIMEOUT")


if __name__ == "__main__":
    unittest.main()
