// Zone annotations on templates, along `extends` and below the top level, as the kernel keeps them. Each
// manifest has passed the checker too.
#include <gmock/gmock.h>

#include "tests/kernel/probe.hpp"
#include "tests/support/errors.hpp"

namespace ebb::testing {
namespace {

using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::HasSubstr;

class KindZones : public Probe {
 protected:
  KindZones() {
    scripts["look"].invoke = [this](ResourceContext&, const Value&) {
      note(describe_zones());
      return Value{};
    };
    scripts["unseen"].invoke = [](ResourceContext& ctx, const Value&) {
      return ctx.config()["needs"].ref().invoke(Map{});
    };
  }

  /// "Case.Guard main on a +noSuspend;", outermost first.
  static std::string describe_zones() {
    std::string all;
    for (const auto& [zone, attributes] : InvokeContext::current().zone_attributes()) {
      std::string text = zone->kind + " " + zone->provider.name();
      if (zone->key) text += " on " + zone->key.name();
      for (const auto& attribute : attributes) text += " +" + std::string{attribute.key.as_string()};
      all.insert(0, text + ";");
    }
    return all;
  }

  static std::string kind(const std::string& name, const std::string& fields) {
    return resource("Telo.Definition", name, fields);
  }

  /// A slot for a call, with `zone` as its x-telo-provides-zone.
  static std::string slot(const std::string& zone = "") {
    return "{ x-telo-ref: { kind: Telo.Executable, use: call }" +
           (zone.empty() ? "" : ", x-telo-provides-zone: " + zone) + " }";
  }

  /// A template with these `properties`, whose calls go to a resource with the fields `inner`.
  static std::string templated(const std::string& name, const std::string& properties,
                               const std::string& inner, const std::string& root = "") {
    return kind(name, "capability: Telo.Invocable\nschema: { properties: { " + properties + " }, " + root +
                          " }\nresources: [{ metadata: { name: inner }, " + inner + " }]\ninvoke: inner");
  }

  /// `unseen` calls `target` through a slot that the checker takes for no call.
  static std::string unseen_call_of(const std::string& target) {
    return resource("Probe.Part", "unseen", "needs: !ref " + target);
  }

  /// Adds the databases `a` and `b`, and `look`, which notes the open zones.
  Value call_main(const std::string& resources) {
    Value result;
    run(resources + resource("Probe.Db", "a") + resource("Probe.Db", "b") + resource("Probe.Part", "look"),
        [&](Application& app) { result = app.resource("main").invoke(Map{}); });
    return result;
  }

  const std::string db = "{ x-telo-ref: { kind: Probe.Db, use: dependency } }";
};

TEST_F(KindZones, ATemplateOpensItsZoneAroundItsSlotAlone) {
  call_main(templated("Guard",
                      "db: " + db + ", body: " + slot("{ key: /db, noSuspend: why }") + ", after: " + slot(),
                      "kind: Probe.Fan, calls: [!cel self.body, !cel self.after]") +
            resource("Self.Guard", "main", "db: !ref a\nbody: !ref look\nafter: !ref look"));
  EXPECT_THAT(journal, ElementsAre("Case.Guard main on a +noSuspend;", ""));
}

TEST_F(KindZones, ATemplatesZoneDischargesARequirementFromAnyStep) {
  const std::string need = kind("Need",
                                "capability: Telo.Invocable\ncontrollers: [pkg:generic/ebb/append]\n"
                                "schema: { x-telo-requires-zone: Self.Guard }") +
                           resource("Self.Need", "need");
  for (const std::string scope : {"", "with: [{ kind: Probe.Part, metadata: { name: spare } }], "}) {
    const Value steps =
        call_main(need + resource("Self.Guard", "main", "body: !ref need") +
                  templated("Guard", "body: " + slot("true"),
                            "kind: Run.Sequence, " + scope +
                                "steps: [{ name: s, invoke: !cel self.body, timeout: 60000 }]"));
    EXPECT_EQ(steps["s"]["result"]["provider"], "main") << scope;
  }
}

TEST_F(KindZones, AListOfStepsRunsInOneZone) {
  const ZoneEntry* first = nullptr;
  InvokeContext kept;
  scripts["same"].invoke = [&](ResourceContext&, const Value&) {
    if (!first) first = (kept = InvokeContext::current()).innermost_zone();
    note(InvokeContext::current().innermost_zone() == first ? describe_zones() : "another");
    return Value{};
  };
  const std::string steps =
      "steps: { type: array, items: { $ref: 'telo://manifest#/$defs/Step' }, x-telo-provides-zone: true }";
  for (const std::string inner : {"!cel self.steps", "[{ name: t, try: !cel self.steps, finally: [] }]"}) {
    first = nullptr;
    journal.clear();
    call_main(templated("Guard", steps, "kind: Run.Sequence, steps: " + inner) +
              resource("Probe.Part", "same") +
              resource("Self.Guard", "main",
                       "steps: [{ name: x, invoke: !ref same }, { name: y, invoke: !ref same }]"));
    EXPECT_EQ(journal, Lines(2, "Case.Guard main;")) << inner;
  }
}

TEST_F(KindZones, EachTemplateThatPassesABodyOnAddsItsZone) {
  call_main(templated("Inner", "body: " + slot("true"), "kind: Probe.Tx, body: !cel self.body") +
            templated("Outer", "work: " + slot("true"), "kind: Self.Inner, body: !cel self.work") +
            resource("Self.Outer", "main", "work: !ref look"));
  EXPECT_THAT(journal, ElementsAre("Probe.Tx inner +atomic +noSuspend;Case.Inner inner;Case.Outer main;"));
}

TEST_F(KindZones, ASlotInsideWhatIsPassedOnKeepsItsZoneAndItsKey) {
  const std::string jobs = "jobs: { properties: { db: " + db + ", all: { type: array, items: ";
  call_main(
      templated("Inner", jobs + slot("/jobs/db") + " } } }", "kind: Probe.Fan, calls: !cel self.jobs.all") +
      templated("Outer",
                "plan: { properties: { db: " + db + ", all: { type: array, items: " + slot() + " } } }",
                "kind: Self.Inner, jobs: !cel self.plan") +
      resource("Self.Outer", "main", "plan: { db: !ref b, all: [!ref look, !ref look] }"));
  EXPECT_EQ(journal, Lines(2, "Case.Inner inner on b;"));
}

TEST_F(KindZones, ATemplatesRequirementIsEnforced) {
  const std::string need =
      templated("Need", "db: " + db, "kind: Probe.Fan, calls: [!ref look]",
                "x-telo-requires-zone: { zone: Probe.Tx, key: /db, reason: it writes }") +
      resource("Self.Need", "need", "db: !ref a") + unseen_call_of("need");
  const Error error =
      error_of([&] { call_main(need + resource("Probe.Tx", "main", "db: !ref b\nbody: !ref unseen")); });
  EXPECT_EQ(error.code(), "ERR_ZONE_REQUIRED");
  EXPECT_EQ(error.message(), "Case.Need 'need': no Probe.Tx zone open on Probe.Db 'a': it writes");
  EXPECT_THAT(journal, ElementsAre());
  call_main(need + resource("Probe.Tx", "main", "db: !ref a\nbody: !ref unseen"));
  EXPECT_EQ(journal.size(), 1U);
}

TEST_F(KindZones, ATemplatesFieldRequiresAZoneOnlyIfItIsSet) {
  const std::string kinds =
      templated("Need", "options: { properties: { strict: { x-telo-requires-zone: Probe.Tx } } }",
                "kind: Probe.Fan") +
      templated("Outer", "strict: {}", "kind: Self.Need, options: { strict: !cel self.strict }") +
      unseen_call_of("outer") + resource("Probe.Fan", "main", "calls: [!ref unseen]");
  EXPECT_NO_THROW(call_main(kinds + resource("Self.Outer", "outer")));
  EXPECT_THAT(error_of([&] { call_main(kinds + resource("Self.Outer", "outer", "strict: true")); }).message(),
              HasSubstr("Case.Need 'inner': no Probe.Tx zone open"));
}

TEST_F(KindZones, ATemplateIsRefusedInAZoneThatItViolates) {
  const Error error = error_of([&] {
    call_main(templated("Park", "", "kind: Probe.Fan", "x-telo-violates-zone: { noSuspend: it waits }") +
              resource("Self.Park", "park") + unseen_call_of("park") +
              resource("Probe.Tx", "main", "body: !ref unseen"));
  });
  EXPECT_EQ(error.code(), "ERR_ZONE_ATTRIBUTE_VIOLATED");
  EXPECT_THAT(error.message(), AllOf(HasSubstr("it holds the database"), HasSubstr("it waits")));
}

TEST_F(KindZones, HeirsAddAttributesToTheOneZoneOfTheController) {
  call_main(kind("Child",
                 "extends: Probe.Tx\nschema: { properties: { body: { x-telo-provides-zone: { idempotent: why "
                 "} } } }") +
            kind("Mapped",
                 "extends: Self.Child\nbase: { db: !cel self.store, body: !cel self.work }\n"
                 "schema: { properties: { store: " +
                     db + ", work: " + slot("{ replayed: why }") + " } }") +
            kind("Last", "extends: Self.Mapped") +
            resource("Self.Last", "main", "store: !ref a\nwork: !ref look"));
  EXPECT_THAT(journal, ElementsAre("Case.Last main on a +atomic +noSuspend +idempotent +replayed;"));
}

TEST_F(KindZones, AnHeirProvidesAZoneWhereItsParentHasNone) {
  const std::string held = kind(
      "Held", "extends: Run.Sequence\nschema: { properties: { steps: { x-telo-provides-zone: true } } }");
  const std::string steps = "steps: [{ name: s, invoke: !ref look }]";
  call_main(held + resource("Self.Held", "main", steps));
  call_main(held + resource("Self.Held", "main",
                            steps + "\nwith: [{ kind: Probe.Part, metadata: { name: spare } }]"));
  call_main(kind("Held",
                 "extends: Run.Sequence\nschema: { properties: { work: " + slot("true") +
                     " } }\n"
                     "base: { steps: [{ name: s, invoke: { kind: Probe.Fan, calls: [!cel self.work] } }] }") +
            resource("Self.Held", "main", "work: !ref look"));
  EXPECT_EQ(journal, Lines(3, "Case.Held main;"));
}

TEST_F(KindZones, AnHeirsRequirementComesOnTopOfItsParents) {
  const std::string strict =
      kind("Strict", "extends: Probe.Append\nbase: {}\nschema: { properties: { store: " + db +
                         " }, x-telo-requires-zone: { zone: Probe.Tx, key: /store } }") +
      kind("Last", "extends: Self.Strict") + resource("Self.Last", "strict", "store: !ref a") +
      unseen_call_of("strict");
  const std::string flow = "steps: [{ name: s, invoke: !ref unseen }]";
  EXPECT_THAT(error_of([&] { call_main(strict + resource("Probe.Flow", "main", flow)); }).message(),
              HasSubstr("no Probe.Tx zone open on Probe.Db 'a'"));
  EXPECT_THAT(to_json(call_main(strict + resource("Probe.Tx", "main", "db: !ref a\nbody: !ref unseen"))),
              HasSubstr("no Probe.Flow zone open"));
  EXPECT_EQ(call_main(strict + resource("Probe.Tx", "main", "db: !ref a\nbody: !ref flow") +
                      resource("Probe.Flow", "flow", flow))["s"]["result"]["provider"],
            "flow");
}

TEST_F(KindZones, AZoneThatLacksARequiredAttributeDoesNotAnswer) {
  const auto call_requiring = [&](const std::string& attribute) {
    return call_main(kind("Need",
                          "capability: Telo.Invocable\ncontrollers: [pkg:generic/ebb/append]\nschema: { "
                          "x-telo-requires-zone: { zone: Probe.Tx, reason: why, attributes: [" +
                              attribute + "] } }") +
                     resource("Self.Need", "need") + unseen_call_of("need") +
                     resource("Probe.Tx", "main", "body: !ref unseen"));
  };
  EXPECT_EQ(call_requiring("atomic")["provider"], "main");
  EXPECT_EQ(call_requiring("atomic, replayed")["message"],
            "Case.Need 'need': the Probe.Tx zone of 'main' does not declare 'replayed': why");
}

TEST_F(KindZones, AControllerNamesANestedSlotByItsPointer) {
  scripts["main"].invoke = [&](ResourceContext& ctx, const Value&) {
    for (const char* place : {"jobs/0/body", "/jobs/1/body", "jobs/2/body"}) {
      ctx.with_zone(place, [&](const InvokeContext&, const ZoneEntry& zone) {
        note(describe_zones() + (ctx.find_zone("jobs/1/db") == &zone ? " answers" : ""));
        return Value{};
      });
    }
    note(error_of([&] { ctx.with_zone("jobs/0", [](const auto&, const auto&) { return Value{}; }); }).code());
    return Value{};
  };
  call_main(kind("Jobs",
                 "capability: Telo.Invocable\ncontrollers: [pkg:generic/ebb/scripted]\nschema:\n"
                 "  properties: { jobs: { type: array, items: { $ref: '#/$defs/Job' } } }\n"
                 "  $defs: { Job: { properties: { body: " +
                     slot("/db") +
                     ", db: {\n"
                     "    x-telo-ref: { kind: Probe.Db, use: dependency },\n"
                     "    x-telo-requires-zone: { zone: Self.Jobs, key: /db } } } } }") +
            resource("Self.Jobs", "main",
                     "jobs: [{ db: !ref a, body: !ref look }, { db: !ref b, body: !ref look }]"));
  EXPECT_THAT(journal, ElementsAre("Case.Jobs main on a;", "Case.Jobs main on b; answers", "Case.Jobs main;",
                                   "ERR_ZONE_ANNOTATION_MISSING"));
}

}  // namespace
}  // namespace ebb::testing
