#include <gtest/gtest.h>

#include "ledger/owner/lease.hpp"
#include "ledger/stores/memory_store.hpp"

namespace ebb::ledger {
namespace {

/// Time jumps by `stall` just after the store has read it.
struct StallingClock final : Environment {
  std::chrono::sys_time<std::chrono::microseconds> now() override {
    return Time{std::exchange(time, time + std::exchange(stall, {}))};
  }
  Millis uptime() override { return time; }
  std::uint64_t random() override { return 1; }
  void sleep(Millis length) override { time += length; }

  Millis time{5000};
  Millis stall{};
};

// Otherwise a doubt would be dated too early, and `verify.after` would end while the request could still
// land.
TEST(StoreTime, LiesBetweenItsBoundsAfterASlowRenewal) {
  const auto clock = std::make_shared<StallingClock>();
  const std::shared_ptr<Store> store = make_memory_store(clock);
  Lease lease{*store, *clock, Millis{1000}};
  lease.owner();
  EXPECT_EQ(lease.store_time().earliest, lease.store_time().latest);

  clock->stall = Millis{400};
  lease.renew({});
  const auto [earliest, latest] = lease.store_time();
  EXPECT_EQ(earliest, Time{clock->time});
  EXPECT_GE(latest, Time{clock->time});
}

}  // namespace
}  // namespace ebb::ledger
