// The only place that drops data: an object goes once enough releases and enough time have passed without it.
#pragma once

#include <chrono>
#include <optional>

#include "modules/sql/schema/history.hpp"

namespace ebb::modules::sql {

struct ReclaimPolicy {
  std::int64_t after_versions = 0;
  std::chrono::milliseconds after_duration{};
};

/// The members `reclaimed` and `pendingReclamation` of a Schema's status.
struct Reclamation {
  List reclaimed;
  List pending;
};

/// Without a policy it only reports. A drop that fails is reported too, and stops nothing.
Reclamation reclaim(const History& history, const Engine& engine, Dialect dialect,
                    const std::optional<ReclaimPolicy>& policy, const Logger& log);

}  // namespace ebb::modules::sql
