"""Scripts and controllers in a durable run, which replays them and keeps them with its own steps."""
import unittest

from ebb_durable import DurableTest, post, wait
from ebb_support import skip_without_node, wait_for
from hosted import definition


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


CONTROLLER = """
import pathlib

class Controller:
    def __init__(self, config, ctx):
        self.config = config

    def invoke(self, inputs, context):
        for what in pathlib.Path("order").read_text().split():
            self.config["book"].invoke({"what": what})
            try:
                self.config["wait"].invoke({"token": what})
            except Exception:
                if not inputs["careless"]:
                    raise
"""
BOOKER = (definition("Booker", "pkg:telo/local/python?path=booker.py")
          + "\n---\n{ kind: Self.Booker, metadata: { name: booker }, book: !ref change, wait: !ref signal }")


class ReplayedControllers(DurableTest):
    def deploy_booker(self, careless="false"):
        self.write("app/booker.py", CONTROLLER)
        self.write("order", "hotel flight")
        self.deploy([f"{{ name: book, invoke: !ref booker, inputs: {{ careless: {careless} }} }}"], BOOKER)

    def test_the_same_calls_are_not_made_again(self):
        self.deploy_booker()
        self.park()
        self.crash_and_restart()
        self.call("deliver", token="hotel")
        self.has_called("flight")
        self.reaches("parked")
        self.call("deliver", token="flight")
        self.reaches("completed")
        self.assertEqual(self.partner.calls, ["hotel", "flight"])

    def test_another_call_does_not_get_the_outcome_of_the_first(self):
        self.deploy_booker()
        self.park()
        self.write("order", "flight hotel")
        self.call("deliver", token="hotel")
        self.assertEqual(self.reaches("failed")["error"]["code"], "ERR_DURABLE_CALLS_DIFFER")
        self.assertNotIn("flight", self.partner.calls)

    def test_nothing_is_called_once_the_run_has_parked(self):
        self.deploy_booker(careless="true")
        self.call("start")
        wait_for(lambda: self.call("result")["status"] in ("parked", "failed"), "the run to stop")
        self.assertEqual(self.partner.calls, ["hotel"])


if __name__ == "__main__":
    skip_without_node()
    unittest.main()
