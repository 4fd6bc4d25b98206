// What the controller of every kind that extends KeyValueStore.Store also inherits.
#pragma once

#include <chrono>
#include <optional>
#include <string>
#include <string_view>

#include "ebb/value.hpp"

namespace ebb::modules::kv_store {

/// Names one revision of a record. Only the store that made it can interpret it.
using Version = std::string;

struct Record {
  Value value;
  Version version;
};

/// A record stays for its whole `ttl`, and counts as absent after that. Each write is atomic among all who
/// share the store. A write that loses a race says so in its result; one that cannot be made throws.
/// Any thread may call a store, and a call may block.
class Store {
 public:
  virtual ~Store() = default;

  virtual std::optional<Record> get(std::string_view key) = 0;
  /// Nothing if the key has a record.
  virtual std::optional<Version> put_if_absent(std::string_view key, const Value& value,
                                               std::chrono::milliseconds ttl) = 0;
  /// Nothing unless the key's record is at `expected`. The `ttl` starts again.
  virtual std::optional<Version> compare_and_set(std::string_view key, const Version& expected,
                                                 const Value& value, std::chrono::milliseconds ttl) = 0;
  /// False unless the key's record is at `expected`.
  virtual bool compare_and_delete(std::string_view key, const Version& expected) = 0;
};

}  // namespace ebb::modules::kv_store
