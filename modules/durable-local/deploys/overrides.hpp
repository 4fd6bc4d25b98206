// Local.Resume tells a run to go on with steps that it does not fit. That holds for one version: the one with
// which the run next executes.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "modules/durable-local/journal/history.hpp"

namespace ebb::modules::durable_local {

/// For each note of Local.Resume that no execution has used, the path at which to record its use.
std::vector<std::string> unused_overrides(const History& history);
Value encode_use_of_override(std::string_view version);

/// Whether an execution has used one with that version.
bool was_overridden_for(const History& history, std::string_view version);

}  // namespace ebb::modules::durable_local
