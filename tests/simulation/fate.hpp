// What the oracle has worked out about one order that was sent or stored.
#pragma once

#include <string>
#include <vector>

#include "ebb/value.hpp"
#include "tests/simulation/order.hpp"

namespace ebb::simulation {

struct Fate {
  const Order& order;
  /// Its receipt, as it is shown.
  Value receipt;
  bool is_rolled_back = false;
  /// A process sent it after losing the tree, and died before it had said so.
  bool is_in_the_window = false;
  /// Why it is listed for attention. Empty if it is not.
  std::string listing{};

  bool is_kept() const { return order.was_made && !is_rolled_back; }
  bool was_ever_listed() const { return !listing.empty() || !order.past_listings.empty(); }
};

using Fates = std::vector<Fate>;

}  // namespace ebb::simulation
