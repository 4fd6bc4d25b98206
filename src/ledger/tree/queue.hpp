// The queue in which a tree waits for the worker. A store knows it only by its name.
//
// Trees wait apart by what they will call and by how their calls have gone, so that the worker can leave an
// action in trouble alone without taking its trees, and can serve the likeliest to succeed first.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "ledger/rules/records.hpp"

namespace ebb::ledger {

enum class Rank : std::uint8_t { Untried, TriedOnce, TriedAFewTimes, TriedOften, Hung };

Rank rank_of(const ReceiptProgress& progress);

struct Queue {
  Rank rank = Rank::Untried;
  /// Some of the actions that it has a call for, each as `id@version`. None for Rank::Untried.
  std::vector<std::string> handlers{};

  /// Empty for Rank::Untried: that is the store's ordinary queue.
  std::string name() const;
  static Queue named(std::string_view name);
};

}  // namespace ebb::ledger
