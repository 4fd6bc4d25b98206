// Which receipts of a tree must be undone in order: those that share a resource, where either has a capture,
// and all those inside a scope with `order: strict`.
#pragma once

#include <map>
#include <string>
#include <unordered_map>
#include <vector>

#include "ledger/rules/next.hpp"
#include "ledger/tree/storable.hpp"
#include "ledger/tree/units.hpp"

namespace ebb::ledger {

/// All but what the order adds.
Facts own_facts(const Receipt& receipt);

class UndoOrder {
 public:
  /// Call it whenever a receipt has changed.
  void update(Receipt& receipt);

  /// The nearest later receipt that this one must wait for, or null.
  Receipt* held_back_by(const Receipt& receipt) const;
  /// An earlier receipt whose undo may have landed since this one began, or null. If they share only a strict
  /// scope, that counts only after late news of this one.
  const Receipt* overtaken_by(const Receipt& receipt) const;

 private:
  /// The receipts of one resource or one strict scope, by their places.
  struct Line {
    Bond bond = Bond::SharedResource;
    std::map<std::int64_t, Receipt*> standing{};
    std::map<std::int64_t, const Receipt*> undone{};
  };
  struct Member {
    std::int64_t place = 0;
    std::vector<Line*> lines{};
  };

  std::vector<Line*> lines_of(const Receipt& receipt);

  std::map<ResourceName, Line> by_resource_;
  std::map<const Scope*, Line> by_scope_;
  std::unordered_map<const Receipt*, Member> members_;
};

}  // namespace ebb::ledger
