#include "ebb/context.hpp"

#include <thread>

#include <gmock/gmock.h>

#include "io/fiber.hpp"
#include "io/loop_group.hpp"
#include "tests/support/errors.hpp"

namespace ebb {
namespace {

using ::testing::ElementsAre;

static_assert(sizeof(InvokeContext) == sizeof(void*));

std::shared_ptr<const ZoneDeclaration> declared(ZoneDeclaration declaration) {
  return std::make_shared<const ZoneDeclaration>(std::move(declaration));
}

TEST(InvokeContext, EachDerivationKeepsEveryOtherMember) {
  const CancellationSource source;
  const auto trace = Trace{}.child();
  const auto boundary = std::make_shared<int>();
  const auto run = std::make_shared<int>();
  const std::vector<std::function<InvokeContext(const InvokeContext&)>> derivations{
      [&](const auto& base) { return base.with_cancellation(source.token()); },
      [&](const auto& base) { return base.with_trace(trace); },
      [&](const auto& base) { return base.with_boundary(boundary); },
      [&](const auto& base) { return base.with_durable_run(run); },
      [&](const auto& base) { return base.with_inside_change(true); },
      [&](const auto& base) { return base.with_zone(declared({"a.Zone"}), {}); }};
  for (std::size_t first = 0; first < derivations.size(); ++first) {
    InvokeContext context;
    for (std::size_t i = 0; i < derivations.size(); ++i) {
      context = derivations[(first + i) % derivations.size()](context);
    }
    EXPECT_EQ(context.cancellation(), source.token());
    EXPECT_EQ(context.trace(), trace);
    EXPECT_EQ(context.boundary(), boundary);
    EXPECT_EQ(context.durable_run(), run);
    EXPECT_TRUE(context.inside_change());
    EXPECT_EQ(context.zones().size(), 1U);
  }
  EXPECT_EQ(boundary.use_count(), 1);
}

TEST(InvokeContext, AScopeRestoresWhatWasCurrent) {
  {
    const ContextScope outer{InvokeContext::root().with_inside_change(true)};
    {
      const ContextScope inner{InvokeContext::root()};
      EXPECT_FALSE(InvokeContext::current().inside_change());
    }
    EXPECT_TRUE(InvokeContext::current().inside_change());
    std::thread{[] { EXPECT_FALSE(InvokeContext::current().inside_change()); }}.join();
  }
  EXPECT_FALSE(InvokeContext::current().inside_change());
}

TEST(InvokeContext, AScopeKeepsTheTemporaryOfAConditional) {
  const InvokeContext& base = InvokeContext::root();
  const auto boundary = std::make_shared<int>();
  const ContextScope scope{boundary ? base.with_boundary(boundary) : base};
  EXPECT_EQ(boundary.use_count(), 2);
}

TEST(InvokeContext, FibersOfOneLoopEachKeepTheirOwn) {
  const auto hold_zone = [](const std::string& kind) {
    EXPECT_TRUE(InvokeContext::current().zones().empty());
    const ContextScope scope{InvokeContext::root().with_zone(declared({kind}), {})};
    io::yield();
    EXPECT_EQ(InvokeContext::current().innermost_zone()->kind, kind);
  };
  io::run(
      [&] {
        const auto first = io::spawn([&] { hold_zone("a.First"); });
        const auto second = io::spawn([&] { hold_zone("a.Second"); });
      },
      1);
}

TEST(Zones, HandlesDifferEvenForOneDeclaration) {
  const auto first = ResourceHandle::mint("a.Db", "db");
  const auto second = ResourceHandle::mint("a.Db", "db");
  EXPECT_NE(first, second);
  EXPECT_NE(first.id(), second.id());
  EXPECT_EQ(first, ResourceHandle{first});
}

TEST(Zones, MatchByKindAncestorAndKeyInnermostFirst) {
  const auto main = ResourceHandle::mint("a.Db", "main");
  const auto other = ResourceHandle::mint("a.Db", "other");
  const auto context = InvokeContext::root()
                           .with_zone(declared({"a.Tx"}), {}, main)
                           .with_zone(declared({"b.Tx", {"a.Tx"}}), {}, main)
                           .with_zone(declared({"a.Tx", {}, Map{{"noSuspend", "why"}}}), {}, other)
                           .with_zone(declared({"a.Lease"}), {});
  const auto zones = context.zones();
  EXPECT_EQ(context.find_zone({"a.Tx"}), zones[2]);
  EXPECT_EQ(context.find_zone({"a.Tx", main}), zones[1]);
  EXPECT_EQ(context.find_zone({"b.Tx", other}), nullptr);
  EXPECT_EQ(context.find_zone({"a.Lease", main}), nullptr);
  EXPECT_THAT(context.zones_for(main), ElementsAre(zones[1], zones[0]));
  EXPECT_THAT(context.zones_for({}), ElementsAre());

  const auto attributes = context.zone_attributes();
  ASSERT_EQ(attributes.size(), 4U);
  EXPECT_TRUE(attributes[0].attributes.empty());
  EXPECT_EQ(attributes[1].entry, zones[2]);
  EXPECT_EQ(Value{attributes[1].attributes}["noSuspend"], "why");
}

TEST(Zones, AMissingZoneNamesKindKeyAndReason) {
  const ZoneRequirement requirement{"sql.Transaction", ResourceHandle::mint("sqlite.Connection", "appDb"),
                                    "it would commit alone"};
  const auto error = testing::error_of(
      [&] { InvokeContext::root().require_zone(requirement, ResourceHandle::mint("sql.Command", "debit")); });
  EXPECT_EQ(error.code(), "ERR_ZONE_REQUIRED");
  EXPECT_EQ(error.message(),
            "sql.Command 'debit': no sql.Transaction zone open on sqlite.Connection 'appDb': it would commit "
            "alone");
}

TEST(Trace, ReadsAndWritesTraceparent) {
  const std::string header = "00-000000000000000a0000000000000b0c-00000000000000d1-01";
  const auto trace = Trace::parse(header).value();
  EXPECT_EQ(trace.traceparent(), header);
  EXPECT_EQ(trace.child().trace_id(), trace.trace_id());
  EXPECT_EQ(trace.child().parent_span, 0xd1U);
  EXPECT_NE(trace.child().span, trace.span);
  EXPECT_EQ(Trace::parse("01" + header.substr(2) + "-later"), trace);
}

TEST(Trace, RefusesMalformedHeaders) {
  for (const auto* header : {"", "00-000000000000000a0000000000000b0c-00000000000000d1-01-more",
                             "ff-000000000000000a0000000000000b0c-00000000000000d1-01",
                             "00-00000000000000000000000000000000-00000000000000d1-01",
                             "00-000000000000000a0000000000000b0c-0000000000000000-01",
                             "00-000000000000000a0000000000000b0g-00000000000000d1-01",
                             "00-000000000000000A0000000000000B0C-00000000000000d1-01",
                             "00_000000000000000a0000000000000b0c-00000000000000d1-01"}) {
    EXPECT_FALSE(Trace::parse(header)) << header;
  }
}

}  // namespace
}  // namespace ebb
