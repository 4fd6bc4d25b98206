// Which receipts of a tree must be undone in order: those that share a resource, where either has a capture,
// and all those inside a scope with `order: strict`. A queued action is never among them.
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
  /// Call it whenever a receipt has changed. One that has a capture must have it by its first send.
  void update(Receipt& receipt);

  // Each of these is null if there is none. See Facts.
  Receipt* held_back_by(const Receipt& receipt) const;
  /// If they share only a strict scope, that counts only after late news of this one.
  const Receipt* overtaken_by(const Receipt& receipt) const;
  const Receipt* overwritten_by(const Receipt& receipt) const;

 private:
  /// Receipts by their places.
  struct Line {
    Bond bond = Bond::SharedResource;
    /// Those that are unknown, or whose undo may yet run.
    std::map<std::int64_t, Receipt*> unfinished{};
    std::map<std::int64_t, const Receipt*> undone{};
    /// The unfinished again, by the step at which their execution last ended.
    std::map<std::int64_t, const Receipt*> landed{};
  };
  struct ResourceLines {
    Line all;
    Line captured;
  };
  struct Member {
    std::int64_t place = 0;
    std::int64_t landed = 0;
    std::vector<Line*> stands_in{};
    /// The lines of those that it must keep its order with.
    std::vector<const Line*> bound_to{};
  };

  Member new_member(const Receipt& receipt);

  std::map<ResourceName, ResourceLines> by_resource_;
  std::map<const Scope*, Line> by_scope_;
  std::unordered_map<const Receipt*, Member> members_;
};

}  // namespace ebb::ledger
