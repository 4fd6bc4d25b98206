// One walk back through a history. Give it the changes newest first, while holding the turn.
//
// An earlier change is never undone ahead of a later one that overlaps it. Only a person can force an undo,
// so nothing here does.
#pragma once

#include <string>

#include "proxy/history.hpp"
#include "proxy/recipe.hpp"
#include "proxy/resource_set.hpp"

namespace ebb::proxy {

class Undo {
 public:
  explicit Undo(const Recipe& recipe) : recipe_{recipe}, history_{recipe.ledger()} {}

  /// Undoes the change if it may, and sets its status to what came of that. `reason` is for the audit.
  void carry_out(const ledger::Head& head, Change& change, const std::string& reason);
  /// Sets the status that carry_out() would, as far as the recipe's check can tell. It changes nothing.
  void foresee(Change& change);

 private:
  bool may_try(Change& change) const;

  const Recipe& recipe_;
  History history_;
  /// Of the later changes that are not undone, and will not be.
  ResourceSet standing_;
  /// Of those that a dry run takes for undone. The world does not look as it would by then.
  ResourceSet foreseen_;
};

}  // namespace ebb::proxy
