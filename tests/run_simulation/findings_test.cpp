// Cases that the simulation meets in fewer than one seed of a thousand, on a clock that the test sets.
#include <gtest/gtest.h>

#include "modules/durable-local/steward.hpp"
#include "tests/run_simulation/memory_database.hpp"
#include "tests/simulation/harness/machine.hpp"

namespace ebb::simulation::runs {
namespace {

class Journal : public testing::Test {
 protected:
  kernel::WallTime now{std::chrono::days{20'000}};
  MemoryDatabase database;
  engine::Store store{database, [this] { return kernel::JournalTime{now}; }};
};

TEST_F(Journal, AJoinOrARenewalThatLandsLateDoesNotShortenTheLease) {
  const kernel::WallTime start = now;
  store.join("slow", kLease);
  now = start + kLease;
  ASSERT_TRUE(store.renew("slow", kLease));

  now = start;
  store.join("slow", kLease);
  ASSERT_TRUE(store.renew("slow", kLease));

  now = start + kLease + kLease / 2;
  store.owners().remove_lapsed("another");
  EXPECT_TRUE(store.renew("slow", kLease));
}

TEST_F(Journal, AHeldRunWhoseExecutionWasCutShortIsJudgedAnew) {
  ASSERT_TRUE(store.claims().admit({.id = "r", .workflow = "Shop.flow", .status = "parked"}));
  const auto claim_as_held = [this](const std::string& owner) {
    EXPECT_TRUE(store.runs().hold(store.runs().find("r").value(), "its steps are gone"));
    store.join(owner, kLease);
    const engine::RunRecord run = store.claims().claim({"Shop.flow"}, "r", owner).value();
    store.claims().release(run);
    return run;
  };
  claim_as_held("dead");
  store.leave("dead");
  claim_as_held("cut off");
  store.claims().free_strays("cut off");
  const engine::StatusChange halted{engine::status::kRunning};
  store.runs().commit(claim_as_held("stopping"), {}, &halted);
  EXPECT_EQ(store.runs().find("r")->held, "");
}

TEST_F(Journal, ARunThatComesToLifeAfterItsWorkflowHasGoneIsHeld) {
  const auto environment = ledger::system_environment();
  ledger::Lease lease{*environment, std::chrono::hours{1}};
  lease.add(store);
  engine::Steward steward{{store, lease, nullptr, Logger{}.with_level(LogLevel::Fatal)},
                          {.was_ours = [](std::string_view) { return true; }}};
  steward.pass();

  ASSERT_TRUE(store.claims().admit({.id = "r", .workflow = "Shop.old", .status = "queued", .version = "1"}));
  now += std::chrono::minutes{1};
  steward.pass();
  EXPECT_EQ(store.runs().find("r")->visible_status(), "held");
}

}  // namespace
}  // namespace ebb::simulation::runs
