// The commands with which a person can settle a receipt.
#pragma once

#include "ledger/tree/tree.hpp"

namespace ebb::ledger {

/// One item of `advice`, as operator.hpp describes it, for a receipt that is listed for attention.
Value advice_for(const Tree& tree, const Receipt& receipt, const std::string& why);
/// For a tree that is listed as held or missing.
Value advice_for_run(const Tree& tree);
/// For a tree that is listed although none of its receipts is in trouble.
Value advice_for_tree(const Tree& tree, const std::string& why);

}  // namespace ebb::ledger
