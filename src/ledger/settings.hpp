// The settings that a process takes from its environment, whether it runs a manifest or serves an SDK.
#pragma once

#include <filesystem>
#include <functional>
#include <optional>
#include <string>

#include "ledger/owner/core.hpp"

namespace ebb::ledger {

/// The text of a variable such as EBB_LEASE. Empty if it is unset or blank.
using Settings = std::function<std::string(const char* variable)>;

// These two throw EFFECT_INVALID.

/// The lease, the retention, the history and the capacity.
Options read_options(const Settings& settings);
/// Absent if it is off.
std::optional<Millis> read_history(const Settings& settings);

/// `.ebb/ledger.db` in that folder. It makes `.ebb`, or throws kStoreUnavailable.
std::string default_location(const std::filesystem::path& folder);

}  // namespace ebb::ledger
