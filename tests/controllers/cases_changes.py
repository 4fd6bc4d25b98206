"""The ledger's boundaries and durable runs, which reach through a controller as zones do."""
from acts import (call, caught, ensure, fail, give, inside_change, mark_applied, note, open_zones, pick, queued,
                  run_steps, signal, wait_for, zone)
from languages import CPP
from manifests import Cel, Flow, Part, Resource, Sequence, Tx, invoke
from stage import Case

REFUSE = {"name": "refuse", "throw": {"code": "SOLD_OUT", "message": "no seat is left"}}


def action(name, *execute):
    undo = Part(f"{name}Undo", invoke=[note(f"-{name}")])
    return Resource("Effect.Action", name, execute={"invoke": Part(f"{name}Do", invoke=[note(f"+{name}"), *execute])},
                    recover={"invoke": undo})


def relay(resource, name="relay", on=None):
    return Part(name, peer=resource, invoke=[call("peer", on)])


class Attempts(Case):
    def test_a_controller_knows_whether_it_is_inside_a_change(self):
        probe = Part("probe", invoke=[inside_change(), note(), give({})])
        change = Resource("Effect.Action", "change", execute={"invoke": relay(probe)}, recover={"invoke": probe})
        boundary = Resource("Effect.Boundary", "boundary", steps=[invoke(probe, name="before"), invoke(change), REFUSE])
        self.assertEqual(self.flop(boundary, saying=["SOLD_OUT"]), [False, True, True])

    def test_an_error_without_a_mark_is_a_plain_failure(self):
        error = self.error_seen_by_a_manifest(action("charge", fail("declined", "DECLINED")))
        self.assertEqual(error["code"], "DECLINED")

    def test_a_failure_after_a_mark_is_an_unknown_outcome(self):
        marked = Part("marked", invoke=[mark_applied()])
        broken = {"name": "broken", "value": Cel("steps.call.result.absent")}
        both = Sequence("both", steps=[invoke(marked), broken])
        change = Resource("Effect.Action", "change", execute={"invoke": both})
        self.assertEqual(self.error_seen_by_a_manifest(change)["code"], "EFFECT_OUTCOME_AMBIGUOUS")

    def test_so_is_the_controllers_own_error_after_its_mark(self):
        error = self.error_seen_by_a_manifest(action("charge", mark_applied(), fail("a garbled answer", "GARBLED")))
        self.assertEqual(error["code"], "EFFECT_OUTCOME_AMBIGUOUS")

    def test_an_ordinary_exception_overrules_a_mark_only_in_cpp(self):
        # docs/effects.md takes it for the author's word. In a script, any slip throws one.
        error = self.error_seen_by_a_manifest(action("charge", mark_applied(), fail("a garbled answer")))
        self.assertEqual(error["code"], "INTERNAL_ERROR" if self.language is CPP else "EFFECT_OUTCOME_AMBIGUOUS")

    def test_any_error_after_a_cancellation_is_an_unknown_outcome(self):
        self.only_in_a_host()
        hotel = Part("hotel", invoke=[caught(wait_for("never")), fail("the hotel did not answer", "NO_ROOM")])
        change = Resource("Effect.Action", "change", execute={"invoke": Sequence("book", steps=[
            invoke(hotel, timeout=1000)])})
        self.assertEqual(self.error_seen_by_a_manifest(change)["code"], "EFFECT_OUTCOME_AMBIGUOUS")

    def test_an_error_whose_data_has_a_doubtful_status_is_an_unknown_outcome(self):
        self.only_in_a_host()
        for data, code in [({"status": 503}, "EFFECT_OUTCOME_AMBIGUOUS"), ({"status": 402}, "DECLINED"),
                           ({"cause": {"statusCode": 408}}, "EFFECT_OUTCOME_AMBIGUOUS"), ([503], "DECLINED")]:
            with self.subTest(data):
                error = self.error_seen_by_a_manifest(action("charge", fail("declined", "DECLINED", data)))
                self.assertEqual(error["code"], code)

    def test_a_mark_outside_a_change_does_nothing(self):
        error = self.error_seen_by_a_manifest(Part("part", invoke=[mark_applied(), fail("declined", "DECLINED")]))
        self.assertEqual(error["code"], "DECLINED")


class Boundaries(Case):
    def test_an_action_called_through_a_controller_joins_the_callers_boundary(self):
        steps = [invoke(action("seat"), name="seat"), invoke(relay(relay(action("charge"), "inner"))), REFUSE]
        notes = self.flop(Resource("Effect.Boundary", "boundary", steps=steps), saying=["SOLD_OUT"])
        self.assertEqual(notes, ["+seat", "+charge", "-charge", "-seat"])

    def test_one_called_on_a_root_context_does_not(self):
        steps = [invoke(action("seat"), name="seat"), invoke(relay(action("charge"), on="root")), REFUSE]
        notes = self.flop(Resource("Effect.Boundary", "boundary", steps=steps), saying=["SOLD_OUT"])
        self.assertEqual(notes, ["+seat", "+charge", "-seat"])


class Workers(Case):
    """A thread pool or a queue does not carry the ambient context."""

    def setUp(self):
        self.only_in_a_host()
        super().setUp()

    def notes_of_a_failed_boundary(self, *script):
        worker = Part("worker", peer=action("charge"), invoke=[queued(*script), give({})])
        return self.flop(Resource("Effect.Boundary", "boundary", steps=[invoke(worker), REFUSE]), saying=["SOLD_OUT"])

    def test_a_call_that_is_given_its_context_joins_the_boundary(self):
        self.assertEqual(self.notes_of_a_failed_boundary(call("peer", on="invoke")), ["+charge", "-charge"])

    def test_one_that_is_given_a_root_context_does_not(self):
        self.assertEqual(self.notes_of_a_failed_boundary(call("peer", on="root")), ["+charge"])

    def test_one_that_is_given_none_is_refused(self):
        notes = self.notes_of_a_failed_boundary(caught(call("peer")), pick("code"), note())
        self.assertEqual(notes, ["ERR_CONTEXT_MISSING"])

    def test_so_are_steps_and_zones(self):
        mistakes = [run_steps("steps"), zone("steps", note("entered")), open_zones()]
        script = [act for mistake in mistakes for act in (give({}), caught(mistake), pick("code"), note())]
        flow = Flow("flow", steps=[invoke(Part("part", invoke=[note("ran")]))], invoke=[queued(*script)])
        self.assertEqual(self.play(flow), ["ERR_CONTEXT_MISSING"] * 3)

    def test_a_mark_that_is_given_no_context_is_refused_and_leaves_doubt(self):
        script = [caught(mark_applied()), pick("code"), note(), mark_applied(on="root")]
        self.assertEqual(self.play(Part("part", invoke=[queued(*script)])), ["ERR_CONTEXT_MISSING"])
        for on in (None, "invoke"):
            error = self.error_seen_by_a_manifest(action("charge", queued(mark_applied(on)), fail("no", "GARBLED")))
            self.assertEqual(error["code"], "EFFECT_OUTCOME_AMBIGUOUS")

    def test_a_zone_that_is_given_the_context_opens_inside_the_callers(self):
        look = Part("look", invoke=[open_zones(), note()])
        inner = Tx("inner", body=look, invoke=[queued(zone("body", call("body"), on="invoke"))])
        [zones] = self.play(Tx("outer", body=inner))
        self.assertEqual([each["entry"]["provider"]["ref"]["name"] for each in zones], ["inner", "outer"])


class DurableRuns(Case):
    APPROVAL = Resource("Durable.Await", "approval", token="order-7")

    def run_workflow(self, *steps):
        """Delivers the approval at the signal "asked". Gives the notes, of which the last is how the run ended."""
        journal = Resource("Files.Journal", "journal", directory="journal")
        workflow = Resource("Local.Workflow", "workflow", journal=journal, steps=steps)
        deliver = Resource("Local.Deliver", "deliver", journal=journal, token="order-7", payload={}, keep="1m")
        result = Resource("Local.Result", "result", journal=journal, wait="1m")
        report = Part("report", invoke=[pick("ended"), note(), note("reported")])
        main = Sequence("main", steps=[
            invoke(workflow, name="begin"),
            invoke(Part("approver", peer=deliver, invoke=[wait_for("asked"), call("peer")]), name="approve"),
            invoke(result, {"run": Cel("steps.begin.result.runId")}, name="end"),
            invoke(report, {"ended": Cel("steps.end.result")})])
        resumer = Resource("Local.Resumer", "resumer", workflow=workflow, interval="50ms")
        performance = self.begin(resumer, main)
        performance.wait_for_note("reported")
        return performance.shut_down().notes[:-1]

    def test_a_durable_wait_parks_the_run_through_a_controller(self):
        waiting = ensure(call("peer"), note("woken"), always=[note("left"), signal("asked")])
        first, last = (invoke(Part(name, invoke=[note(name)]), name=name) for name in ("first", "last"))
        *notes, ended = self.run_workflow(first, invoke(Part("waiter", peer=self.APPROVAL, invoke=[waiting])), last)
        self.assertEqual((notes, ended["status"]), (["first", "left", "woken", "left", "last"], "completed"))

    def test_a_controller_that_swallows_the_wait_fails_the_run(self):
        script = [caught(call("peer"), note("woken")), note("returned"), signal("asked")]
        careless = Part("careless", peer=self.APPROVAL, invoke=script)
        *notes, ended = self.run_workflow(invoke(careless), invoke(Part("next", invoke=[note("next")]), name="next"))
        self.assertEqual((notes, ended["error"]["code"]), (["returned"], "ERR_DURABLE_SUSPENSION_SWALLOWED"))

    def test_a_second_call_while_one_is_under_way_is_refused(self):
        self.only_in_a_host()
        slow = Part("slow", invoke=[signal("begun"), wait_for("asked")])
        second = [wait_for("begun"), caught(call("peer")), pick("code"), note(), signal("asked")]
        hasty = Part("hasty", peer=slow, invoke=[queued(call("peer", on="invoke"), meanwhile=second)])
        *notes, _ = self.run_workflow(invoke(hasty))
        self.assertEqual(notes, ["ERR_DURABLE_CONCURRENT_CALLS"])

    def test_a_wait_inside_a_controllers_zone_is_refused_in_the_words_of_its_attribute(self):
        gate = Part("gate", unchecked=self.APPROVAL, invoke=[ensure(call("unchecked"), always=[signal("asked")])])
        [ended] = self.run_workflow(invoke(Tx("tx", body=gate)))
        self.assertEqual(ended["error"]["code"], "ERR_DURABLE_SUSPEND_FORBIDDEN")
        self.assertIn("it holds the database", ended["error"]["message"])
