"""ExtractText, Tee and OnComplete."""
import unittest

from ebb_apps import AppTest, expecting, pipeline
from ebb_support import wait_for

COLLECT, PRINT, TEE = "{kind: Stream.Collect}", "{kind: Console.WriteStream}", "{kind: RecordStream.Tee}"
TEXT = ("{kind: RecordStream.ExtractText, discriminator: is, "
        "records: {word: {do: emit, field: text}, noise: {do: drop}, fault: {do: throw, field: why}}}")
FAILING = "[{is: word, text: a}, {is: fault, why: {message: out of ink}}]"


def on_complete(step):
    return f"{{kind: RecordStream.OnComplete, handler: {{kind: Run.Sequence, steps: [{step}]}}}}"


def printing(expression):
    return f"{{name: print, invoke: {{kind: Console.WriteLine}}, inputs: {{output: !cel '{expression}'}}}}"


class ExtractText(AppTest):
    def test_each_type_follows_its_rule(self):
        items = "[{is: word, text: a}, {is: noise}, {is: word, text: ''}]"
        self.passes(pipeline(items, TEXT, COLLECT) + expecting("steps.end.result.items", "[a, '']"))
        self.fails(pipeline(FAILING, TEXT, COLLECT), "out of ink")
        self.fails(pipeline("[{is: fault, why: no paper}]", TEXT, COLLECT), "no paper")

    def test_nothing_is_lost_unseen(self):
        self.fails(pipeline("[{is: song}]", TEXT, COLLECT), "ERR_UNKNOWN_RECORD", "song")
        self.fails(pipeline("[{is: word, text: 1}]", TEXT, COLLECT), "ERR_INVALID_INPUT", "must be a string")
        self.fails(pipeline("[word]", TEXT, COLLECT), "ERR_INVALID_INPUT", "must be maps")
        self.fails(pipeline("[{text: a}]", TEXT, COLLECT), "ERR_INVALID_INPUT", "discriminator 'is'")

    def test_emit_needs_a_field(self):
        self.fails(pipeline("[]", "{kind: RecordStream.ExtractText, records: {a: {do: emit}}}"), "needs a 'field'")


class Tee(AppTest):
    @staticmethod
    def reading_both(concurrency, steps):
        return (f"  - name: both\n    invoke: {{kind: Run.Projection, collection: !cel inputs.streams, "
                f"concurrency: {concurrency}, steps: [{steps}]}}\n"
                "    inputs: {streams: !cel '[steps.end.result.outputA, steps.end.result.outputB]'}\n")

    def test_both_get_all_in_turn_or_at_once(self):
        items = list(range(500))
        read = f"{{name: read, invoke: {COLLECT}, inputs: {{input: !cel item}}}}"
        pause = on_complete("{name: pause, invoke: {kind: Timer.Delay}, inputs: {duration: 20ms}}")
        for concurrency in (1, 2):
            self.passes(pipeline(items, pause, TEE) + self.reading_both(concurrency, read)
                        + expecting("steps.both.result.map(r, r.read.result.items)", [items, items]))

    def test_both_get_the_items_and_then_the_failure(self):
        read = (f"{{name: attempt, try: [{{name: read, invoke: {PRINT}, inputs: {{input: !cel item}}}}], "
                f"catch: [{printing('error.message')}]}}")
        done = self.passes(pipeline(FAILING, TEXT, TEE) + self.reading_both(1, read))
        self.assertEqual(done.stdout, "aout of ink\n" * 2)

    @staticmethod
    def giving_up_on_a(pause):
        """Reads outputA of a source that pauses before its end, with a timeout."""
        slow = on_complete(f"{{name: pause, invoke: {{kind: Timer.Delay}}, inputs: {{duration: {pause}}}}}")
        read = f"{{name: a, invoke: {COLLECT}, inputs: {{input: !cel inputs.input}}, timeout: 20}}"
        attempt = f"{{name: attempt, try: [{read}], catch: [{{name: late, value: 0}}]}}"
        return (pipeline("[x]", slow, TEE) + f"  - invoke: {{kind: Run.Sequence, steps: [{attempt}]}}\n"
                "    inputs: {input: !cel steps.end.result.outputA}\n")

    def test_a_cancelled_reader_leaves_the_other_its_whole_stream(self):
        read = f"  - {{name: b, invoke: {COLLECT}, inputs: {{input: !cel steps.end.result.outputB}}}}\n"
        self.passes(self.giving_up_on_a("200ms") + read + expecting("steps.b.result.items", "[x]"))

    def test_a_source_that_nobody_waits_for_is_cancelled(self):
        self.passes(self.giving_up_on_a("1h"))

    def test_nothing_is_read_until_a_reader_asks(self):
        self.assertEqual(self.passes(pipeline("[]", on_complete(printing('"ended"')), TEE)).stdout, "")


class OnComplete(AppTest):
    def test_the_handler_runs_once_after_the_last_item(self):
        handler = on_complete(printing("inputs.context + json(inputs.records)"))
        read = f"  - {{invoke: {PRINT}, inputs: {{input: !cel steps.watch.result.output}}}}\n"
        done = self.passes("targets:\n  - {name: start, invoke: {kind: Stream.Of, items: [a, b]}}\n"
                           f"  - {{name: watch, invoke: {handler}, "
                           "inputs: {input: !cel steps.start.result.output, context: '='}}\n" + read * 2)
        self.assertEqual(done.stdout, 'ab=["a","b"]\n')

    def test_the_handler_gets_no_context_if_the_call_had_none(self):
        done = self.passes(pipeline("[a]", on_complete(printing('keys(inputs).join(" ")')), COLLECT))
        self.assertEqual(done.stdout, "records\n")

    def test_it_does_not_run_after_a_failure(self):
        done = self.fails(pipeline(FAILING, TEXT, on_complete(printing('"ended"')), PRINT), "out of ink")
        self.assertEqual(done.stdout, "a")

    def test_its_failure_reaches_the_reader(self):
        self.fails(pipeline("[a]", on_complete("{name: no, throw: {code: NOT_SAVED}}"), COLLECT), "NOT_SAVED")

    def test_a_handler_that_goes_on_does_not_hold_up_the_stop(self):
        pause = "{name: pause, invoke: {kind: Timer.Delay}, inputs: {duration: 1h}}"
        handler = on_complete(printing('"handling"') + ", " + pause)
        # A reader that is created first unwinds last, so only OnComplete can cancel the handler.
        reader = f"---\n{{kind: Run.Detach, metadata: {{name: reader}}, invoke: {COLLECT}}}\n"
        text = pipeline("[a]", handler, "!ref reader") + f"  - {pause}\n" + reader
        running = self.start("run", self.write_app(text), "--grace", "100ms")
        wait_for(lambda: "handling" in running.log or running.process.poll() is not None)
        self.assertIsNone(running.process.poll(), running.log)
        running.stop()
        self.assertIn("The grace period ended", running.log)

    def test_a_stream_that_outlives_its_handler_says_so(self):
        scoped = ("{kind: Run.Sequence, with: [{kind: RecordStream.OnComplete, metadata: {name: watch}, "
                  "handler: {kind: Run.Value, value: 1}}], "
                  "steps: [{name: inner, invoke: !ref watch, inputs: {input: !cel inputs.input}}], "
                  "outputs: {output: !cel steps.inner.result.output}}")
        self.fails(pipeline("[a]", scoped, COLLECT), "ERR_STREAM_OUTLIVED_HANDLER")


if __name__ == "__main__":
    unittest.main()
