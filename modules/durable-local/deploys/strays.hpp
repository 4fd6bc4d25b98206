// A stray is an entry that a walk through the steps should have reached by now, and has not.
#pragma once

#include <optional>
#include <string>
#include <unordered_set>

#include "modules/durable-local/journal/history.hpp"

namespace ebb::modules::durable_local {

class Strays {
 public:
  explicit Strays(const History& history) : history_{history} {}

  /// Marks the entry as reached. Null if there is none.
  const Recorded* reach(const std::string& path);
  /// The same for all that a finished attempt recorded. A step's retries are not inside its first attempt.
  void reach_inside(const std::string& attempt);
  std::size_t reached() const { return reached_.size(); }

  bool are_inside(const std::string& branch) const { return earliest(branch).has_value(); }

  // Each gives a sentence about the earliest stray inside `branch`, if it has one.

  /// The walk has come to a decision of `step` that was not recorded.
  std::optional<std::string> before_decision(const std::string& branch, const std::string& step) const;
  /// The walk goes into `path`, whose entries are yet to be reached.
  std::optional<std::string> before_entering(const std::string& branch, const std::string& path) const;
  /// The steps of `branch` are over. `failed_step` is empty if they ended well.
  std::optional<std::string> at_end(const std::string& branch, const std::string& failed_step) const;

 private:
  struct Stray {
    std::string step;
    bool is_in_hand = false;

    /// "it has passed steps/charge".
    std::string describe() const;
  };

  std::optional<Stray> earliest(const std::string& branch, const std::string& except_inside = {}) const;

  const History& history_;
  std::unordered_set<const Recorded*> reached_;
};

}  // namespace ebb::modules::durable_local
