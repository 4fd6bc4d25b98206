"""The Execution Zones spec."""
from acts import (allocate, call, caught, detach, fail, find, first_time, give, handle, note, open_zones, perform, pick,
                  provided, recall, remember, require, signal, start, step, wait_for, zone, zones_for)
from manifests import (Append, Daemon, Db, Flow, Job, Part, Ref, ReplayedAppend, Resource, Sequence, Statement,
                       SubSubTx, SubTx, Tx, invoke)
from stage import Case

A, B = Db("a"), Db("b")
LOOK = Part("look", invoke=[open_zones(), note()])
NOTE_PROVIDER = [pick("provider", "ref", "name"), note()]
TX_ATTRIBUTES = {"atomic": "a failure erases the writes", "noSuspend": "it holds the database"}


def name_of(entry):
    return entry["provider"]["ref"]["name"]


def stacks(notes):
    """For each note of the open zones, their providers' names."""
    return [[name_of(each["entry"]) for each in zones] for zones in notes]


def unchecked(resource):
    """Calls it where the checker does not look, and notes the error."""
    return Part("gate", unchecked=resource, invoke=[caught(call("unchecked")), note()])


def requirer(**fields):
    """Notes the name of the provider that answers it."""
    return Statement("write", invoke=[require("tx"), *NOTE_PROVIDER], **fields)


class Entries(Case):
    def test_2_an_entry_is_a_kind_and_two_handles_and_nothing_else(self):
        tx = Tx("tx", db=A, invoke=[handle(), note(), handle("db"), note(), zone("body", note())])
        own, db, entry = self.play(tx)
        self.assertEqual(own, {"id": own["id"], "ref": {"kind": "Cast.Tx", "name": "tx"}})
        self.assertEqual(db, {"id": db["id"], "ref": {"kind": "Cast.Db", "name": "a"}})
        self.assertEqual(entry, {"id": entry["id"], "kind": "Cast.Tx", "provider": own, "key": db})
        self.assertEqual([type(each["id"]) for each in (own, db, entry)], [str] * 3)
        self.assertNotEqual(own["id"], db["id"])

    def test_2_an_id_is_there_at_creation_and_stays(self):
        own = [handle(), note()]
        part = Part("part", create=own, init=[step(*own, undo=own)], invoke=own)
        notes = self.play(Part("main", peer=part, invoke=[handle("peer"), note(), call("peer")]))
        self.assertEqual(notes, [notes[0]] * 5)

    def test_2_each_run_of_a_scope_has_its_own_instance_and_id(self):
        scoped = Part("scoped", create=[handle(), note()], init=[allocate("scoped")])
        main = Sequence("main", steps=[invoke(Ref("scoped"))], **{"with": [scoped.declaration()]})
        notes = self.play(main, main)
        first, second = notes[0], notes[3]
        self.assertEqual(notes, [first, "+scoped", "-scoped", second, "+scoped", "-scoped"])
        self.assertEqual(first["ref"], second["ref"])
        self.assertNotEqual(first["id"], second["id"])

    def test_4_1_a_zone_without_a_key_is_uncorrelated(self):
        [[inner, outer]] = self.play(Tx("keyless", body=Flow("flow", steps=[invoke(LOOK)])))
        self.assertEqual([inner["entry"].get("key"), outer["entry"].get("key")], [None, None])

    def test_4_1_1_and_5_attributes_come_uninterpreted_and_empty_where_there_are_none(self):
        [zones] = self.play(SubTx("tx", db=A, body=Flow("flow", steps=[invoke(LOOK)])))
        self.assertEqual([(each["entry"]["kind"], each["attributes"]) for each in zones],
                         [("Cast.Flow", {}), ("Cast.SubTx", TX_ATTRIBUTES)])

    def test_4_1_1_a_malformed_attribute_is_refused_before_any_controller_is_made(self):
        body = {"x-telo-ref": {"kind": "Telo.Executable", "use": "call"}}
        for attributes, code in [({"serial": "one at a time"}, "ZONE_ATTRIBUTE_UNKNOWN"),
                                 ({"noSuspend": True}, "ZONE_ANNOTATION_INVALID"),
                                 ({"atomic": "all or nothing"}, "ZONE_ATTRIBUTE_INCOMPLETE")]:
            schema = {"type": "object", "properties": {"body": {**body, "x-telo-provides-zone": attributes}}}
            kind = Resource("Telo.Definition", "Odd", extends="Cast.Part", schema=schema)
            with self.subTest(code):
                self.assertEqual(self.flop(Part("part", create=[note("made")]), resources=[kind], saying=[code]), [])


class Opening(Case):
    def test_5_with_zone_gives_the_bodys_result_and_closes_the_zone(self):
        tx = Tx("tx", body=LOOK, after=LOOK, invoke=[zone("body", call("body"), give("result")), note(), call("after")])
        inside, result, after = self.play(tx)
        self.assertEqual((stacks([inside, after]), result), ([["tx"], []], "result"))

    def test_5_with_zone_throws_the_bodys_error_and_closes_the_zone(self):
        broken = zone("body", fail("the body broke", "BROKEN", {"row": 7}))
        notes = self.play(Tx("tx", after=LOOK, invoke=[caught(broken), note(), call("after")]))
        self.assertEqual(notes, [{"code": "BROKEN", "message": "the body broke", "data": {"row": 7}}, []])

    def test_5_the_context_that_is_handed_over_is_also_the_ambient_one(self):
        looks = [act for on in (None, "zone", "invoke") for act in (open_zones(on), note(), call("body", on))]
        notes = self.play(Tx("tx", body=LOOK, invoke=[zone("body", *looks)]))
        self.assertEqual(stacks(notes), [["tx"]] * 4 + [[]] * 2)

    def test_5_and_8_the_provider_and_the_requirer_see_one_entry_and_each_opening_has_its_own(self):
        named = Tx("named", db=A)
        write = Statement("write", tx=named, invoke=[require("tx"), note(), find("tx"), note()])
        tx = Tx("tx", db=A, body=write, invoke=[zone("body", note(), call("body"), zone("body", note()))])
        opened, required, found, nested = self.play(tx)
        self.assertEqual([required, found], [opened, opened])
        self.assertNotEqual(nested["id"], opened["id"])

    def test_5_zones_for_finds_those_on_one_instance_innermost_first(self):
        joiner = Part("joiner", db=A, invoke=[zones_for("db"), note(), zones_for("db", on="root"), note()])
        found, on_root = self.play(Tx("outer", db=A, body=Tx("other", db=B, body=SubTx("inner", db=A, body=joiner))))
        self.assertEqual(([name_of(entry) for entry in found], on_root), (["inner", "outer"], []))

    def test_5_and_9_naming_a_field_without_the_annotation_is_a_defect(self):
        mistakes = [zone("peer", note("entered")), require("db"), find("db"), require(), find()]
        part = Part("part", invoke=[act for mistake in mistakes for act in (caught(mistake), pick("code"), note())])
        self.assertEqual(self.play(part), ["ERR_ZONE_ANNOTATION_MISSING"] * 5)

    def test_3_calls_at_one_time_each_keep_their_own_stack(self):
        def meet(name, other):
            script = [zone("body", signal(name), wait_for(other), call("body"))]
            return Tx(name, body=LOOK, invoke=script)

        main = Part("main", later=meet("left", "right"), peer=meet("right", "left"),
                    invoke=[detach(call("later"), signal("done")), call("peer"), wait_for("done")])
        self.assertCountEqual(stacks(self.play(main)), [["left"], ["right"]])


class Matching(Case):
    def test_4_2_a_list_of_steps_discharges_a_requirement_at_the_root(self):
        append = Append("append", invoke=[require(), *NOTE_PROVIDER])
        self.assertEqual(self.play(Flow("flow", steps=[invoke(append)])), ["flow"])

    def test_4_2_with_no_key_any_zone_of_the_kind_answers(self):
        self.assertEqual(self.play(Tx("tx", db=A, body=requirer(tx=Tx("keyless")))), ["tx"])

    def test_4_2_the_first_key_that_resolves_counts(self):
        write = requirer(db=A, tx=Tx("named", db=B))
        self.assertEqual(self.play(Tx("onA", db=A, body=Tx("onB", db=B, body=write))), ["onA"])

    def test_4_2_a_zone_without_the_required_attribute_is_an_error(self):
        append = ReplayedAppend("append", invoke=[require(), note("found")])
        [error] = self.play(Flow("flow", steps=[invoke(unchecked(append))]))
        self.assertIn("replayed", error["message"])

    def test_6_the_innermost_zone_on_the_same_instance_answers(self):
        write = requirer(tx=Tx("named", db=A))
        notes = self.play(Tx("outer", db=A, body=Tx("middle", db=A, body=Tx("other", db=B, body=write))))
        self.assertEqual(notes, ["middle"])

    def test_6_a_kind_that_extends_the_required_one_answers_and_no_other(self):
        write = requirer(tx=Tx("keyless"))
        self.assertEqual(self.play(SubSubTx("heir", body=Flow("flow", steps=[invoke(write)]))), ["heir"])

    def test_6_a_zone_without_a_key_does_not_answer_a_requirement_with_one(self):
        write = Statement("write", db=A, tx=Tx("named"), invoke=[find("tx"), note(), give({})])
        gate = Part("gate", unchecked=write, invoke=[call("unchecked")])
        self.assertEqual(self.play(Tx("keyless", body=gate)), [None])

    def test_6_two_live_instances_of_one_scoped_resource_are_different_keys(self):
        inside = zone("body", zones_for("db"), note(), give({}), first_time(call("body")))
        scope = [Db("db").declaration(), Tx("tx", db=Ref("db"), body=Ref("main"), invoke=[inside]).declaration()]
        [outer], [inner] = self.play(Sequence("main", steps=[invoke(Ref("tx"))], **{"with": scope}))
        self.assertNotEqual(inner["key"]["id"], outer["key"]["id"])

    def test_9_a_zone_of_no_known_kind_is_refused_before_any_controller_is_made(self):
        schema = {"type": "object", "x-telo-requires-zone": "Cast.Gone"}
        kind = Resource("Telo.Definition", "Odd", extends="Cast.Part", schema=schema)
        notes = self.flop(Part("part", create=[note("made")]), resources=[kind], saying=["ZONE_PROVIDER_UNRESOLVED"])
        self.assertEqual(notes, [])

    def test_5_a_requirement_is_matched_against_the_context_that_is_given(self):
        append = Append("append", invoke=[find(on="root"), note(), caught(require(on="root")), pick("code"), note(),
                                          require(on="invoke"), *NOTE_PROVIDER])
        self.assertEqual(self.play(Flow("flow", steps=[invoke(append)])), [None, "ERR_ZONE_REQUIRED", "flow"])

    def test_9_the_error_names_the_kind_the_key_and_the_reason_and_a_manifest_can_catch_it(self):
        gate = Part("gate", unchecked=requirer(tx=Tx("named", db=B)), invoke=[call("unchecked")])
        error = self.error_seen_by_a_manifest(Tx("tx", db=A, body=gate))
        self.assertEqual(error["code"], "ERR_ZONE_REQUIRED")
        self.assertIn("no Cast.Tx zone open on Cast.Db 'b': it would commit alone", error["message"])


class Carriage(Case):
    def test_3_the_stack_reaches_through_every_kind_of_call(self):
        job = Job("job", run=[step(open_zones(), note())])
        relay = Part("relay", peer=job, db=Db("db", provide=[open_zones(), note(), give({})]),
                     invoke=[start("peer"), provided("db"), perform(step(open_zones(), note()))])
        sequence = Sequence("sequence", steps=[invoke(Flow("flow", steps=[invoke(relay)]), timeout=60000)])
        performance = self.begin(Tx("tx", db=A, body=sequence)).end()
        self.assertEqual(stacks(performance.notes), [["flow", "tx"]] * 3)
        self.assertEqual(any(record["msg"] == "span" for record in performance.records), "--trace" in self.flags)

    def test_7_detached_work_starts_with_no_zone(self):
        work = detach(open_zones(), note(), call("later"), signal("done"))
        part = Part("part", later=LOOK, invoke=[work, wait_for("done"), open_zones(), note()])
        self.assertEqual(stacks(self.play(Tx("tx", body=part))), [[], [], ["tx"]])

    def test_7_a_service_starts_with_no_zone(self):
        daemon = Daemon("daemon", run=[step(open_zones(), note())])
        starter = Part("starter", peer=daemon, invoke=[start("peer"), open_zones(), note()])
        self.assertEqual(stacks(self.play(Tx("tx", body=starter))), [[], ["tx"]])

    def test_7_a_root_context_inherits_no_zone(self):
        trigger = Part("trigger", peer=LOOK, invoke=[call("peer", on="root"), open_zones("root"), note(), call("peer")])
        self.assertEqual(stacks(self.play(Tx("tx", body=trigger))), [[], [], ["tx"]])


class CarriageWithTracing(Carriage):
    flags = ["--trace"]

    def test_5_a_call_continues_the_trace_and_a_root_context_does_not(self):
        look = Part("look", invoke=[note("here")])
        main = Part("main", peer=look, invoke=[note("here"), call("peer"), call("peer", on="root")])
        own, called, on_root = (each["trace_id"] for each in self.begin(main).end().records if each["msg"] == "note")
        self.assertEqual(called, own)
        self.assertNotEqual(on_root, own)


class Payload(Case):
    def test_8_private_state_lives_on_the_shared_instance_under_the_entry(self):
        db = Db("db", invoke=[remember()], provide=[recall()])
        write = Statement("write", db=db, invoke=[provided("db"), note(), give({})])

        def transaction(name, body):
            script = [zone("body", give({"session": name}), call("db"), call("body"), call("after"))]
            return Tx(name, db=db, body=body, after=write, invoke=script)

        notes = self.play(transaction("outer", transaction("inner", write)))
        self.assertEqual([each["session"] for each in notes], ["inner", "inner", "outer"])

    def test_8_a_built_in_connection_refuses_an_entry_that_it_does_not_know(self):
        impostor = Resource("Telo.Definition", "Impostor", extends="Sql.Transaction",
                            controllers=[self.language.url + "Actor"])
        db = Resource("SQLite.Connection", "db", file=":memory:")
        named = Resource("Sql.Transaction", "named", connection=db, steps=LOOK)
        write = Resource("Sql.Command", "write", transaction=named)
        main = Resource("Self.Impostor", "main", connection=db, steps=write,
                        invoke=[zone("steps", give({"sql": "SELECT 1"}), call("steps"))])
        self.flop(main, resources=[impostor], saying=["ERR_SQL_ZONE_FOREIGN"])
