// Whether changes still stand, for a caller that keeps a result which rests on them.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "ledger/calls/position.hpp"
#include "ledger/owner/core.hpp"

namespace ebb::ledger {

enum class Standing : std::uint8_t {
  /// Made, and it stays unless someone asks for its undo.
  Stands,
  /// Made, in an automatic boundary that may yet roll back without the asker.
  Provisional,
  Unknown,
  /// Its undo is wanted, and is not known to be done.
  BeingUndone,
  Undone,
  NeverMade,
  /// It needs no undo, a person has dismissed it, or this ledger has no such receipt.
  WrittenOff
};

struct Fate {
  Standing standing = Standing::WrittenOff;
  /// A scope around it began to roll back before that scope's body had ended.
  bool fell_with_its_scope = false;
};

/// One for each id, and all of it durable. It takes no tree from its owner. `asker` may be null. Throws if
/// the store cannot be read.
std::vector<Fate> fates_of(Core& core, const std::vector<std::string>& receipt_ids, const Position* asker);

bool is_rolled_back(const Position& position);

// A durable run's replay skips a boundary that has ended, and so meets none of its actions. Their audit
// trails say under which claims they were made.

/// Name the innermost claim first. A repeat adds nothing.
void record_claim(const Position& position, std::string_view receipt_id, std::string_view holder);

struct ClaimedReceipt {
  std::string id;
  bool is_under_inner_claim = false;
};
std::vector<ClaimedReceipt> receipts_claimed_by(const Position& position, std::string_view holder);

}  // namespace ebb::ledger
