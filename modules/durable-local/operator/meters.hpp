#pragma once

#include <string>

#include "ebb/log.hpp"
#include "modules/durable-local/journal/index.hpp"

namespace ebb::modules::durable_local {

/// Keeps the gauges `ebb_runs` up to date until the current context is cancelled, if metrics are enabled.
/// Outlasts any failure of the journal.
void watch_runs(Index& index, const std::string& journal, const Logger& log);

}  // namespace ebb::modules::durable_local
