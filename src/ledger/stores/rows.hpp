// What the SQLite and PostgreSQL stores have in common: their rows, and their errors.
#pragma once

#include <algorithm>
#include <cstdint>
#include <exception>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "ebb/error.hpp"
#include "ledger/stores/checksums.hpp"
#include "ledger/stores/store.hpp"

namespace ebb::ledger {

/// The columns that head_from_row() expects first in its row, with null for those that `format` lacks.
std::string head_columns(std::int64_t format);
inline constexpr std::size_t kHeadColumnCount = 17;

/// Head::is_at_rest(). With `pruned = 0` it is the condition of each store's index of the trees at rest,
/// which a query must repeat.
inline constexpr std::string_view kAtRestCondition =
    "owner IS NULL AND due_at IS NULL AND attention = 0 AND status IN (1, 3)";

/// A damaged row gives what could be read of it, with kUnreadable, so that it hides no other from a listing.
Head head_from_row(const List& row);
/// The same row, with null for the id.
List row_without_id(const Head& head);
void mark_damaged(Head& head, const Error& why);

// Columns from fields. Null stands for absence in both databases.
inline std::int64_t time_column(Time time) { return time.time_since_epoch().count(); }
Value time_column(const std::optional<Time>& time);
inline std::int64_t limit_column(std::size_t limit) {
  return static_cast<std::int64_t>(std::min<std::size_t>(limit, INT32_MAX));
}
/// A JSON array.
Value names_column(const std::vector<std::string>& names);

/// From rows of (sequence, records, payloads) and of (record, payloads). Throws kStoreCorrupt.
StoredTree tree_from_rows(const Head& head, const std::vector<List>& entries, const std::vector<List>& news);

/// From no row, or one of (tree, inputs, lifetime).
std::optional<KeyBinding> binding_from_rows(const std::vector<List>& rows);

/// A write with its entry encoded, which its caller does so that the committing thread need not.
struct EncodedWrite {
  const Write* write;
  CheckedColumns entry;
};
std::vector<EncodedWrite> encode_writes(std::span<const Write> writes);
std::size_t encoded_size(std::span<const EncodedWrite> writes);

/// Throws any failure as the port's error, keeping its cause and its doubt.
[[noreturn]] void throw_as_store_error(std::string_view store, const std::exception_ptr& failure);

template <class Call>
auto with_store_errors(std::string_view store, Call call) {
  try {
    return call();
  } catch (const std::exception&) {
    throw_as_store_error(store, std::current_exception());
  }
}

}  // namespace ebb::ledger
