// The PL/pgSQL functions through which the ledger is changed.
#pragma once

#include <string>
#include <string_view>

namespace ebb::ledger {

/// A condition on a row of ebb_trees that is called `head`.
inline constexpr std::string_view kPostgresNoLiveKey =
    "NOT EXISTS (SELECT FROM ebb_keys WHERE tree = head.id AND updated_at + lifetime > ebb_now() OFFSET 0)";

/// A script that installs them, or replaces an earlier format's. One whose parameters have changed must be
/// dropped first, by that format's step.
std::string postgres_functions();

}  // namespace ebb::ledger
