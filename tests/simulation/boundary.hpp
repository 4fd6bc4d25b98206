// What a caller knows of one of its scopes: what it asked for, and what it was told.
#pragma once

#include <string>

#include "ledger/stores/head.hpp"

namespace ebb::simulation {

struct Boundary {
  const Boundary* parent = nullptr;
  ledger::ScopeKind kind = ledger::ScopeKind::Implicit;
  bool strict_order = false;
  /// Empty until its body begins.
  std::string id{};

  bool body_returned = false;
  bool body_threw = false;
  bool returned = false;
  bool rollback_was_asked = false;
  bool rollback_returned = false;

  bool is_automatic() const {
    return kind == ledger::ScopeKind::Required || kind == ledger::ScopeKind::BestEffort;
  }
  // Both speak of a rollback of its own, not of one around it. If only the second holds, the caller was left
  // in doubt.
  bool must_roll_back() const { return rollback_returned || (is_automatic() && body_threw); }
  bool may_roll_back() const { return rollback_was_asked || (is_automatic() && !returned); }

  int depth() const { return parent ? parent->depth() + 1 : 0; }
  const Boundary& outermost() const { return parent ? parent->outermost() : *this; }
  bool is_within(const Boundary& other) const {
    return this == &other || (parent && parent->is_within(other));
  }
  const Boundary* outermost_strict() const {
    const Boundary* outer = parent ? parent->outermost_strict() : nullptr;
    return outer || !strict_order ? outer : this;
  }
};

}  // namespace ebb::simulation
