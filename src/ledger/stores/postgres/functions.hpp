// The PL/pgSQL functions through which the ledger is changed.
#pragma once

#include <string>

namespace ebb::ledger {

/// A script that installs them, or replaces an earlier format's. One whose parameters have changed must be
/// dropped first, by that format's step.
std::string postgres_functions();

}  // namespace ebb::ledger
