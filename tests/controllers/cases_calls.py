"""Config, calls, errors, cancellation, logs and events, between a controller and Ebb."""
from acts import (call, call_until, caught, config, detach, emit, ensure, evaluate, fail, give, log, note, provided,
                  run_steps, set_status, signal, snapshot, wait_for)
from manifests import Cel, Db, Flow, Part, Resource, Sequence, invoke
from stage import Case

ECHO = Part("echo")
WAIT = [ensure(signal("begun"), wait_for("never"), always=[note("stopped")])]

# Each is a CEL expression.
VALUES = ["null", "true", "-7", "9223372036854775807", "-9007199254740993", "0.1", "1.0 / 0.0", "''", r"'é\n😀\u0000'",
          r"b'\x00\xff'", "timestamp('2030-01-02T03:04:05.678Z')", "duration('-1.25s')", "[]", "{}",
          "{'a': [1, {'b': null}]}", "{'$ebb': 'stream', 'v': 1}", "{'__proto__': {'a': 1}}"]


def expect(actual, expected, name):
    return invoke(Resource("Assert.Equals", name), {"actual": Cel(actual), "expected": expected}, name=name)


class Configs(Case):
    def test_a_field_arrives_with_its_expressions_evaluated(self):
        setting = {"size": Cel("variables.size * 2"), "tags": ["a", 1.5, None, True]}
        part = Part("part", setting=setting, invoke=[config("setting"), note()])
        notes = self.play(part, variables={"size": {"env": "ACTOR_SIZE", "type": "integer", "default": 21}})
        self.assertEqual(notes, [{"size": 42, "tags": ["a", 1.5, None, True]}])

    def test_a_field_for_each_call_sees_the_names_that_it_is_given(self):
        part = Part("part", formula={"twice": Cel("inputs.n * 2")}, invoke=[evaluate("formula"), note()])
        notes = self.play(invoke(part, {"n": 1}, name="one"), invoke(part, {"n": 2}, name="two"))
        self.assertEqual(notes, [{"twice": 2}, {"twice": 4}])

    def test_a_list_of_steps_gives_what_cel_sees_as_steps(self):
        flow = Flow("flow", steps=[invoke(ECHO, {"n": Cel("inputs.n + 1")})], invoke=[run_steps("steps"), note()])
        self.assertEqual(self.play(invoke(flow, {"n": 1})), [{"call": {"result": {"n": 2}}}])


class Calls(Case):
    def test_every_type_of_value_survives_a_call_in_both_directions(self):
        inner = Sequence("inner", steps=[{"name": "same", "value": Cel("inputs")}], outputs={"all": Cel("inputs.all")})
        values = f"[{', '.join(f'dyn({value})' for value in VALUES)}]"
        steps = [invoke(Part("relay", peer=inner, invoke=[call("peer")]), {"all": Cel(values)}),
                 expect("steps.call.result.all", Cel(values), "values"),
                 expect("steps.call.result.all.map(v, type(v))", Cel(f"{values}.map(v, type(v))"), "types")]
        self.assertEqual(self.play(Sequence("main", steps=steps), Part("end", invoke=[note("equal")])), ["equal"])

    def test_a_provider_gives_its_value_and_a_snapshot_reaches_cel(self):
        db = Db("db", provide=[give({"url": "db://one"})], published={"size": 3})
        reader = Part("reader", db=db, setting=Cel("resources.db.size"),
                      invoke=[provided("db"), note(), snapshot("db"), note(), config("setting"), note()])
        self.assertEqual(self.play(reader), [{"url": "db://one"}, {"size": 3}, 3])

    def test_a_controller_can_be_called_while_its_own_call_waits(self):
        inner = Part("inner", invoke=[signal("inner")])
        outer = Part("outer", later=inner, invoke=[detach(call("later")), wait_for("inner"), note("done")])
        self.assertEqual(self.play(outer), ["done"])

    def test_a_contract_applies_to_what_a_controller_sends_and_returns(self):
        numbered = {"type": "object", "required": ["n"]}
        strict = Part("strict", inputType=numbered, outputType=numbered, invoke=[give({})])
        notes = self.play(Part("main", peer=strict, invoke=[
            caught(call("peer")), note(), give({"n": 1}), caught(call("peer")), note()]))
        self.assertEqual([error["code"] for error in notes], ["ERR_INPUT_INVALID", "ERR_OUTPUT_INVALID"])

    def test_a_status_that_the_kind_does_not_allow_is_refused(self):
        db = Db("db", provide=[give({"attempt": "one"}), caught(set_status())])
        [error] = self.play(Part("main", db=db, invoke=[provided("db"), note()]))
        self.assertEqual(error["code"], "ERR_OBSERVED_STATE_INVALID")


class Errors(Case):
    DECLINED = {"code": "DECLINED", "message": "the card was declined", "data": {"left": 3, "cards": ["a"]}}

    def thrower(self):
        return Sequence("thrower", steps=[{"name": "refuse", "throw": self.DECLINED}])

    def assert_declined(self, error):
        self.assertEqual({key: error[key] for key in self.DECLINED}, self.DECLINED)

    def test_a_controllers_error_keeps_its_code_and_data_in_a_manifest(self):
        self.assert_declined(self.error_seen_by_a_manifest(Part("part", invoke=[fail(**self.DECLINED)])))

    def test_a_manifests_error_keeps_its_code_and_data_in_a_controller(self):
        [error] = self.play(Part("part", peer=self.thrower(), invoke=[caught(call("peer")), note()]))
        self.assert_declined(error)

    def test_an_error_passes_through_controllers_unchanged(self):
        inner = Part("inner", peer=self.thrower(), invoke=[call("peer")])
        self.assert_declined(self.error_seen_by_a_manifest(Part("outer", peer=inner, invoke=[call("peer")])))

    def test_any_other_exception_is_an_internal_error_with_its_message(self):
        error = self.error_seen_by_a_manifest(Part("part", invoke=[fail("out of paper")]))
        self.assertEqual((error["code"], error["message"]), ("INTERNAL_ERROR", "out of paper"))


class Cancellation(Case):
    def test_a_steps_timeout_cancels_the_controller_and_what_it_calls(self):
        outer = Part("outer", peer=Part("inner", invoke=WAIT), invoke=[ensure(call("peer"), always=[note("left")])])
        notes = self.flop(Sequence("main", steps=[invoke(outer, timeout=1000)]), saying=["ERR_STEP_TIMEOUT"])
        self.assertEqual(notes, ["stopped", "left"])

    def test_a_controller_cancels_a_call_of_its_own(self):
        main = Part("main", peer=Part("slow", invoke=WAIT), invoke=[caught(call_until("peer", "begun")), note()])
        stopped, error = self.play(main)
        self.assertEqual((stopped, error["code"]), ("stopped", "ERR_INVOKE_CANCELLED"))

    def test_a_cancelled_context_makes_no_more_calls_and_a_root_context_still_does(self):
        last_words = [caught(call("peer")), note(), call("peer", on="root")]
        slow = Part("slow", peer=Part("witness", invoke=[note("called")]),
                    invoke=[signal("begun"), caught(wait_for("never")), *last_words])
        refusal, called = self.play(Part("main", peer=slow, invoke=[caught(call_until("peer", "begun"))]))
        self.assertEqual((refusal["code"], called), ("ERR_INVOKE_CANCELLED", "called"))

    def test_a_shutdown_cancels_a_call_when_the_grace_period_is_over(self):
        performance = self.begin(Part("slow", invoke=[note("begun"), *WAIT]), flags=["--grace", "10ms"])
        performance.wait_for_note("begun")
        self.assertEqual(performance.shut_down().notes, ["begun", "stopped"])


class LogsAndEvents(Case):
    def test_a_record_has_its_level_resource_and_attributes_and_obeys_the_threshold(self):
        levels = ["trace", "debug", "info", "warn", "error"]
        part = Part("part", invoke=[give({"port": 80}), *(log(level, f"at {level}") for level in levels)])
        records = self.begin(part, logging={"level": "debug"}).end().records
        own = [each for each in records if each["msg"].startswith("at ")]
        self.assertEqual([(each["level"].lower(), each["msg"], each["attributes"]) for each in own],
                         [(level, f"at {level}", {"port": 80}) for level in levels[1:]])
        self.assertEqual({each["resource"]["name"] for each in own}, {"part"})

    def test_a_secret_is_censored_in_a_record(self):
        part = Part("part", setting={"key": Cel("secrets.key")}, invoke=[config("setting"), log("info", "connecting")])
        secrets = {"key": {"env": "ACTOR_KEY", "type": "string", "default": "open-sesame"}}
        [record] = self.begin(part, secrets=secrets).end().records
        self.assertEqual(record["attributes"], {"key": "[redacted]"})

    def test_an_event_reaches_its_listeners_before_the_call_ends(self):
        watcher = Resource("Assert.Events", "watcher", expect=[{"event": "Sold", "payload": {"seats": 2}, "times": 1}])
        part = Part("part", invoke=[give({"seats": 2}), emit("Sold")])
        self.assertEqual(self.play(part, watcher, Part("end", invoke=[note("seen")])), ["seen"])
