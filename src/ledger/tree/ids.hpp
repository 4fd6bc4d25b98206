// The ledger's identifiers.
//
// A tree's id is 26 characters that sort by age, and is also the id of its outermost scope. Everything inside
// has the id TREE-NAME, so any id leads to its tree without an index. A name begins with `s` for a scope and
// `r` for a receipt. An attempt has the id RECEIPT-aNUMBER or RECEIPT-aNUMBER.ROUNDS, where the execution is
// number 0.
//
// Stored receipts and runs are found again by these derivations, and partners know them by their keys. So
// none may ever change.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "ledger/environment.hpp"
#include "ledger/rules/records.hpp"

namespace ebb::ledger {

std::string new_tree_id(Environment& environment);
std::string new_owner_id(Environment& environment);
/// The same for the same arguments, in any process.
std::string derived_tree_id(Time created_at, std::string_view seed);
/// The time that an id begins with: for a derived one, its `created_at`. Absent if it is not a tree's id.
std::optional<Time> time_of_tree(std::string_view id);
/// 26 characters of its SHA-256.
std::string digest_text(std::string_view seed);
/// 64 bits of it.
std::uint64_t number_from(std::string_view seed);
std::string derived_name(char prefix, std::string_view seed);
/// The receipt under which a durable run makes a change again, once this one is proven not to have happened.
inline std::string successor_name(std::string_view receipt_name) { return derived_name('r', receipt_name); }
/// The scope under which a retried run starts a boundary again, once this one is undone.
inline std::string successor_scope_name(std::string_view scope_name) { return derived_name('s', scope_name); }
/// With `rounds`, it names the attempt only as long as nobody has set out to send it again.
std::string attempt_id(std::string_view receipt_id, std::int64_t number, std::int64_t rounds = 0);

enum class Phase : std::uint8_t { Execution, Recovery };
std::string idempotency_key(const std::string& receipt_id, KeyForm form, Phase phase);

/// `id@version`.
std::string handler_key(std::string_view effect_id, std::int64_t version);
inline std::string handler_key(const ReceiptIdentity& receipt) {
  return handler_key(receipt.effect_id, receipt.version);
}

struct ParsedId {
  /// Empty if the text is not an id.
  std::string tree;
  /// Empty for the outermost scope.
  std::string name{};
  std::optional<std::int64_t> attempt{};
  std::optional<std::int64_t> rounds{};
};
ParsedId parse_id(std::string_view id);

}  // namespace ebb::ledger
