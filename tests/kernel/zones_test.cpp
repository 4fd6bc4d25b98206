// The Execution Zones spec, as a controller meets it: each test runs with tracing off, and on.
#include <gmock/gmock.h>

#include "io/sync.hpp"
#include "tests/kernel/probe.hpp"
#include "tests/support/errors.hpp"

namespace ebb::testing {
namespace {

using ::testing::ElementsAre;

class Zones : public Probe, public ::testing::WithParamInterface<bool> {
 protected:
  Zones() {
    options.trace = GetParam();
    scripts["look"].invoke = [this](ResourceContext&, const Value&) {
      note(open_zones());
      return Value{};
    };
  }

  /// "Probe.Tx outer on db; Probe.Flow flow;", outermost first.
  static std::string open_zones() {
    std::string text;
    for (const ZoneEntry* entry : InvokeContext::current().zones()) {
      text +=
          entry->kind + " " + entry->provider.name() + (entry->key ? " on " + entry->key.name() : "") + ";";
    }
    return text;
  }

  /// Adds the resources `a` and `b`, two databases, and `look`, which notes the open zones.
  static std::string with_basics(const std::string& resources) {
    return resources + resource("Probe.Db", "a") + resource("Probe.Db", "b") + resource("Probe.Part", "look");
  }

  Value invoke_main(const std::string& resources) {
    Value result;
    run(with_basics(resources), [&](Application& app) { result = app.resource("main").invoke(Map{}); });
    return result;
  }
};

INSTANTIATE_TEST_SUITE_P(Tracing, Zones, ::testing::Bool(),
                         [](const auto& test) { return test.param ? "on" : "off"; });

// Three identities and nothing else.
static_assert(sizeof(ZoneEntry) == sizeof(std::string) + 2 * sizeof(ResourceHandle));

TEST_P(Zones, TheStackReachesThroughEveryKindOfCall) {
  invoke_main(
      resource("Probe.Tx", "main", "db: !ref a\nbody: !ref sequence\nafter: !ref look") +
      resource("Run.Sequence", "sequence", "steps: [{ name: s, invoke: !ref flow, timeout: 60000 }]") +
      resource("Probe.Flow", "flow", "steps: [{ name: s, invoke: !ref wrapped }]") +
      resource("Probe.WrappedTx", "wrapped", "store: !ref b\nwork: !ref look"));
  EXPECT_THAT(journal, ElementsAre("Probe.Tx main on a;Probe.Flow flow;Probe.Tx inner on b;", ""));
  const auto spans = std::ranges::count_if(log, [](const Value& record) { return record["msg"] == "span"; });
  EXPECT_EQ(spans, GetParam() ? 7 : 0);
}

TEST_P(Zones, AnEntryIsDerivedFromItsResourceAndAnnotation) {
  ZoneEntry seen;
  scripts["look"].invoke = [&](ResourceContext& ctx, const Value&) {
    const auto open = ctx.zone_attributes();
    EXPECT_EQ(open.size(), 2U);
    EXPECT_TRUE(open.at(0).attributes.empty());
    EXPECT_EQ(Value{open.at(1).attributes}["noSuspend"], "it holds the database");
    seen = *open.at(1).entry;
    return Value{};
  };
  run(with_basics(resource("Probe.SubTx", "main", "db: !ref a\nbody: !ref flow") +
                  resource("Probe.Flow", "flow", "steps: [{ name: s, invoke: !ref look }]")),
      [&](Application& app) {
        app.resource("main").invoke(Map{});
        EXPECT_EQ(seen.kind, "Probe.SubTx");
        EXPECT_EQ(seen.provider, app.resource("main").handle());
        EXPECT_EQ(seen.key, app.resource("a").handle());
      });
}

TEST_P(Zones, EachRunOfAScopeMintsItsOwnHandleAtCreation) {
  scripts["scoped"].create = [&](ResourceContext& ctx) { note(ctx.self().id()); };
  run(resource("Run.Sequence", "main",
               "with: [{ kind: Probe.Part, metadata: { name: scoped } }]\n"
               "steps: [{ name: use, invoke: !ref scoped }]"),
      [](Application& app) {
        app.resource("main").run();
        app.resource("main").run();
      });
  ASSERT_EQ(journal.size(), 2U);
  EXPECT_NE(journal[0], "");
  EXPECT_NE(journal[0], journal[1]);
}

TEST_P(Zones, TheInnermostZoneOnTheRightKeyAnswers) {
  const auto result = invoke_main(resource("Probe.Tx", "main", "db: !ref a\nbody: !ref middle") +
                                  resource("Probe.MappedTx", "middle", "store: !ref a\nwork: !ref other") +
                                  resource("Probe.Tx", "other", "db: !ref b\nbody: !ref write") +
                                  resource("Probe.Statement", "write", "tx: !ref named") +
                                  resource("Probe.Tx", "named", "db: !ref a"));
  EXPECT_EQ(result["provider"], "middle");
}

TEST_P(Zones, TheFirstKeyThatResolvesWinsAndTheErrorNamesIt) {
  const auto error = invoke_main(resource("Probe.Tx", "main", "db: !ref a\nbody: !ref write") +
                                 resource("Probe.Statement", "write", "db: !ref b\ntx: !ref named") +
                                 resource("Probe.Tx", "named", "db: !ref a"));
  EXPECT_EQ(error["code"], "ERR_ZONE_REQUIRED");
  EXPECT_EQ(error["message"],
            "Probe.Statement 'write': no Probe.Tx zone open on Probe.Db 'b': it would commit alone");
}

TEST_P(Zones, WithNoKeyAnyZoneOfTheKindAnswers) {
  const auto result =
      invoke_main(resource("Probe.Tx", "main", "db: !ref a\nbody: !ref write") +
                  resource("Probe.Tx", "keyless") + resource("Probe.Statement", "write", "tx: !ref keyless"));
  EXPECT_EQ(result["provider"], "main");
}

TEST_P(Zones, ANativeStepListDischargesARootRequirement) {
  const auto steps = invoke_main(resource("Probe.Flow", "main", "steps: [{ name: s, invoke: !ref append }]") +
                                 resource("Probe.Append", "append"));
  EXPECT_EQ(steps["s"]["result"]["provider"], "main");
}

TEST_P(Zones, ZonesForFindsThoseOnOneInstance) {
  scripts["joiner"].invoke = [&](ResourceContext& ctx, const Value&) {
    for (const ZoneEntry* entry : ctx.zones_for(ctx.config()["needs"].ref())) note(entry->provider.name());
    return Value{};
  };
  invoke_main(resource("Probe.Tx", "main", "db: !ref a\nbody: !ref other") +
              resource("Probe.Tx", "other", "db: !ref b\nbody: !ref nested") +
              resource("Probe.Tx", "nested", "db: !ref a\nbody: !ref joiner") +
              resource("Probe.Part", "joiner", "needs: !ref a"));
  EXPECT_THAT(journal, ElementsAre("nested", "main"));
}

TEST_P(Zones, NamingASlotWithoutTheAnnotationIsADefect) {
  scripts["main"].invoke = [&](ResourceContext& ctx, const Value&) {
    note(error_of([&] { ctx.with_zone("peer", [](const auto&, const auto&) { return Value{}; }); }).code());
    note(error_of([&] { ctx.require_zone("needs"); }).code());
    note(error_of([&] { ctx.find_zone(""); }).code());
    return Value{};
  };
  invoke_main(resource("Probe.Part", "main"));
  EXPECT_EQ(journal, Lines(3, "ERR_ZONE_ANNOTATION_MISSING"));
}

TEST_P(Zones, AZoneClosesWhenItsBodyThrows) {
  scripts["broken"].invoke = [](ResourceContext&, const Value&) -> Value { throw Error{"BROKEN", ""}; };
  run(with_basics(resource("Probe.Tx", "main", "body: !ref broken") + resource("Probe.Part", "broken")),
      [](Application& app) {
        EXPECT_THROW(app.resource("main").invoke(Map{}), Error);
        EXPECT_EQ(open_zones(), "");
      });
}

TEST_P(Zones, DetachedWorkStartsWithNone) {
  invoke_main(resource("Probe.Tx", "main", "body: !ref detach") +
              resource("Probe.Detach", "detach", "body: !ref look"));
  EXPECT_THAT(journal, ElementsAre(""));
}

TEST_P(Zones, AServiceStartedInsideOneStartsWithNone) {
  scripts["daemon"].run = [&](ResourceContext& ctx) {
    return ctx.effect("look", [&] { note(open_zones()); });
  };
  invoke_main(resource("Probe.Tx", "main", "body: !ref sequence") + resource("Probe.Daemon", "daemon") +
              resource("Run.Sequence", "sequence",
                       "targets: [!ref daemon]\nsteps: [{ name: s, invoke: !ref look }]"));
  EXPECT_THAT(journal, ElementsAre("", "Probe.Tx main;"));
}

TEST_P(Zones, ARootContextInheritsNothing) {
  scripts["trigger"].invoke = [&](ResourceContext& ctx, const Value&) {
    EXPECT_FALSE(ctx.root_context().trace());
    ctx.config()["peer"].ref().invoke(Map{}, ctx.root_context());
    return ctx.config()["peer"].ref().invoke(Map{});
  };
  invoke_main(resource("Probe.Tx", "main", "body: !ref trigger") +
              resource("Probe.Part", "trigger", "peer: !ref look"));
  EXPECT_THAT(journal, ElementsAre("", "Probe.Tx main;"));
}

TEST_P(Zones, AScheduleStartedInsideOneFiresWithNone) {
  io::Event fired;
  scripts["tick"].invoke = [&](ResourceContext&, const Value&) {
    if (!fired.is_set()) note(open_zones());
    fired.set();
    return Value{};
  };
  scripts["wait"].invoke = [&](ResourceContext&, const Value&) {
    fired.wait();
    stop.cancel();
    return Value{};
  };
  invoke_main(
      "  Scheduler: ebb:scheduler\n" + resource("Probe.Tx", "main", "body: !ref sequence") +
      resource("Scheduler.Interval", "timer", "every: 1ms\ninvoke: !ref tick") +
      resource("Run.Sequence", "sequence", "targets: [!ref timer]\nsteps: [{ name: s, invoke: !ref wait }]") +
      resource("Probe.Part", "tick") + resource("Probe.Part", "wait"));
  EXPECT_THAT(journal, ElementsAre(""));
}

TEST_P(Zones, ARouteServedFromInsideOneRunsWithNone) {
  const auto port = free_port();
  const auto steps =
      "targets: [!ref server]\nsteps: [{ name: s, invoke: !ref get }, { name: t, invoke: !ref end }]";
  scripts["end"].invoke = [&](ResourceContext&, const Value&) {
    stop.cancel();
    return Value{};
  };
  invoke_main(
      "  Http: ebb:http-server\n  Client: ebb:http-client\n" +
      resource("Probe.Tx", "main", "body: !ref sequence") + resource("Run.Sequence", "sequence", steps) +
      resource("Probe.Part", "end") +
      resource("Http.Server", "server",
               "host: 127.0.0.1\nmounts: [{ path: /, mount: !ref api }]\nport: " + port) +
      resource(
          "Http.Api", "api",
          "routes: [{ request: { path: /, method: GET }, handler: !ref look, returns: [{ status: 204 }] }]") +
      resource("Client.Request", "get", "url: http://127.0.0.1:" + port));
  EXPECT_THAT(journal, ElementsAre(""));
}

TEST_P(Zones, AConnectionRefusesAnEntryThatItDoesNotKnow) {
  scripts["main"].invoke = [](ResourceContext& ctx, const Value&) {
    const auto write = [&](const auto&, const auto&) {
      return ctx.config()["steps"].ref().invoke(Map{{"sql", "SELECT 1"}});
    };
    return Value{error_of([&] { ctx.with_zone("steps", write); }).code()};
  };
  const auto code =
      invoke_main("  Sql: ebb:sql\n  SQLite: ebb:sqlite\n" +
                  resource("Telo.Definition", "Impostor",
                           "extends: Sql.Transaction\ncontrollers: [pkg:generic/ebb/scripted]") +
                  resource("SQLite.Connection", "db", "file: ':memory:'") +
                  resource("Self.Impostor", "main", "connection: !ref db\nsteps: !ref write") +
                  resource("Sql.Transaction", "named", "connection: !ref db\nsteps: !ref look") +
                  resource("Sql.Command", "write", "transaction: !ref named"));
  EXPECT_EQ(code, "ERR_SQL_ZONE_FOREIGN");
}

TEST_P(Zones, AMalformedAnnotationIsRefusedBeforeAnythingStarts) {
  scripts["look"].init = allocating("look");
  const std::string sound = library;
  for (const auto& [from, to, code] :
       {std::tuple{"noSuspend: it holds", "serial: it holds", "ZONE_ATTRIBUTE_UNKNOWN"},
        std::tuple{"atomic: a failure erases the writes", "atomic: true", "ZONE_ANNOTATION_INVALID"},
        std::tuple{"zone: Self.Tx", "zone: Self.Gone", "ZONE_PROVIDER_UNRESOLVED"}}) {
    library = sound;
    library.replace(library.find(from), std::string_view{from}.size(), to);
    EXPECT_THAT(error_of([&] { run(with_basics("")); }).message(), ::testing::HasSubstr(code));
  }
  EXPECT_THAT(journal, ElementsAre());
}

}  // namespace
}  // namespace ebb::testing
