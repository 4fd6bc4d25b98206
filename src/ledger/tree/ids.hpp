// The ledger's identifiers.
//
// A tree's id is 26 characters that sort by age, and is also the id of its outermost scope. Everything inside
// has the id TREE-NAME, so any id leads to its tree without an index. A name begins with `s` for a scope and
// `r` for a receipt. A recovery attempt has the id RECEIPT-aNUMBER.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "ledger/environment.hpp"

namespace ebb::ledger {

std::string new_tree_id(Environment& environment);
std::string new_owner_id(Environment& environment);
/// The same for the same arguments, in any process.
std::string derived_tree_id(Time created_at, std::string_view seed);
std::string derived_name(char prefix, std::string_view seed);

struct ParsedId {
  /// Empty if the text is not an id.
  std::string tree;
  /// Empty for the outermost scope.
  std::string name{};
  /// Zero unless the id is a recovery attempt's.
  std::int64_t attempt = 0;
};
ParsedId parse_id(std::string_view id);

}  // namespace ebb::ledger
