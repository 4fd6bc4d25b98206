#include "ledger/stores/rows.hpp"

#include <fmt/format.h>

#include "ebb/error.hpp"
#include "ledger/stores/open.hpp"
#include "value/encoding.hpp"
#include "value/text.hpp"

namespace ebb::ledger {
namespace {

static_assert(kMaxStoredDepth <= kMaxEncodedDepth);

Time time_from_column(const Value& column) { return Time{Millis{column.as_int()}}; }

template <class Enum>
Enum enum_from_column(const Value& column, Enum last) {
  if (column.as_uint() <= static_cast<std::uint64_t>(last)) return static_cast<Enum>(column.as_uint());
  throw Error{kStoreCorrupt, fmt::format("{} is no known kind or status", column.as_uint())};
}

void read_head_fields(const List& row, Head& head) {
  head.origin.name_space = row[1].as_string();
  head.origin.name = row[2].as_string();
  head.origin.kind = enum_from_column(row[3], ScopeKind::Run);
  head.origin.created_at = time_from_column(row[4]);
  head.origin.trace_id = row[5].as_string();
  head.summary.status = enum_from_column(row[6], ScopeStatus::Completed);
  head.summary.attention = static_cast<Attention>(row[7].as_uint());
  head.summary.reason = row[8].as_string();
  if (!row[9].is_null()) head.summary.due_at = time_from_column(row[9]);
  if (!row[10].is_null()) {
    const Value needs = parse_json(row[10].as_string());
    for (const Value& need : needs.as_list()) head.summary.needs.emplace_back(need.as_string());
  }
  if (!row[11].is_null()) head.owner = row[11].as_string();
  head.updated_at = time_from_column(row[12]);
  head.pruned = row[13].as_int() != 0;
  if (!row[14].is_null()) head.summary.queue = row[14].as_string();
  if (!row[15].is_null()) head.summary.due_since = time_from_column(row[15]);
  if (!row[16].is_null()) head.summary.journal = row[16].as_string();
}

}  // namespace

std::string head_columns(std::int64_t format) {
  return fmt::format(
      "id, namespace, name, kind, created_at, trace_id, status, attention, reason, due_at, "
      "CAST(needs AS text), owner, updated_at, pruned, {}",
      format >= 2 ? "queue, due_since, journal" : "NULL, NULL, NULL");
}

Head head_from_row(const List& row) {
  Head head{.id = to_text(row[0])};
  try {
    read_head_fields(row, head);
  } catch (const Error& error) {
    mark_damaged(head, error);
  }
  return head;
}

List row_without_id(const Head& head) {
  const auto& [origin, summary] = std::tie(head.origin, head.summary);
  return {nullptr,
          origin.name_space,
          origin.name,
          static_cast<int>(origin.kind),
          time_column(origin.created_at),
          origin.trace_id,
          static_cast<int>(summary.status),
          summary.attention,
          summary.reason,
          time_column(summary.due_at),
          names_column(summary.needs),
          head.owner.empty() ? Value{} : Value{head.owner},
          time_column(head.updated_at),
          head.pruned ? 1 : 0,
          summary.queue,
          time_column(summary.due_since),
          summary.journal};
}

void mark_damaged(Head& head, const Error& why) {
  head.summary.attention |= kUnreadable;
  head.summary.reason = "Its head is damaged: " + why.message();
}

Value time_column(const std::optional<Time>& time) { return time ? Value{time_column(*time)} : Value{}; }

Value names_column(const std::vector<std::string>& names) {
  if (names.empty()) return nullptr;
  List list;
  for (const std::string& name : names) list.push_back(name);
  return to_json(list);
}

StoredTree tree_from_rows(const Head& head, const std::vector<List>& entries, const std::vector<List>& news) {
  StoredTree stored{head};
  try {
    for (const List& row : entries)
      stored.entries.push_back(from_columns(head, row[0].as_int(), {row[1], row[2]}));
    for (const List& row : news) {
      Entry read = from_columns(head, kSequenceOfNews, {row[0], row[1]});
      stored.news.push_back({std::move(read.records), std::move(read.payloads)});
    }
  } catch (const Error& error) {
    throw Error{kStoreCorrupt,
                fmt::format("A row of the scope {} cannot be read. {}", head.id, error.message())};
  }
  return stored;
}

std::optional<KeyBinding> binding_from_rows(const std::vector<List>& rows) {
  if (rows.empty()) return std::nullopt;
  const List& row = rows.front();
  return KeyBinding{std::string{row[0].as_string()}, std::string{row[1].as_string()},
                    Millis{row[2].as_int()}};
}

std::vector<EncodedWrite> encode_writes(std::span<const Write> writes) {
  std::vector<EncodedWrite> encoded;
  encoded.reserve(writes.size());
  for (const Write& write : writes) {
    encoded.push_back({&write, to_columns(write.tree, write.entry)});
  }
  return encoded;
}

std::size_t encoded_size(std::span<const EncodedWrite> writes) {
  std::size_t size = 0;
  for (const auto& [write, entry] : writes)
    size +=
        entry.records.as_bytes().size() + (entry.payloads.is_null() ? 0 : entry.payloads.as_bytes().size());
  return size;
}

void throw_as_store_error(std::string_view store, const std::exception_ptr& failure) {
  const Error error = Error::from(failure);
  if (error.code() == kStoreMissing || error.code() == kStoreFormat) std::rethrow_exception(failure);
  const bool damaged = error.code() == kStoreCorrupt || error.code() == "SQLITE_CORRUPT";
  throw Error{
      damaged ? kStoreCorrupt : kStoreUnavailable,
      fmt::format("The ledger '{}' is {}: {}", store, damaged ? "damaged" : "unavailable", error.message()),
      {.data = Map{{"store", store}}, .cause = failure}};
}

}  // namespace ebb::ledger
