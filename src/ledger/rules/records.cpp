#include "ledger/rules/records.hpp"

#include <concepts>
#include <tuple>
#include <type_traits>

#include "ledger/stores/store.hpp"

namespace ebb::ledger {
namespace {

template <class Record, class Expected>
concept RecordOf = std::same_as<std::remove_const_t<Record>, Expected>;

// The stored order of each record's members, stated once for both directions.

auto members_of(RecordOf<Moment> auto& r) { return std::tie(r.at, r.step); }
auto members_of(RecordOf<ErrorSummary> auto& r) { return std::tie(r.code, r.message); }
auto members_of(RecordOf<AuditLine> auto& r) {
  return std::tie(r.moment, r.action, r.owner, r.outcome, r.reason);
}
auto members_of(RecordOf<LateOutcome> auto& r) { return std::tie(r.id, r.receipt, r.attempt); }
auto members_of(RecordOf<Attempt> auto& r) {
  return std::tie(r.number, r.outcome, r.started, r.ended, r.owner, r.rounds, r.sends, r.doubted_at, r.error);
}
auto members_of(RecordOf<ScopeRecord> auto& r) {
  return std::tie(r.name, r.parent, r.label, r.kind, r.status, r.opened, r.exited, r.rollback_started,
                  r.rollback_ended, r.interrupted, r.audit, r.news_read, r.visits);
}
auto progress_of(RecordOf<ReceiptRecord> auto& r) {
  return std::tie(r.execution, r.order, r.recoveries, r.rearmed, r.durable, r.handler_missing, r.needs_person,
                  r.dismissed, r.audit);
}
auto members_of(RecordOf<ReceiptRecord> auto& r) {
  return std::tuple_cat(
      std::tie(r.name, r.scope, r.effect_id, r.version, r.recoverable, r.resource, r.trace_id),
      progress_of(r));
}

constexpr auto last_enumerator(Outcome) { return Outcome::Unknown; }
constexpr auto last_enumerator(ScopeKind) { return ScopeKind::Run; }
constexpr auto last_enumerator(ScopeStatus) { return ScopeStatus::Completed; }

[[noreturn]] void throw_malformed() { throw Error{kStoreCorrupt, "a record has an unknown shape"}; }

template <class T>
void put_stored(ValueEncoder& out, const T& item);
template <class T>
void read_stored(const Value& stored, T& item);

template <class Members, class... Leading>
void put_members(ValueEncoder& out, const Members& members, const Leading&... leading) {
  out.open_list(sizeof...(leading) + std::tuple_size_v<Members>);
  (put_stored(out, leading), ...);
  std::apply([&](const auto&... member) { (put_stored(out, member), ...); }, members);
}

template <class Members>
void read_members(const Value& stored, std::size_t next, const Members& members) {
  const List& list = stored.as_list();
  if (list.size() < next + std::tuple_size_v<Members>) throw_malformed();
  std::apply([&](auto&... member) { (read_stored(list[next++], member), ...); }, members);
}

template <class Record>
Record read_record(const Value& stored, std::size_t first) {
  Record record{};
  read_members(stored, first, members_of(record));
  return record;
}

template <class T>
void put_stored(ValueEncoder& out, const T& item) {
  if constexpr (std::is_enum_v<T> || std::same_as<T, std::int64_t>) {
    out.put_int(static_cast<std::int64_t>(item));
  } else if constexpr (std::same_as<T, Time>) {
    out.put_int(item.time_since_epoch().count());
  } else if constexpr (std::same_as<T, std::string>) {
    out.put_string(item);
  } else if constexpr (std::convertible_to<T, Value>) {
    out.put(item);
  } else if constexpr (requires { item.has_value(); }) {
    item ? put_stored(out, *item) : out.put(nullptr);
  } else if constexpr (requires { item.begin(); }) {
    out.open_list(item.size());
    for (const auto& element : item) put_stored(out, element);
  } else {
    put_members(out, members_of(item));
  }
}

template <class T>
void read_stored(const Value& stored, T& item) {
  if constexpr (std::is_enum_v<T>) {
    if (stored.as_uint() > static_cast<unsigned>(last_enumerator(item))) throw_malformed();
    item = static_cast<T>(stored.as_uint());
  } else if constexpr (std::same_as<T, Time>) {
    item = Time{Millis{stored.as_int()}};
  } else if constexpr (std::same_as<T, bool>) {
    item = stored.as_bool();
  } else if constexpr (std::same_as<T, std::int64_t>) {
    item = stored.as_int();
  } else if constexpr (std::same_as<T, std::string>) {
    item = stored.as_string();
  } else if constexpr (std::same_as<T, Value>) {
    item = stored;
  } else if constexpr (requires { item.has_value(); }) {
    if (!stored.is_null()) read_stored(stored, item.emplace());
  } else if constexpr (requires { item.begin(); }) {
    for (const Value& element : stored.as_list()) read_stored(element, item.emplace_back());
  } else {
    item = read_record<T>(stored, 0);
  }
}

const List& tagged(const Value& stored) {
  const List& list = stored.as_list();
  if (list.size() < 2 || list[0].as_uint() > static_cast<unsigned>(RecordTag::Progress)) throw_malformed();
  return list;
}

}  // namespace

void encode(ValueEncoder& out, const ScopeRecord& record) {
  put_members(out, members_of(record), RecordTag::Scope);
}

void encode(ValueEncoder& out, const ReceiptRecord& record) {
  put_members(out, members_of(record), RecordTag::Receipt);
}

void encode_progress(ValueEncoder& out, const ReceiptRecord& record) {
  put_members(out, progress_of(record), RecordTag::Progress, record.name);
}

std::string encode(const LateOutcome& news) {
  ValueEncoder out;
  put_stored(out, news);
  return std::string{out.bytes()};
}

RecordTag record_tag(const Value& stored) { return static_cast<RecordTag>(tagged(stored)[0].as_uint()); }
std::string_view record_name(const Value& stored) { return tagged(stored)[1].as_string(); }
ScopeRecord decode_scope(const Value& stored) { return read_record<ScopeRecord>(stored, 1); }

ReceiptRecord decode_receipt(const Value& stored, const Value& progress) {
  auto record = read_record<ReceiptRecord>(stored, 1);
  if (progress.is_null()) return record;
  ReceiptRecord latest;
  read_members(progress, 2, progress_of(latest));
  progress_of(record) = progress_of(latest);
  return record;
}

LateOutcome decode_late_outcome(std::string_view stored) {
  return read_record<LateOutcome>(decode_value(stored), 0);
}

}  // namespace ebb::ledger
