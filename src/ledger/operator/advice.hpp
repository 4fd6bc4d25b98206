// What becomes of a receipt that is listed, and the commands with which a person can settle it.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "ledger/operator/operator.hpp"
#include "ledger/tree/tree.hpp"

namespace ebb::ledger {

/// One item of `advice`, as operator.hpp describes it, for a receipt that is listed for attention.
/// `group` is the id of the one that it is stuck in.
Value advice_for(const Tree& tree, const Receipt& receipt, const std::string& why, std::string_view group);
/// For a tree that is listed as held or missing.
Value advice_for_run(const Tree& tree);
/// For a tree that is listed although none of its receipts is in trouble.
Value advice_for_tree(const Head& head, const std::string& why);

/// False also where the worker would only find that it must ask a person.
bool is_left_to_worker(const Tree& tree, const Receipt& receipt);
/// Absent unless one of its attempts awaits an answer.
std::optional<std::string> attempt_to_reconcile(const Tree& tree, const Receipt& receipt);

/// What its undo needs of the output, each as `output.id`.
std::vector<std::string> undo_reads_of(const Receipt& receipt);
/// Throws EFFECT_INVALID if the resolution would give the undo an output without that.
void require_what_undo_reads(const Receipt& receipt, const Resolution& resolution, NullOutput null);

}  // namespace ebb::ledger
