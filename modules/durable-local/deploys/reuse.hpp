// Today's steps may reuse what a run has recorded only where the run's own steps made it in the same way.
// The walk of a history says what it would reuse, and this compares the two fingerprints there.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "modules/durable-local/journal/history.hpp"

namespace ebb::modules::durable_local {

/// The same part of two fingerprints. Both are null where there is nothing to compare.
struct Prints {
  Value own{};
  Value today{};

  Prints operator[](std::string_view key) const { return {own[key], today[key]}; }
  bool differ_in(std::string_view key) const { return own[key] != today[key]; }
};

/// Each `path` is where the history has what would be reused.
class Reuse {
 public:
  /// Takes two whole fingerprints.
  explicit Reuse(const Prints& fingerprints);

  Prints workflow() const;
  /// What `place`, a member of a step or a body, leads to.
  Prints body_at(const Prints& place) const;

  /// `holder` is the step or the body that has the decision, and `label` is numbered as it is there.
  void decision(const Prints& holder, std::string_view label, const Recorded& recorded,
                const std::string& path);
  void inputs_in_hand(const Prints& step, const std::string& path);
  void call_in_hand(const Prints& callee, const std::string& path);
  /// `inputs` may be null.
  void finished_call(const Prints& step, const Recorded* inputs, const std::string& path);
  /// What the steps of `body` gave is stored whole, as in a loop's checkpoint.
  void results_of_steps(const Prints& body, const std::string& path);
  /// The history goes on where the walk cannot follow it.
  void unknown(const std::string& path);

  /// The first that was found, as a sentence for an operator.
  const std::optional<std::string>& difference() const { return difference_; }

 private:
  void differs(std::string sentence);

  Prints bodies_;
  std::optional<std::string> difference_;
};

}  // namespace ebb::modules::durable_local
