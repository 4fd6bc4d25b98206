// Records in the memory of this process.
#pragma once

#include <chrono>
#include <cstdint>
#include <map>
#include <mutex>
#include <string>

#include "modules/kv-store/store.hpp"

namespace ebb::modules::kv_store_memory {

/// Holds at most `capacity` records, and throws ERR_STORE_FULL rather than drop one early.
class MemoryStore : public kv_store::Store {
 public:
  /// `name` is for messages.
  MemoryStore(std::string name, std::size_t capacity) : name_{std::move(name)}, capacity_{capacity} {}

  std::optional<kv_store::Record> get(std::string_view key) override;
  std::optional<kv_store::Version> put_if_absent(std::string_view key, const Value& value,
                                                 std::chrono::milliseconds ttl) override;
  std::optional<kv_store::Version> compare_and_set(std::string_view key, const kv_store::Version& expected,
                                                   const Value& value,
                                                   std::chrono::milliseconds ttl) override;
  bool compare_and_delete(std::string_view key, const kv_store::Version& expected) override;

 private:
  using Clock = std::chrono::steady_clock;
  /// Its values view the keys of `slots_`.
  using Expiries = std::multimap<Clock::time_point, std::string_view>;
  struct Slot {
    kv_store::Record record;
    Expiries::iterator expiry;
  };
  using Slots = std::map<std::string, Slot, std::less<>>;

  /// Takes the lock and drops what has expired, so that every slot is live.
  std::unique_lock<std::mutex> lock_live_slots();
  kv_store::Version insert(std::string_view key, const Value& value, std::chrono::milliseconds ttl);
  bool erase_if_at(std::string_view key, const kv_store::Version& expected);
  void erase(Slots::iterator slot);

  std::string name_;
  std::size_t capacity_;
  std::mutex mutex_;
  Slots slots_;
  Expiries expiries_;
  std::uint64_t writes_ = 0;
};

}  // namespace ebb::modules::kv_store_memory
