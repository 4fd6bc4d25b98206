#include "ledger/tree/encoding.hpp"

#include <concepts>
#include <tuple>
#include <type_traits>
#include <unordered_map>

namespace ebb::ledger {
namespace {

/// The first member of a stored record. The second is its name.
enum class RecordTag : std::uint8_t {
  ScopeOfFormat1 = 0,
  ReceiptOfFormat1 = 1,
  ProgressOfFormat1 = 2,
  Scope = 3,
  Receipt = 4,
  Progress = 5
};

template <class Record, class Expected>
concept RecordOf = std::same_as<std::remove_const_t<Record>, Expected>;

// The stored order of each record's members, stated once for both directions. New members go at the end.

constexpr std::size_t kAttemptMembersOfFormat1 = 9;
constexpr std::size_t kProgressMembersUnlessQueued = 14;

auto members_of(RecordOf<Moment> auto& r) { return std::tie(r.at, r.step); }
auto members_of(RecordOf<ErrorSummary> auto& r) { return std::tie(r.code, r.message); }
auto members_of(RecordOf<Backoff> auto& r) { return std::tie(r.tries, r.since, r.length, r.hung); }
auto members_of(RecordOf<Queueing> auto& r) { return std::tie(r.tried, r.first_round); }
auto members_of(RecordOf<LateOutcome> auto& r) { return std::tie(r.id, r.receipt, r.attempt); }
auto members_of(RecordOf<AuditLine> auto& r) {
  return std::tie(r.moment, r.action, r.owner, r.outcome, r.reason);
}
auto members_of(RecordOf<Attempt> auto& r) {
  return std::tie(r.number, r.outcome, r.started, r.ended, r.owner, r.rounds, r.sends, r.doubted_at, r.error,
                  r.key_number, r.keeps_key_number, r.applied, r.reach);
}
auto members_of(RecordOf<ScopeIdentity> auto& r) {
  return std::tie(r.parent, r.label, r.kind, r.opened, r.strict_order);
}
auto members_of(RecordOf<RunProgress> auto& r) { return std::tie(r.journal, r.retried, r.listing, r.reason); }
auto members_of(RecordOf<ScopeProgress> auto& r) {
  return std::tie(r.status, r.exited, r.rollback_started, r.rollback_ended, r.interrupted, r.audit,
                  r.news_read, r.run, r.failure);
}
auto members_of(RecordOf<ChangeTraits> auto& r) { return std::tie(r.sends_key, r.may_settle_itself); }
auto members_of(RecordOf<ReceiptIdentity> auto& r) {
  return std::tie(r.scope, r.effect_id, r.version, r.recoverable, r.resource, r.trace_id, r.key_form,
                  r.machine_time, r.captured, r.execute, r.recover, r.undo_reads);
}
auto members_of(RecordOf<ReceiptProgress> auto& r) {
  return std::tie(r.state, r.execution, r.place, r.undos, r.owed_undo, r.left_to, r.backoff, r.conflict,
                  r.forced, r.undo_deferred, r.superseded, r.durable, r.handler_missing, r.audit, r.queued);
}
auto whole(auto& record) { return std::tie(record.identity.name, record.identity, record.progress); }

constexpr auto last_enumerator(RecordTag) { return RecordTag::Progress; }
constexpr auto last_enumerator(Outcome) { return Outcome::Queued; }
constexpr auto last_enumerator(ScopeKind) { return ScopeKind::Run; }
constexpr auto last_enumerator(ScopeStatus) { return ScopeStatus::Completed; }
constexpr auto last_enumerator(ReceiptState) { return ReceiptState::Queued; }
constexpr auto last_enumerator(LeftTo) { return LeftTo::Nobody; }
constexpr auto last_enumerator(RunListing) { return RunListing::Missing; }
constexpr auto last_enumerator(KeyForm) { return KeyForm::AtMost36; }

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
void read_members(const Value& stored, std::size_t next, const Members& members,
                  std::size_t required = std::tuple_size_v<Members>) {
  const List& list = stored.as_list();
  if (list.size() < next + required) throw_malformed();
  const auto read_next = [&](auto& member) {
    if (next < list.size()) read_stored(list[next++], member);
  };
  std::apply([&](auto&... member) { (read_next(member), ...); }, members);
}

template <class T>
void put_stored(ValueEncoder& out, const T& item) {
  if constexpr (std::is_enum_v<T> || std::same_as<T, std::int64_t>) {
    out.put_int(static_cast<std::int64_t>(item));
  } else if constexpr (std::same_as<T, Time>) {
    out.put_int(item.time_since_epoch().count());
  } else if constexpr (std::same_as<T, Millis>) {
    out.put_int(item.count());
  } else if constexpr (std::same_as<T, std::string>) {
    out.put_string(item);
  } else if constexpr (std::same_as<T, bool>) {
    out.put_bool(item);
  } else if constexpr (std::same_as<T, Value>) {
    out.put(item);
  } else if constexpr (requires { item.has_value(); }) {
    item ? put_stored(out, *item) : out.put_null();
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
  } else if constexpr (std::same_as<T, Millis>) {
    item = Millis{stored.as_int()};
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
  } else if constexpr (std::same_as<T, Attempt>) {
    read_members(stored, 0, members_of(item), kAttemptMembersOfFormat1);
  } else if constexpr (std::same_as<T, ReceiptProgress>) {
    read_members(stored, 0, members_of(item), kProgressMembersUnlessQueued);
  } else {
    read_members(stored, 0, members_of(item));
  }
}

RecordTag tag_of(const Value& stored) {
  RecordTag tag{};
  read_members(stored, 0, std::tie(tag), 2);
  return tag;
}

/// Format 1 stored no state. An owed undo was an unknown one that nobody had set out to send.
ReceiptState state_in_format_1(const ReceiptProgress& progress) {
  using enum ReceiptState;
  const Attempt& latest = progress.latest();
  const bool is_undo = !progress.undos.empty();
  if (latest.outcome == Outcome::Succeeded) return is_undo ? Undone : Made;
  if (latest.outcome == Outcome::Failed) return is_undo ? UndoFailed : Failed;
  if (latest.outcome == Outcome::Unknown)
    return !is_undo ? Unknown : latest.rounds == 0 ? UndoOwed : UndoUnknown;
  if (latest.doubted_at) return is_undo ? RepeatingUndo : Repeating;
  return is_undo ? Undoing : Executing;
}

ReceiptProgress progress_of_format_1(const Value& stored, std::size_t first) {
  ReceiptProgress progress;
  std::int64_t place = 0;
  std::int64_t owed_undo = 0;
  bool needs_person = false;
  bool dismissed = false;
  read_members(stored, first,
               std::tie(progress.execution, place, progress.undos, owed_undo, progress.durable,
                        progress.handler_missing, needs_person, dismissed, progress.audit));
  progress.state = state_in_format_1(progress);
  if (place > 0) progress.place = place;
  if (owed_undo > 0) {
    progress.owed_undo = owed_undo;
    progress.latest().keeps_key_number = true;
  }
  progress.left_to = dismissed ? LeftTo::Nobody : needs_person ? LeftTo::Person : LeftTo::Worker;
  return progress;
}

ScopeRecord decode_scope(const Value& stored) {
  ScopeRecord record;
  auto& [identity, progress] = record;
  if (tag_of(stored) == RecordTag::Scope) {
    read_members(stored, 1, whole(record));
  } else {
    read_members(stored, 1,
                 std::tie(identity.name, identity.parent, identity.label, identity.kind, progress.status,
                          identity.opened, progress.exited, progress.rollback_started,
                          progress.rollback_ended, progress.interrupted, progress.audit, progress.news_read));
  }
  return record;
}

ReceiptIdentity decode_identity(const Value& stored) {
  ReceiptIdentity identity{.key_form = KeyForm::WholeId};
  if (tag_of(stored) == RecordTag::Receipt) {
    read_members(stored, 1, std::tie(identity.name, identity));
  } else {
    read_members(stored, 1,
                 std::tie(identity.name, identity.scope, identity.effect_id, identity.version,
                          identity.recoverable, identity.resource, identity.trace_id));
  }
  return identity;
}

ReceiptProgress decode_progress(const Value& stored) {
  const RecordTag tag = tag_of(stored);
  if (tag == RecordTag::ReceiptOfFormat1) return progress_of_format_1(stored, 8);
  if (tag == RecordTag::ProgressOfFormat1) return progress_of_format_1(stored, 2);
  ReceiptProgress progress;
  read_members(stored, tag == RecordTag::Receipt ? 3 : 2, std::tie(progress));
  const bool has_undo_state =
      progress.state >= ReceiptState::Undoing && progress.state <= ReceiptState::Undone;
  if (has_undo_state && progress.undos.empty()) throw_malformed();
  if (progress.state == ReceiptState::Queued && !progress.queued) throw_malformed();
  return progress;
}

}  // namespace

void encode(ValueEncoder& out, const ScopeRecord& record) {
  put_members(out, whole(record), RecordTag::Scope);
}

void encode(ValueEncoder& out, const ReceiptRecord& record) {
  put_members(out, whole(record), RecordTag::Receipt);
}

void encode_progress(ValueEncoder& out, const ReceiptRecord& record) {
  put_members(out, std::tie(record.identity.name, record.progress), RecordTag::Progress);
}

std::string encode(const LateOutcome& news) {
  ValueEncoder out;
  put_stored(out, news);
  return std::string{out.bytes()};
}

Records decode_records(std::span<const Entry> log) {
  struct Versions {
    Value whole;
    Value latest;
  };
  std::unordered_map<std::string, Versions> by_name;
  for (const Entry& entry : log) {
    const Value stored = decode_value(entry.records);
    for (const Value& record : stored.as_list()) {
      const RecordTag tag = tag_of(record);
      Versions& versions = by_name[std::string{record.as_list()[1].as_string()}];
      if (tag != RecordTag::Progress && tag != RecordTag::ProgressOfFormat1) versions.whole = record;
      versions.latest = record;
    }
  }

  Records records;
  for (const auto& [name, versions] : by_name) {
    if (versions.whole.is_null()) {
      records.progress.push_back({{name}, decode_progress(versions.latest)});
      continue;
    }
    const RecordTag tag = tag_of(versions.whole);
    if (tag == RecordTag::Scope || tag == RecordTag::ScopeOfFormat1) {
      records.scopes.push_back(decode_scope(versions.whole));
    } else {
      records.receipts.push_back({decode_identity(versions.whole), decode_progress(versions.latest)});
    }
  }
  return records;
}

LateOutcome decode_late_outcome(std::string_view stored) {
  LateOutcome news;
  read_stored(decode_value(stored), news);
  return news;
}

}  // namespace ebb::ledger
