// Taking back what a Comparison found. It blocks.
#pragma once

#include <list>
#include <optional>

#include "modules/fs/change.hpp"
#include "modules/fs/place.hpp"

namespace ebb::modules::fs {

/// What is already as it was captured is passed over, so one that was cut short can be repeated.
class Restoration {
 public:
  /// Looks at all that it would alter, and throws ERR_CHANGED_SINCE if any of it is not as `changes` says.
  /// With `force` it throws only where it would have to follow a link, or lose more than one file's content.
  Restoration(const Value& captured, const Value& changes, bool force);

  void apply(Change& change) const;

 private:
  /// False if that is done already.
  bool plan_move_back();
  /// True if `place` differs from `before`, and may be altered.
  bool admit(const Place& place, const PathState& before, const PathState& after) const;
  void require_only_extras_in(const Place& directory) const;
  void put_back(Change& change) const;

  const Value& captured_;
  const bool force_;
  const PathState before_;
  const Place place_;
  std::optional<Place> source_;
  bool moves_back_ = false;
  bool puts_back_ = false;
  /// What the change made beside its path, innermost first.
  std::list<Place> extras_;
};

}  // namespace ebb::modules::fs
