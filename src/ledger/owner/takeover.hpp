// What a new owner makes of a tree: calls that nobody will finish, and news from owners that were fenced.
#pragma once

#include <vector>

#include "ledger/owner/owned_tree.hpp"

namespace ebb::ledger {

/// Sends that were running become unknown, scopes that were open are abandoned unless a durable run will come
/// back to them, and unread news is applied. It calls no handler. Throws kStoreCorrupt.
void take_over(OwnedTree& owned, const std::vector<News>& news);

// For a reader, who takes nothing: what a takeover would make of the sends, and of the scopes.
void foresee_lost_sends(Tree& tree);
void foresee_lost_scopes(Tree& tree);

/// Ends each scope whose body will never go on: an automatic one starts rolling back, a passive one closes.
void abandon_open_scopes(OwnedTree& owned, const event::Abandoned& why);

}  // namespace ebb::ledger
