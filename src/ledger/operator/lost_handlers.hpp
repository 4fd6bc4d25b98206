// The receipts that a program could not finish, because it lacks their actions.
#pragma once

#include <cstddef>

#include "ledger/owner/core.hpp"

namespace ebb::ledger {

/// `{id, handler: "id@version", scope, name}` for each receipt of the core's namespace that may yet need its
/// handler, which the core lacks. `scope` and `name` are those of its outermost scope.
///
/// It reads at most `most_trees`: those that are listed, then those rolling back, then the open ones, each
/// oldest first. It writes nothing, and leaves a ledger of an older format as it is.
List receipts_without_handler(Core& core, std::size_t most_trees);
/// Logs a line for each such handler, for a worker that is starting. It does not throw.
void warn_of_missing_handlers(Core& core);

}  // namespace ebb::ledger
