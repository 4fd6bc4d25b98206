#include "modules/kv-store/claim.hpp"

#include <atomic>
#include <thread>
#include <vector>

#include <gtest/gtest.h>

#include "modules/kv-store-memory/memory_store.hpp"
#include "tests/support/errors.hpp"

namespace ebb::modules::kv_store {
namespace {

using kv_store_memory::MemoryStore;
using testing::error_of;

constexpr std::chrono::milliseconds kLong = std::chrono::hours{1};
constexpr std::chrono::milliseconds kExpired{0};

TEST(MemoryStore, WritesOnlyAtTheVersionLastSeen) {
  MemoryStore store{"store", 10};
  const Version first = store.put_if_absent("key", 1, kLong).value();
  EXPECT_FALSE(store.put_if_absent("key", 2, kLong));
  const Version second = store.compare_and_set("key", first, 3, kLong).value();
  EXPECT_FALSE(store.compare_and_set("key", first, 4, kLong));
  EXPECT_FALSE(store.compare_and_delete("key", first));
  EXPECT_EQ(store.get("key").value().value, Value{3});
  EXPECT_TRUE(store.compare_and_delete("key", second));
  EXPECT_FALSE(store.get("key"));
}

TEST(MemoryStore, MakesRoomOnlyFromExpiredRecords) {
  MemoryStore store{"store", 1};
  ASSERT_TRUE(store.put_if_absent("old", 1, kExpired));
  const Version kept = store.put_if_absent("kept", 2, kLong).value();
  EXPECT_EQ(error_of([&] { store.put_if_absent("more", 3, kLong); }).code(), "ERR_STORE_FULL");
  EXPECT_TRUE(store.compare_and_set("kept", kept, 4, kLong));
}

TEST(Claim, HasOneWinnerAmongThreads) {
  constexpr int kKeys = 500;
  MemoryStore store{"store", kKeys};
  std::atomic<int> wins = 0;
  std::vector<std::jthread> threads;
  threads.reserve(4);
  for (int holder = 0; holder < 4; ++holder) {
    threads.emplace_back([&, holder] {
      for (int key = 0; key < kKeys; ++key) wins += !Claim{store, std::to_string(key), holder}.take(kLong);
    });
  }
  threads.clear();
  EXPECT_EQ(wins, kKeys);
}

TEST(Claim, ThatExpiredCannotDisturbItsSuccessor) {
  MemoryStore store{"store", 1};
  Claim late{store, "key", "ada"};
  Claim successor{store, "key", "ada"};
  ASSERT_FALSE(late.take(kExpired));
  ASSERT_FALSE(successor.take(kLong));
  EXPECT_FALSE(late.renew(kLong));
  EXPECT_FALSE(late.settle("late", nullptr, kLong));
  late.release();
  EXPECT_TRUE(successor.settle("in time", nullptr, kLong));
  EXPECT_EQ(Claim(store, "key", "bob").take(kLong).value().result, Value{"in time"});
}

/// Makes its first conditional write, but loses the answer.
class ForgetfulStore final : public MemoryStore {
 public:
  using MemoryStore::MemoryStore;

  std::optional<Version> compare_and_set(std::string_view key, const Version& expected, const Value& value,
                                         std::chrono::milliseconds ttl) override {
    auto written = MemoryStore::compare_and_set(key, expected, value, ttl);
    if (!std::exchange(failed_, true)) throw Error{"ERR_CONNECTION_LOST", "no answer", {.in_doubt = true}};
    return written;
  }

 private:
  bool failed_ = false;
};

TEST(Claim, SettlesAfterARenewalWhoseAnswerWasLost) {
  ForgetfulStore store{"store", 1};
  Claim claim{store, "key", "ada"};
  ASSERT_FALSE(claim.take(kLong));
  EXPECT_THROW(claim.renew(kLong), Error);
  EXPECT_TRUE(claim.settle(7, nullptr, kLong));
}

}  // namespace
}  // namespace ebb::modules::kv_store
