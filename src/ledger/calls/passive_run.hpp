// The scope of one run of an agent or a sequence. It is passive. Unlike a scope that an author declares, it
// has no say in which actions it admits: inside a boundary, that boundary has.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "ledger/calls/boundary.hpp"

namespace ebb::ledger {

/// The nearest automatic scope at or around the position. Null if there is none.
const Scope* nearest_boundary(const Position& position);

/// As run_boundary().
Value run_passively(Core& core, std::string_view label, const Body& body);

/// For a run that goes on after the call that began it, as a stream does. One fiber uses it at a time.
///
/// An outermost one is open until close(). A nested one is open only inside enter(), so that the scope around
/// it never waits for a reader.
class LastingRun {
 public:
  /// Nests in the current context's boundary. Not for use inside a durable run.
  LastingRun(Core& core, std::string_view label);
  LastingRun(const LastingRun&) = delete;
  LastingRun& operator=(const LastingRun&) = delete;
  ~LastingRun();

  const Position& position() const { return *position_; }
  /// Runs `body` in the scope. Throws EFFECT_SCOPE_TERMINAL if the scope around that has ended, and
  /// EFFECT_INVALID if the caller is in a boundary that is not around it.
  Value enter(const Body& body);
  /// Returns once the end is durable, and throws if the tree was lost. A repeat does nothing.
  void close();

 private:
  void require_readers_boundary_around() const;
  Value enter_nested(const Body& body);
  Value run_inside(const Body& body);

  std::string label_;
  /// Empty for a nested one.
  Hold hold_;
  std::shared_ptr<Position> position_;
};

/// How many receipts the position's tree has.
std::int64_t count_receipts(const Position& position);
/// The distinct effects whose change may stand, in the position's scope and those inside it. It passes over
/// the first `earlier` receipts of the tree.
std::vector<std::string> effects_standing(const Position& position, std::int64_t earlier = 0);
/// Throws EFFECT_OUTCOME_AMBIGUOUS if the outcome of one of those receipts is unknown.
void require_known_outcomes(const Position& position, std::int64_t earlier);

}  // namespace ebb::ledger
