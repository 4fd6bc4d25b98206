#include "modules/kv-store-memory/memory_store.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "ebb/controller.hpp"

namespace ebb::modules::kv_store_memory {

using kv_store::Record;
using kv_store::Version;

std::optional<Record> MemoryStore::get(std::string_view key) {
  const auto lock = lock_live_slots();
  const auto slot = slots_.find(key);
  if (slot == slots_.end()) return std::nullopt;
  return slot->second.record;
}

std::optional<Version> MemoryStore::put_if_absent(std::string_view key, const Value& value,
                                                  std::chrono::milliseconds ttl) {
  const auto lock = lock_live_slots();
  if (slots_.contains(key)) return std::nullopt;
  if (slots_.size() >= capacity_) {
    throw Error{"ERR_STORE_FULL",
                fmt::format("KvStoreMemory.Store \"{}\" reached maxEntries ({}): raise it, shorten the TTLs "
                            "or use kv-store-sql",
                            name_, capacity_)};
  }
  return insert(key, value, ttl);
}

std::optional<Version> MemoryStore::compare_and_set(std::string_view key, const Version& expected,
                                                    const Value& value, std::chrono::milliseconds ttl) {
  const auto lock = lock_live_slots();
  if (!erase_if_at(key, expected)) return std::nullopt;
  return insert(key, value, ttl);
}

bool MemoryStore::compare_and_delete(std::string_view key, const Version& expected) {
  const auto lock = lock_live_slots();
  return erase_if_at(key, expected);
}

std::unique_lock<std::mutex> MemoryStore::lock_live_slots() {
  std::unique_lock lock{mutex_};
  const Clock::time_point now = Clock::now();
  while (!expiries_.empty() && expiries_.begin()->first <= now) erase(slots_.find(expiries_.begin()->second));
  return lock;
}

Version MemoryStore::insert(std::string_view key, const Value& value, std::chrono::milliseconds ttl) {
  auto& [stored_key, slot] = *slots_.emplace(key, Slot{{value, std::to_string(++writes_)}}).first;
  constexpr std::chrono::milliseconds kLongest = std::chrono::years{100};  // more could overflow the clock
  slot.expiry = expiries_.emplace(Clock::now() + std::min(ttl, kLongest), stored_key);
  return slot.record.version;
}

bool MemoryStore::erase_if_at(std::string_view key, const Version& expected) {
  const auto slot = slots_.find(key);
  if (slot == slots_.end() || slot->second.record.version != expected) return false;
  erase(slot);
  return true;
}

void MemoryStore::erase(Slots::iterator slot) {
  expiries_.erase(slot->second.expiry);
  slots_.erase(slot);
}

namespace {

struct StoreController final : Controller, MemoryStore {
  explicit StoreController(ResourceContext& ctx)
      : MemoryStore{ctx.name(), static_cast<std::size_t>(ctx.config()["maxEntries"].integer())} {}
};

}  // namespace

void install(Registry& registry) { registry.add_controller<StoreController>("kv-store-memory/Store"); }

}  // namespace ebb::modules::kv_store_memory
