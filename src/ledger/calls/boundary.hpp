// Running a body inside a scope, and what follows from how it ends.
#pragma once

#include <functional>

#include "ledger/calls/position.hpp"
#include "ledger/owner/core.hpp"

namespace ebb::ledger {

/// It runs with its position as the current context's boundary.
using Body = std::function<Value(const Position&)>;

/// Nests in the current context's boundary, if that is of this ledger. Its kind is Required, BestEffort or
/// Passive. Returns the body's result once the scope's end is durable. That result is stored only with a
/// key or inside a durable run, and there an earlier outcome is returned or thrown without running the body.
Value run_boundary(Core& core, const NewScope& scope, const Body& body);

ScopeRef ref_of(const Position& position);

}  // namespace ebb::ledger
