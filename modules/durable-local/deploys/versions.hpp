// Which steps a run goes on with: today's if its history fits them, else its own, else none.
#pragma once

#include <functional>
#include <string>

#include "modules/durable-local/deploys/outline.hpp"
#include "modules/durable-local/journal/history.hpp"
#include "modules/durable-local/journal/records.hpp"

namespace ebb::modules::durable_local {

inline constexpr std::string_view kStepsUnavailable = "ERR_DURABLE_STEPS_UNAVAILABLE";

/// A workflow's steps, as one deploy had them.
struct Version {
  std::string id;
  /// Runs them at the current place, and gives the run's result.
  std::function<Value(const RunRecord&)> run;
  Outline outline{};
};

struct TodaysVersion : Version {
  /// What the journal keeps of them.
  Value steps;
  /// See fingerprint.hpp.
  Value fingerprint{};
};

/// What the journal tells of another version, without its steps being revived.
struct OtherVersion {
  /// Null if there is none to compare.
  Value fingerprint{};
  /// It was first deployed after this process had started.
  bool is_newer = false;
};

/// Those of one workflow. Any fiber may call it, and what it gives lasts as long as it does.
class Versions {
 public:
  virtual ~Versions() = default;

  virtual const TodaysVersion& today() = 0;
  /// One that the journal has kept. Throws kStepsUnavailable if it cannot be run here.
  virtual const Version& kept(const std::string& id) = 0;
  virtual OtherVersion describe(const std::string& /*id*/) { return {}; }
};

struct Choice {
  /// Null if the run must be held.
  const Version* version = nullptr;
  /// Why it is not today's. Empty if it is.
  std::string reason{};
};

/// It calls no step. `versions` is null for a workflow that is not in the manifest.
Choice choose_version(Versions* versions, const RunRecord& run, const History& history);
/// Whether a run that has come this far with the version `present` can go on with the kept version `earlier`.
bool can_go_back(Versions& versions, const std::string& present, const std::string& earlier,
                 const History& history);

}  // namespace ebb::modules::durable_local
