// Trying a failed durable run again. A retry is a moment in its tree: a replay does not take what failed
// before that moment for an outcome.
#pragma once

#include <string>
#include <string_view>

#include "ledger/owner/core.hpp"

namespace ebb::ledger {

/// Durably records a retry of a run that has ended, and needs no definitions. Throws
/// ERR_DURABLE_RETRY_REFUSED unless it is known what stands, and all that the run went on from still does.
void allow_retry(Core& core, const std::string& tree, std::string_view reason);

/// For a receipt that failed. False also if a later attempt at the same call was in doubt and has turned out
/// to be made: the replay must fail here again to reach that one.
bool is_made_again_by_retry(const Tree& tree, const Receipt& failed);
bool ended_before_retry(const Tree& tree, const Scope& scope);
/// It had no result and was undone, so a retry starts its body again in a successor.
bool is_replaced_by_retry(const Tree& tree, const Scope& scope);

}  // namespace ebb::ledger
