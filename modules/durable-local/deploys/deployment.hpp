// What one manifest makes of the live runs of a journal.
#pragma once

#include <functional>
#include <map>
#include <string>

#include "modules/durable-local/deploys/versions.hpp"
#include "modules/durable-local/journal/store.hpp"

namespace ebb::modules::durable_local {

struct Outlook {
  enum class Kind : std::uint8_t { GoesOn, OwnSteps, Held, OtherApplication };
  Kind kind = Kind::GoesOn;
  /// For the second and the third.
  std::string reason{};
};

/// It only reads.
struct Deployment {
  /// Those on this journal, by `Module.name`.
  std::map<std::string, Versions*, std::less<>> workflows;
  /// Whether a workflow that is not among them was this application's, since several may share a journal.
  std::function<bool(std::string_view workflow)> was_ours;
  /// Of such a workflow: only its name suggests so, and its module may be another application's.
  std::function<bool(std::string_view workflow)> may_be_anothers = [](std::string_view) { return false; };

  /// Null if it has no such workflow.
  Versions* find(std::string_view workflow) const;
  /// Why some of the cohort may be held. Empty if none can be for its steps.
  std::string threat_to(const Cohort& cohort) const;
  Outlook outlook_of(Store& store, const RunRecord& run) const;
};

}  // namespace ebb::modules::durable_local
