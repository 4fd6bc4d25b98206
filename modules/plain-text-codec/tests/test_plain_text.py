"""PlainText.Encoder and Decoder."""
import unittest

from ebb_apps import AppTest, expecting, pipeline

ENCODE, DECODE = "{kind: PlainText.Encoder}", "{kind: PlainText.Decoder}"


class PlainText(AppTest):
    def test_every_shape_of_text_survives(self):
        items = "[a, {delta: é}, {type: text-delta, delta: c}, {type: finish}, '']"
        self.passes(pipeline(items, ENCODE, ENCODE, DECODE) + expecting("steps.end.result.text", "aéc"))

    def test_a_character_may_span_two_items(self):
        self.passes(r"""
            targets:
              - name: source
                invoke: {kind: Stream.Of}
                inputs: {items: !cel '[b"\xc3", b"\xa9", b"\xff"]'}
              - name: end
                invoke: {kind: PlainText.Decoder}
                inputs: {input: !cel steps.source.result.output}
              - invoke: !ref Assert.equals
                inputs: {actual: !cel steps.end.result.text, expected: "é\ufffd"}
            """)

    def test_an_error_record_ends_the_stream_with_its_message(self):
        items = "[a, {type: error, error: {message: out of quota}}]"
        self.fails(pipeline(items, ENCODE, DECODE), "out of quota")

    def test_other_items_are_refused(self):
        self.fails(pipeline("[{delta: 1}]", ENCODE, DECODE), "ERR_INVALID_INPUT", "unsupported item shape")
        self.fails(pipeline("[{delta: a}]", DECODE), "ERR_INVALID_INPUT", "strings or bytes")


if __name__ == "__main__":
    unittest.main()
