// What a scope's key leads to.
//
// A key is bound only to a tree that is stored, and before that tree's body begins. So a binding always has a
// tree to say how things stand, and of two callers that race for a key only one sends anything.
#pragma once

#include <variant>

#include "ledger/owner/core.hpp"

namespace ebb::ledger {

/// The tree to run the body in: a new one, or the passive scope to join. For the repeat of a boundary that
/// was kept, its result instead. Throws EFFECT_INVALID and the EFFECT_KEY_ codes.
std::variant<Hold, Value> follow_key(Core& core, const NewScope& wanted);

/// False if the key has never been used, or all trace of that is gone. It costs one read, and begins nothing.
bool may_be_in_use(Core& core, const NewScope& wanted);

}  // namespace ebb::ledger
