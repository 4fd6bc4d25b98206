"""Many items, many turns and many runs."""
import unittest
from concurrent.futures import ThreadPoolExecutor

from ebb_durable import DurableTest, inline, post, sleep, wait
from ebb_support import wait_for

JOB = post("submit", "job-${{ item }}"), wait("ended", "job:${{ item }}")


def branches(first, second):
    choice = f"{{ name: branch, if: !cel item == 0, then: [{first}], else: [{second}] }}"
    return inline("both", "Run.Iteration", choice, fields=", collection: [0, 1], concurrency: 2")


class Crowds(DurableTest):
    def deliver(self, token):
        wait_for(lambda: self.call("deliver", token=token)["delivered"], token)

    def entries(self):
        return int(self.query("SELECT count(*) FROM {p}entries")[0][0])

    def test_a_branch_that_got_its_event_goes_on_while_its_sibling_is_busy(self):
        waiting = [wait("here"), post("one"), wait("there"), post("two"), sleep("nap", "50ms"), post("three")]
        self.deploy([branches(", ".join(waiting), post("slow"))])
        other, gate = self.replica(), self.start_until_held("slow")
        self.deliver("here")
        self.has_called("one")
        wait_for(lambda: other.request("POST", "/deliver", {"token": "there"}).json["delivered"])
        self.has_called("three")
        self.assertEqual(self.call("status")["status"], "running")
        gate.set()
        self.reaches("completed")
        self.assertEqual(self.partner.calls, ["slow", "one", "two", "three"])

    def test_max_in_flight_counts_waiting_items_and_finished_ones_leave_the_replay(self):
        fields = ", collection: !cel range(100), concurrency: 4, maxInFlight: 4"
        self.deploy([inline("all", "Run.Iteration", *JOB, fields=fields)])
        self.park()
        # Item 0 stays open to the end.
        for item in range(1, 100):
            if item % 25 == 1:
                self.reaches("parked")
                self.assertEqual(len(self.partner.calls), item + 3)
                self.assertLess(self.entries(), 130)
                self.crash_and_restart()
            self.deliver(f"job:{item}")
        self.deliver("job:0")
        self.reaches("completed")
        self.assertEqual(self.partner.counts, {f"job-{item}": 1 for item in range(100)})

    def test_a_loop_replays_only_its_last_turns(self):
        count = '{ name: n, value: !cel "has(steps.n) ? steps.n.result + 1 : steps.from.result" }'
        turn = f"{count}, {wait('go', '${{ steps.n.result }}-th')}, {post('tell', '${{ steps.n.result }}')}"
        self.deploy(["{ name: from, value: 0 }",
                     f'{{ name: repeat, while: !cel "!has(steps.n) || steps.n.result < 59", do: [{turn}] }}',
                     inline("again", "Run.Loop",
                            '{ name: n, value: !cel "iteration == 0 ? 60 : previous.n.result + 1" }',
                            wait("go", "${{ steps.n.result }}-th"), post("tell", "${{ steps.n.result }}"),
                            fields=", condition: !cel iteration < 60")])
        self.call("start")
        for n in range(120):
            self.deliver(f"{n}-th")
            self.assertLess(self.entries(), 150)
            if n % 50 == 49:
                self.has_called(str(n))
                self.reaches("parked")
                self.crash_and_restart()
        steps = self.reaches("completed")["result"]["steps"]
        self.assertEqual((steps["n"]["result"], steps["again"]["result"]["n"]["result"]), (59, 119))
        self.assertEqual(self.partner.calls, [str(n) for n in range(120)])

    def test_a_changed_turn_is_noticed_behind_a_checkpoint(self):
        def loop(*more):
            return [inline("turns", "Run.Loop", wait("go", "${{ iteration }}-th"), *more, fields=", maxIterations: 19")]
        self.deploy(loop())
        self.call("start")
        for turn in range(19):
            if turn == 17:
                self.reaches("parked")
                self.deploy(loop(post("added")))
            self.deliver(f"{turn}-th")
        self.reaches("completed")
        self.assertEqual(self.partner.calls, [])

    def test_a_workflow_has_no_more_live_runs_than_its_limit_across_replicas(self):
        self.give_workflow("maxLiveRuns: 3")
        self.deploy([post("begin", "${{ inputs.run }}"), wait("go", "${{ inputs.run }}")])
        apps, runs = [self.app, self.replica()], [f"r{n:02}" for n in range(12)]
        with ThreadPoolExecutor(12) as clients:
            answers = list(clients.map(lambda n: apps[n % 2].request("POST", "/start", {"run": runs[n]}), range(12)))
        self.assertGreaterEqual([answer.json["status"] for answer in answers].count("queued"), 9)
        for ended in range(12):
            wait_for(lambda: len(self.partner.calls) >= min(ended + 3, 12))
            self.reaches("parked", self.partner.calls[ended])
            self.assertEqual(len(self.partner.calls), min(ended + 3, 12))
            if ended % 2:
                self.call("cancel", self.partner.calls[ended])
            else:
                self.deliver(self.partner.calls[ended])
        self.assertCountEqual(self.partner.calls, runs)

    def test_a_scheduled_run_waits_its_turn_and_a_lifted_limit_frees_the_queue(self):
        self.give_workflow("maxLiveRuns: 1")
        self.deploy([wait("go", "${{ inputs.run }}")])
        self.park()
        self.call("schedule", "later", after="1ms")
        self.reaches("queued", "later")
        self.edits = {}
        self.crash_and_restart()
        self.reaches("parked", "later")

    def test_outputs_are_the_result_however_large_the_steps_are(self):
        megabytes = '{ name: %s, value: !cel "range(9000).map(n, steps.text.result)" }'
        self.give_workflow("outputs: { rows: !cel size(steps.a.result) + size(steps.b.result), run: !cel inputs.run }")
        self.deploy([f"{{ name: text, value: {'x' * 1000} }}", megabytes % "a", megabytes % "b"])
        self.call("start")
        self.assertEqual(self.reaches("completed")["result"], {"rows": 18000, "run": "r"})


class CrowdsOnPostgres(Crowds):
    postgres = True


if __name__ == "__main__":
    unittest.main()
