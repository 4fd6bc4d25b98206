// What is left to do in a tree, and whether that falls to the worker or to a person.
#pragma once

#include <optional>
#include <string>

#include "ledger/tree/tree.hpp"

namespace ebb::ledger {

inline constexpr Millis kFirstBackoff{250};
inline constexpr Millis kLongestBackoff{5000};

/// Why a receipt's change is neither kept nor undone.
struct Trouble {
  Attention attention = 0;
  bool for_worker = false;
  std::string reason{};
};

std::optional<Trouble> trouble_of(const Receipt& receipt);

/// Takes time in proportion to the size of the tree.
Summary summary_of(const Tree& tree, Time now);

}  // namespace ebb::ledger
