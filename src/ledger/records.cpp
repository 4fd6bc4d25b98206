#include "ledger/records.hpp"

#include <concepts>
#include <tuple>
#include <type_traits>

#include "ledger/store.hpp"

namespace ebb::ledger {
namespace {

constexpr int kScopeTag = 0;
constexpr int kReceiptTag = 1;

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
auto members_of(RecordOf<ReceiptRecord> auto& r) {
  return std::tie(r.name, r.scope, r.effect_id, r.version, r.recoverable, r.resource, r.trace_id, r.execution,
                  r.order, r.recoveries, r.rearmed, r.durable, r.handler_missing, r.needs_person, r.dismissed,
                  r.audit);
}

constexpr auto last_enumerator(Outcome) { return Outcome::Unknown; }
constexpr auto last_enumerator(ScopeKind) { return ScopeKind::Run; }
constexpr auto last_enumerator(ScopeStatus) { return ScopeStatus::Completed; }

[[noreturn]] void throw_malformed() { throw Error{kStoreCorrupt, "a record has an unknown shape"}; }

template <class T>
Value stored_form(const T& item);
template <class T>
void read_stored(const Value& stored, T& item);

template <class Record, class... Tag>
Value stored_members(const Record& record, Tag... tag) {
  return std::apply(
      [&](const auto&... members) {
        List list;
        list.reserve(sizeof...(tag) + sizeof...(members));
        (list.push_back(tag), ...);
        (list.push_back(stored_form(members)), ...);
        return list;
      },
      members_of(record));
}

template <class Record>
Record read_members(const Value& stored, std::size_t next) {
  Record record{};
  const List& list = stored.as_list();
  if (list.size() < next + std::tuple_size_v<decltype(members_of(record))>) throw_malformed();
  std::apply([&](auto&... members) { (read_stored(list[next++], members), ...); }, members_of(record));
  return record;
}

template <class T>
Value stored_form(const T& item) {
  if constexpr (std::is_enum_v<T>) {
    return static_cast<int>(item);
  } else if constexpr (std::same_as<T, Time>) {
    return item.time_since_epoch().count();
  } else if constexpr (std::convertible_to<T, Value>) {
    return item;
  } else if constexpr (requires { item.has_value(); }) {
    return item ? stored_form(*item) : Value{};
  } else if constexpr (requires { item.begin(); }) {
    List list;
    for (const auto& element : item) list.push_back(stored_form(element));
    return list;
  } else {
    return stored_members(item);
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
    item = read_members<T>(stored, 0);
  }
}

const List& tagged(const Value& stored) {
  const List& list = stored.as_list();
  if (list.size() < 2 || list[0].as_uint() > kReceiptTag) throw_malformed();
  return list;
}

}  // namespace

Value encode(const ScopeRecord& record) { return stored_members(record, kScopeTag); }
Value encode(const ReceiptRecord& record) { return stored_members(record, kReceiptTag); }
Value encode(const LateOutcome& news) { return stored_members(news); }

bool is_scope_record(const Value& stored) { return tagged(stored)[0].as_int() == kScopeTag; }
std::string_view record_name(const Value& stored) { return tagged(stored)[1].as_string(); }
ScopeRecord decode_scope(const Value& stored) { return read_members<ScopeRecord>(stored, 1); }
ReceiptRecord decode_receipt(const Value& stored) { return read_members<ReceiptRecord>(stored, 1); }
LateOutcome decode_late_outcome(const Value& stored) { return read_members<LateOutcome>(stored, 0); }

}  // namespace ebb::ledger
