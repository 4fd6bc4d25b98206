"""A script is a step like any other to a durable run: recorded once, and kept with the run's own steps."""
import unittest

from ebb_durable import DurableTest, post, wait
from ebb_support import skip_without_node


def script(name, path):
    code = f"function main({{ url }}) {{ return require('./post.cjs')(url + '/{path}') }}"
    return (f'{{ name: {name}, invoke: {{ kind: JS.Script, code: "{code}" }}, '
            "inputs: { url: !cel variables.partner } }")


class DurableRuns(DurableTest):
    def setUp(self):
        super().setUp()
        self.edits["imports: { "] = 'imports: { JS: "ebb:javascript", '
        self.write("app/post.cjs", 'module.exports = async (url) => (await fetch(url, { method: "POST" })).status;')
        self.deploy([script("before", "before"), wait("approval"), script("after", "after")])
        self.park()

    def finish(self):
        self.call("deliver", token="approval")
        self.reaches("completed")

    def test_a_replay_does_not_run_it_again(self):
        self.crash_and_restart()
        self.finish()
        self.assertEqual(self.partner.calls, ["before", "after"])

    def test_a_run_finishes_on_its_own_script_after_a_release_that_has_none(self):
        self.edits.clear()
        self.deploy([post("other"), wait("approval")])
        self.finish()
        self.assertEqual(self.partner.calls, ["before", "after"])


if __name__ == "__main__":
    skip_without_node()
    unittest.main()
