// What the controller of every kind that extends Cache.Store also inherits.
#pragma once

#include <chrono>
#include <optional>
#include <string_view>

#include "ebb/value.hpp"
#include "modules/cache/counters.hpp"

namespace ebb::modules::cache {

/// An entry is fresh for a time, then stale for a time, then gone.
struct Lifetime {
  std::chrono::milliseconds fresh{};
  std::chrono::milliseconds stale{};
};

struct Hit {
  Value value;
  bool fresh = false;
  std::chrono::milliseconds age{};
};

/// It may drop any entry early. Any thread may call it, and a call may block.
class Store {
 public:
  virtual ~Store() = default;

  virtual std::optional<Hit> get(std::string_view key) = 0;
  virtual void set(std::string_view key, const Value& value, Lifetime lifetime) = 0;
  virtual Counters& counters() = 0;
};

}  // namespace ebb::modules::cache
