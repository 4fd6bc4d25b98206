// The waits that one execution has come to, and the waits for tokens that its journal has open.
#pragma once

#include <map>
#include <optional>
#include <string>

#include "modules/durable-local/journal/runs.hpp"

namespace ebb::modules::durable_local {

class Parking {
 public:
  explicit Parking(OpenWaits open) : open_{std::move(open)} {}

  /// Adds to `progress` only if the journal does not have the wait open already.
  void add(kernel::Wait wait, Progress& progress);
  /// Forgets the waits inside the path, which stay open in the journal.
  void forget(const std::string& path);
  void close(const std::string& path, Progress& progress);

  bool empty() const { return waits_.empty(); }
  /// Null if there is none.
  const kernel::Wait* first_inside(const std::string& path) const;
  bool awaits(const std::string& delivery_path) const { return open_.contains(delivery_path); }
  bool awaits_token_inside(const std::string& path) const;
  /// The first end of a wait inside the path that is later than `now`.
  std::optional<kernel::WallTime> next_end_inside(const std::string& path, kernel::WallTime now) const;
  bool is_any_over_inside(const std::string& path, const History& history, kernel::WallTime now) const;

  /// How the run is left once it has unwound.
  StatusChange parked() const;

 private:
  template <class Test>
  bool any_inside(const std::string& path, const Test& test) const;

  /// By their path and a slash, so that those inside a path and the one at it stand together.
  std::map<std::string, kernel::Wait, std::less<>> waits_;
  OpenWaits open_;
};

}  // namespace ebb::modules::durable_local
