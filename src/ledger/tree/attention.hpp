// What is due in a tree, in words for the attention list and as a summary for its head.
#pragma once

#include <optional>
#include <string>

#include "ledger/tree/tree.hpp"

namespace ebb::ledger {

/// Why a receipt's change is neither kept nor undone.
struct Trouble {
  Attention attention = 0;
  std::string reason{};
};

std::optional<Trouble> trouble_of(const Tree& tree, const Receipt& receipt);
/// The same for anything that might be due, dismissed or not.
Trouble explain(const Tree& tree, const Receipt& receipt, Next next);

/// The change of the same tree that a send for this receipt would overwrite, in words. Empty if none.
std::string conflict_within(const Tree& tree, const Receipt& receipt);

/// Takes time in proportion to what is unsettled.
Summary summary_of(const Tree& tree, Time now);

}  // namespace ebb::ledger
