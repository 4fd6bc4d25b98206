"""What the console prints and reads, through pipes and on a terminal."""
import os
import pty
import subprocess
import unittest

from ebb_apps import AppTest, pipeline
from ebb_support import EBB, PATIENCE

STYLED_LINE = "targets: [{invoke: !ref Console.writeLine, inputs: {output: '{red alert} over'}}]"
TWO_QUESTIONS = """
    targets:
      - {name: first, invoke: !ref Console.readLine, inputs: {prompt: '{bold 1}? '}}
      - {name: second, invoke: !ref Console.readLine, inputs: {prompt: '2? '}}
      - invoke: !ref Console.writeLine
        inputs: {output: "[${{ steps.first.result.value }}][${{ steps.second.result.value }}]"}
    """


def printed(items, *stages):
    return pipeline(items, *stages, "{kind: Console.WriteStream}")


class Console(AppTest):
    def test_a_pipe_gets_no_colour(self):
        self.assertEqual(self.passes(STYLED_LINE).stdout, "alert over\n")

    def test_a_terminal_gets_colour_unless_asked_not_to(self):
        usual = {name: value for name, value in os.environ.items() if name != "NO_COLOR"}
        for extra, shown in [({}, b"\x1b[31malert\x1b[39m over"), ({"NO_COLOR": "1"}, b"alert over")]:
            screen, terminal = pty.openpty()
            self.addCleanup(os.close, screen)
            self.addCleanup(os.close, terminal)
            subprocess.run([EBB, "run", self.write_app(STYLED_LINE)], stdout=terminal, env={**usual, **extra},
                           check=True)
            self.assertEqual(os.read(screen, 100).rstrip(), shown)

    def test_lines_are_read_however_they_end(self):
        for typed in ["a b \nçé\n", "a b \r\nçé\r\n", "\ufeffa b \nçé", "a b \nçé\nunread\n"]:
            self.assertEqual(self.passes(TWO_QUESTIONS, stdin=typed).stdout, "1? 2? [a b ][çé]\n")

    def test_an_empty_line_is_not_the_end(self):
        self.assertEqual(self.passes(TWO_QUESTIONS, stdin="\n\n").stdout, "1? 2? [][]\n")
        self.fails(TWO_QUESTIONS, "ERR_END_OF_INPUT", stdin="only one\n")

    def test_an_endless_line_is_refused(self):
        self.fails(TWO_QUESTIONS, "ERR_LINE_TOO_LONG", stdin="x" * (17 << 20))

    def test_a_prompt_does_not_hold_up_shutdown(self):
        command = [EBB, "run", self.write_app(TWO_QUESTIONS), "--grace", "1h"]
        with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
            self.assertEqual(process.stdout.read(3), b"1? ")
            process.terminate()
            self.assertEqual(process.wait(PATIENCE), 0)

    def test_a_stream_styles_strings_but_not_bytes(self):
        items = "['{red a}', b]"
        self.assertEqual(self.passes(printed(items)).stdout, "ab")
        self.assertEqual(self.passes(printed(items, "{kind: PlainText.Encoder}")).stdout, "{red a}b")
        self.fails(printed("[1]"), "ERR_INVALID_INPUT", "strings or bytes")

    def test_the_spinner_clears_itself_before_the_items(self):
        spinner = "{kind: Console.StreamWait, prefix: '{bold ai} > ', frames: [x, y]}"
        self.assertRegex(self.passes(printed("[a, b]", spinner)).stdout, "^ai >  \bx\b([xy]\b)* \bab$")
        self.assertRegex(self.passes(printed("[]", spinner)).stdout, "^ai >  \bx\b([xy]\b)* \b$")

    def test_the_spinner_clears_itself_before_a_failure(self):
        done = self.fails(printed("[1]", "{kind: PlainText.Encoder}", "{kind: Console.StreamWait}"),
                          "unsupported item shape")
        self.assertTrue(done.stdout.endswith("\b \b"), repr(done.stdout))

    def test_a_prefix_may_not_move_the_cursor(self):
        self.fails(printed("[a]", r'{kind: Console.StreamWait, prefix: "a\nb"}'), "control characters")


if __name__ == "__main__":
    unittest.main()
