// Fails each lifecycle step of the checkout application in turn, and looks for what is left behind.
#include <future>
#include <thread>

#include <gmock/gmock.h>

#include "lifecycle/step_gate.hpp"
#include "tests/kernel/probe.hpp"

namespace ebb::testing {
namespace {

std::ptrdiff_t count_entries(const char* folder) {
  return std::distance(std::filesystem::directory_iterator{folder}, {});
}

struct Footprint {
  std::ptrdiff_t descriptors = count_entries("/proc/self/fd");
  std::ptrdiff_t threads = count_entries("/proc/self/task");
  bool operator==(const Footprint&) const = default;
};

/// Counted from a second thread, since TSan starts one of its own along with the first that a program starts.
Footprint initial_footprint() {
  auto footprint = std::async(std::launch::async, [] { return Footprint{}; }).get();
  --footprint.threads;
  return footprint;
}

/// A thread that has been joined may stay listed for a moment.
Footprint settled_footprint(const Footprint& expected) {
  for (int tries = 0; tries < 5000 && Footprint{}.threads != expected.threads; ++tries) {
    std::this_thread::sleep_for(std::chrono::milliseconds{1});
  }
  return {};
}

/// Fails the step that comes `victim`th: once, or each time that it is tried again.
struct Saboteur {
  std::size_t victim = 0;
  bool persistent = false;
  std::size_t steps_seen = 0;
  std::string broken_step{};

  void pass(const std::string& step) {
    const bool chosen = ++steps_seen == victim;
    if (chosen) broken_step = step;
    if (chosen || (persistent && step == broken_step)) throw Error{"INJECTED", "the injected fault"};
  }
};

class FaultSweep : public Probe {
 protected:
  FaultSweep() {
    lifecycle::set_step_gate([](const std::string& owner, const std::string& reason) {
      static std::mutex mutex;
      const std::lock_guard lock{mutex};
      saboteur.pass(owner + ": " + reason);
    });
  }
  ~FaultSweep() override { lifecycle::set_step_gate(nullptr); }

  /// The error's message; empty if the application came up.
  std::string boot(const std::filesystem::path& manifest) {
    const CancellationSource shutdown;
    options.stop = shutdown.token();
    options.on_ready = [&](Application&) { shutdown.cancel(); };
    // No order is placed, so the partner is never called.
    options.environment = {{"PORT", free_port()},
                           {"PARTNER_URL", "http://127.0.0.1:1"},
                           {"SHOP_DB", folder / "shop.db"},
                           {"STOCK_DB", folder / "stock.db"},
                           {"EBB_LEDGER", folder / "ledger.db"}};
    try {
      runtime_.run(manifest, options);
      return "";
    } catch (const Error& error) {
      return error.message();
    }
  }

  void sweep(const std::filesystem::path& manifest) {
    const auto before = initial_footprint();
    saboteur = {};
    ASSERT_EQ(boot(manifest), "");
    ASSERT_EQ(settled_footprint(before), before);
    const std::size_t steps = saboteur.steps_seen;
    ASSERT_GE(steps, 5U);
    RecordProperty("steps", static_cast<int>(steps));
    for (std::size_t victim = 1; victim <= steps; ++victim) {
      for (const bool persistent : {false, true}) {
        saboteur = {victim, persistent};
        const auto failure = boot(manifest);
        SCOPED_TRACE(saboteur.broken_step);
        if (persistent || !failure.empty()) {
          EXPECT_THAT(failure, ::testing::HasSubstr("the injected fault"));
        }
        const auto after = settled_footprint(before);
        ASSERT_EQ(after.descriptors, before.descriptors);
        ASSERT_EQ(after.threads, before.threads);
      }
    }
    saboteur = {};
    EXPECT_EQ(boot(manifest), "");
  }

 private:
  static inline Saboteur saboteur;
  Runtime runtime_;
};

TEST_F(FaultSweep, TheExampleCheckoutLeavesNoDescriptorOrThread) { sweep(EBB_EXAMPLES "/checkout"); }

TEST_F(FaultSweep, TheSharedCheckoutLeavesNoDescriptorOrThread) {
  const char* shared = std::getenv("EBB_SHARED");
  const auto manifest = std::filesystem::path{shared ? shared : ""} / "acceptance/checkout.yaml";
  if (!std::filesystem::exists(manifest)) GTEST_SKIP() << "the shared cases are absent";
  sweep(manifest);
}

}  // namespace
}  // namespace ebb::testing
