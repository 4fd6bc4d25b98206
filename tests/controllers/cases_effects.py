"""The Revertible Effects spec."""
import re

from acts import (allocate, allocate_for_good, call, caught, describe, detach, dispose, ensure, fail, first_time, give,
                  handle, hold, iterator, note, open_zones, pause, perform, pick, set_status, signal, snapshot, start,
                  step, unless, wait_for, zone)
from languages import CPP
from manifests import Daemon, Db, Job, Outdated, Part, Ref, Resource, Sequence, Tx, invoke
from stage import Case

BREAK = fail("the step broke", "BROKEN")
CREATE = [perform(allocate("create"))]


def note_code(*script):
    return [caught(*script), pick("code"), note()]


class Chains(Case):
    def test_1_only_the_chain_that_is_returned_runs(self):
        part = Part("part", create=[describe(allocate("dropped"))], init=[allocate("returned")])
        self.assertEqual(self.play(part), ["+returned", "-returned"])

    def test_1_a_host_refuses_a_chain_that_init_or_run_forgets(self):
        self.only_in_a_host()
        for method, before in [("init", "beforeInit"), ("run", "beforeRun")]:
            job = Job("job", **{method: [allocate("returned")], before: [describe(allocate("port"))]})
            with self.subTest(method):
                self.assertEqual(self.flop(job, saying=['"allocate port" would never run', method]), [])

    def test_1_one_that_it_performs_is_not_forgotten(self):
        self.only_in_a_host()
        part = Part("part", beforeInit=[perform(allocate("a"), allocate("b"))], init=[allocate("c")])
        self.assertEqual(self.play(part), ["+a", "+b", "+c", "-c", "-b", "-a"])

    def test_1_awaiting_a_chain_does_not_run_it(self):
        part = Part("part", invoke=[describe(allocate("awaited")), note("done")])
        self.assertEqual(self.play(part), ["done"])

    def test_1_no_teardown_method_is_called(self):
        # C++ cannot see a method that overrides nothing. A host can, and refuses the controller.
        resources = [Outdated("outdated")]
        if self.language is CPP:
            self.assertEqual(self.play(resources=resources), [])
        else:
            self.assertEqual(self.flop(resources=resources, saying=["outdated", "teardown", "inverse"]), [])

    def test_1_a_result_reaches_its_inverse_the_next_step_and_the_caller_untouched(self):
        lookalike = {"result": 1, "inverse": "none", "then": "none"}
        chain = [step(give(lookalike), undo=[note()]), iterator(step(note(), give("second"))), step(note(), give(3))]
        notes = self.play(Part("part", invoke=[perform(*chain), note()]))
        self.assertEqual(notes, [lookalike, "second", 3, lookalike])

    def test_2_and_3_create_init_and_run_unwind_innermost_and_last_first(self):
        job = Job("job", create=CREATE, init=[allocate("a"), allocate("b")], run=[allocate("c"), allocate("d")])
        self.assertEqual(self.play(job), ["+create", "+a", "+b", "+c", "+d", "-d", "-c", "-b", "-a", "-create"])

    def test_2_an_invocation_opens_no_frame(self):
        part = Part("part", init=[allocate("init")], invoke=[perform(allocate("call")), BREAK])
        main = Part("main", peer=part, invoke=note_code(call("peer")))
        self.assertEqual(self.play(main), ["+init", "+call", "BROKEN", "-call", "-init"])

    def test_2_an_inverse_joins_the_frame_that_is_open_when_it_is_produced(self):
        slow = step(signal("begun"), wait_for("running"), note("+slow"), undo=[note("-slow")])
        job = Job("job", init=[step(detach(perform(slow), signal("produced")), wait_for("begun"))],
                  run=[step(signal("running"), wait_for("produced"), BREAK)])
        main = Part("main", peer=job, invoke=note_code(start("peer")))
        self.assertEqual(self.play(main), ["+slow", "-slow", "BROKEN"])

    def test_3_a_resource_unwinds_before_what_it_needs_and_by_its_priority(self):
        last = Part("last", init=[allocate("last")], priority=1)
        user = Part("user", init=[allocate("user")], db=Db("db", init=[allocate("db")]))
        notes = self.play(resources=[user, last])
        self.assertEqual([each for each in notes if each.startswith("-")], ["-user", "-db", "-last"])
        self.assertEqual(notes[2], "+last")

    def test_4_both_forms_mix_and_an_inverse_is_optional(self):
        chain = [allocate("a"), step(note("b")), iterator(allocate("c"), allocate("d")), iterator(), allocate("e")]
        self.assertEqual(self.play(Part("part", init=chain)), ["+a", "b", "+c", "+d", "+e", "-e", "-d", "-c", "-a"])

    def test_4_an_iterator_that_throws_leaves_exactly_its_completed_steps(self):
        broken = iterator(allocate("a"), allocate("b"), step(BREAK), allocate("c"), always=[note("finally")])
        notes = self.play(Part("part", invoke=note_code(perform(broken))))
        self.assertEqual(notes, ["+a", "+b", "finally", "BROKEN", "-b", "-a"])

    def test_4_a_shutdown_stops_an_iterator_at_a_step_and_runs_its_finally(self):
        slow_steps = [step(pause(100), give(n), note(), undo=[give(-n), note()]) for n in range(1, 101)]
        part = Part("part", init=[allocate("a"), iterator(*slow_steps, always=[note("finally")]), allocate("never")])
        performance = self.begin(part)
        performance.wait_for_note(1)
        notes = performance.shut_down().notes
        completed = notes.index("finally") - 1
        self.assertLess(completed, len(slow_steps))
        self.assertEqual(notes, ["+a", *range(1, completed + 1), "finally", *range(-completed, 0), "-a"])

    def test_4_an_iterator_in_flight_stops_when_its_scope_unwinds(self):
        late = step(signal("begun"), wait_for("unwinding"), note("+b"), undo=[note("-b")])
        work = perform(iterator(allocate("a"), late, allocate("never"), always=[note("finally")]))
        part = Part("part", init=[step(undo=[signal("unwinding")])],
                    invoke=[detach(*note_code(work)), wait_for("begun")])
        notes = self.play(part)
        self.assertEqual(notes[:3], ["+a", "-a", "+b"])
        self.assertCountEqual(notes[3:], ["-b", "finally", "ERR_EFFECT_SCOPE_CLOSED"])


class Disposal(Case):
    def test_5_dispose_undoes_at_once_and_only_once(self):
        part = Part("part", invoke=[perform(allocate("a"), allocate("b")), dispose(), note("between"), dispose()])
        self.assertEqual(self.play(part), ["+a", "+b", "-b", "-a", "between"])

    def test_5_dispose_leaves_later_effects_alone(self):
        part = Part("part", invoke=[*(perform(allocate(name), name=name) for name in "abc"), dispose("a"), note("end")])
        self.assertEqual(self.play(part), ["+a", "+b", "+c", "-a", "end", "-c", "-b"])

    def test_5_dispose_raises_a_refusal_to_its_caller(self):
        part = Part("part", invoke=[perform(allocate("a"), allocate_for_good("b")), *note_code(dispose()), dispose()])
        self.assertEqual(self.play(part), ["+a", "+b", "-b", "-a", "STUCK"])

    def test_5_an_inverse_inherits_nothing_from_who_disposes(self):
        tx = Tx("tx", invoke=[zone("body", perform(step(undo=[open_zones(), note()])), dispose())])
        self.assertEqual(self.play(tx), [[]])


class Failures(Case):
    def test_6_1_a_failed_init_unwinds_every_frame_and_is_retried_on_a_new_instance(self):
        part = Part("part", create=[handle(), note(), *CREATE], init=[allocate("a"), step(first_time(BREAK))])
        notes = self.play(part)
        first, second = notes[0], notes[5]
        self.assertEqual(notes, [first, "+create", "+a", "-a", "-create", second, "+create", "+a", "-a", "-create"])
        self.assertNotEqual(first["id"], second["id"])

    def test_6_1_an_init_that_keeps_failing_unwinds_what_had_started(self):
        bad = Part("bad", db=Db("good", init=[allocate("good")]), init=[step(BREAK)])
        self.assertEqual(self.flop(bad, saying=["'bad'", "the step broke", "BROKEN"]), ["+good", "-good"])

    def test_6_1_1_a_deferral_unwinds_the_init_frame_and_keeps_the_instance(self):
        # They mention each other, and `late` is written first, so `early` has the first turn.
        early = Part("early", peer=Ref("late"), create=CREATE, init=[allocate("a"), step(snapshot("peer"))])
        notes = self.play(resources=[Sequence("late", steps=[invoke(early)])])
        self.assertEqual(notes, ["+create", "+a", "-a", "+a", "-a", "-create"])

    def status_after(self, *init):
        db = Db("db", peer=Ref("late"), init=[step(*init)])
        late = Sequence("late", steps=[invoke(Part("reader", db=db, invoke=[snapshot("db"), note()]))])
        return self.play(late, resources=[late, db])

    def test_6_1_2_a_providers_report_is_published_when_its_init_returns(self):
        self.assertEqual(self.status_after(give({"attempt": 1}), set_status()), [{"status": {"attempt": 1}}])

    def test_6_1_2_a_providers_report_goes_with_a_failed_attempt(self):
        self.assertEqual(self.status_after(first_time(give({"attempt": 1}), set_status(), BREAK)), [{}])

    def test_6_1_2_a_providers_report_goes_with_a_deferred_attempt(self):
        deferred = first_time(give({"attempt": 1}), set_status(), snapshot("peer"))
        self.assertEqual(self.status_after(deferred), [{}])

    def test_6_2_a_refusal_during_recovery_withholds_the_retry_and_names_both_errors(self):
        part = Part("part", init=[allocate_for_good("port"), step(first_time(BREAK))])
        notes = self.flop(part, saying=["the step broke", "allocate port", "port is stuck"])
        self.assertEqual(notes, ["+port", "-port"])

    def test_6_3_refusals_at_teardown_are_reported_together_and_strand_nothing(self):
        parts = [Part("a", init=[allocate("fine"), allocate_for_good("a")]), Part("b", init=[allocate_for_good("b")]),
                 Part("last", init=[allocate("last")], priority=1)]
        notes = self.flop(resources=parts, saying=["ERR_EFFECT_RECOVERY_FAILED", "a is stuck", "b is stuck"])
        self.assertEqual(notes, ["+fine", "+a", "+b", "+last", "-b", "-a", "-fine", "-last"])

    def test_6_4_a_failed_run_unwinds_its_own_frame_alone(self):
        job = Job("job", init=[allocate("init")], run=[allocate("run"), step(first_time(BREAK))])
        main = Part("main", peer=job, invoke=[*note_code(start("peer")), start("peer"), note("ran")])
        self.assertEqual(self.play(main), ["+init", "+run", "-run", "BROKEN", "+run", "ran", "-run", "-init"])

    def test_6_5_a_scope_that_has_unwound_refuses_before_the_body_runs(self):
        late = detach(wait_for("unwound"), *note_code(perform(allocate("late"))))
        self.assertEqual(self.play(Part("part", init=[step(late, undo=[signal("unwound")])])),
                         ["ERR_EFFECT_SCOPE_CLOSED"])

    def test_6_5_so_does_the_scope_of_a_discarded_instance(self):
        late = detach(wait_for("unwound"), *note_code(perform(allocate("late"))))
        part = Part("part", init=[step(unless("unwound", late), undo=[signal("unwound")]), step(first_time(BREAK))])
        self.assertEqual(self.play(part), ["ERR_EFFECT_SCOPE_CLOSED"])

    def noise_of(self, effects):
        """How many events and log records an application makes. The watcher's complaint has the first."""
        watcher = Resource("Assert.Events", "watcher", expect=[{"event": "*", "times": 0}])
        chain = [step(undo=[give(0)])] * effects
        part = Part("part", init=chain, invoke=[perform(*chain), dispose()])
        performance = self.begin(part, watcher, resources=[watcher], logging={"level": "trace"}).end(exit_code=1)
        return re.search(r"expected 0 of \*, got (\d+)", performance.log)[1], len(performance.records)

    def test_6_6_an_effect_makes_no_event_and_no_log_record(self):
        self.assertEqual(self.noise_of(1), self.noise_of(20))


class HoldsAndTheDrain(Case):
    def test_7_the_drain_follows_the_unwinding_and_waits(self):
        work = detach(wait_for("unwound"), pause(50), note("finished"))
        part = Part("part", init=[step(work, undo=[note("-a"), signal("unwound")])])
        self.assertEqual(self.play(part), ["-a", "finished"])

    def test_7_abandoned_work_is_cancelled_and_is_no_recovery_failure(self):
        work = detach(ensure(signal("begun"), wait_for("never"), always=[note("abandoned")]))
        part = Part("part", init=[allocate("a")], invoke=[work, wait_for("begun")])
        self.assertEqual(self.play(part, flags=["--grace", "10ms"]), ["+a", "-a", "abandoned"])

    def test_7_the_drain_is_bounded_for_work_that_ignores_cancellation(self):
        work = detach(signal("begun"), pause(600_000), note("finished"))
        part = Part("part", init=[allocate("a")], invoke=[work, wait_for("begun")])
        self.assertEqual(self.play(part, flags=["--grace", "10ms"]), ["+a", "-a"])

    def test_7_failed_detached_work_is_logged_and_fails_nothing(self):
        performance = self.begin(Part("part", invoke=[detach(BREAK)])).end()
        self.assertEqual([record["err"]["message"] for record in performance.records], ["the step broke"])

    def test_7_a_hold_is_on_no_frame_and_lasts_until_its_inverse_is_called(self):
        release = detach(wait_for("failed"), pause(200), note("releasing"), dispose("hold"), dispose("hold"))
        daemon = Daemon("daemon", init=[allocate("init")], run=[step(hold("hold"), release), step(BREAK)])
        main = Part("main", peer=daemon, invoke=[*note_code(start("peer")), signal("failed")])
        self.assertEqual(self.play(main), ["+init", "BROKEN", "releasing", "-init"])

    def test_7_a_hold_in_a_chain_keeps_a_service_up_until_the_shutdown(self):
        still_up = detach(pause(200), note("still up"))
        chain = [step(hold("hold"), undo=[dispose("hold")]), allocate("socket"), step(still_up)]
        performance = self.begin(Daemon("daemon", run=chain))
        performance.wait_for_note("still up")
        self.assertEqual(performance.notes, ["+socket", "still up"])
        self.assertEqual(performance.shut_down().notes, ["+socket", "still up", "-socket"])

    def test_7_releasing_one_hold_twice_does_not_release_another(self):
        release = detach(pause(200), note("releasing"), dispose("b"))
        part = Part("part", init=[allocate("init")], invoke=[hold("a"), hold("b"), dispose("a"), dispose("a"), release])
        self.assertEqual(self.play(part), ["+init", "releasing", "-init"])
