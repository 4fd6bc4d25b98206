"""Sse.Encoder."""
import json
import unittest

from ebb_apps import AppTest, pipeline


class Sse(AppTest):
    def encoded(self, *items):
        return self.passes(pipeline(json.dumps(items), "{kind: Sse.Encoder}", "{kind: Console.WriteStream}")).stdout

    def test_type_and_id_leave_the_data(self):
        self.assertEqual(self.encoded({"n": 1, "type": "tick", "id": 7}, {"id": "a"}),
                         'id: 7\nevent: tick\ndata: {"n":1}\n\nid: a\nevent: message\ndata: {}\n\n')

    def test_anything_else_is_the_data_of_a_message(self):
        self.assertEqual(self.encoded("a\n\nb", {"id": [1], "type": 2}),
                         'event: message\ndata: "a\\n\\nb"\n\nevent: message\ndata: {"id":[1],"type":2}\n\n')

    def test_a_line_break_forges_no_event(self):
        for item in ({"type": "a\ndata: forged"}, {"id": "1\revent: forged"}, {"id": "\0"}):
            text = self.encoded(item, "later")
            self.assertRegex(text, r'\Aevent: error\ndata: \{"message":".*newline.*"\}\n\n\Z')
            self.assertNotIn("forged", text)


if __name__ == "__main__":
    unittest.main()
