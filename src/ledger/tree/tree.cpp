#include "ledger/tree/tree.hpp"

#include <algorithm>

#include <fmt/compile.h>

#include "ledger/tree/storable.hpp"

namespace ebb::ledger {
namespace {

// These two bound what an undo that fails for weeks can add to the store.
constexpr std::size_t kRecoveriesKept = 16;
constexpr std::size_t kEntriesBeforeCompaction = 32;

std::int64_t step_of(const std::optional<Moment>& moment) { return moment ? moment->step : 0; }

std::int64_t last_step(const std::vector<AuditLine>& audit) {
  return audit.empty() ? 0 : audit.back().moment.step;
}

std::int64_t last_step(const ScopeRecord& record) {
  return std::max({record.opened.step, step_of(record.exited), step_of(record.rollback_started),
                   step_of(record.rollback_ended), last_step(record.audit)});
}

std::int64_t last_step(const ReceiptRecord& record) {
  std::int64_t last =
      std::max({record.execution.started.step, step_of(record.execution.ended), last_step(record.audit)});
  for (const Attempt& attempt : record.recoveries)
    last = std::max({last, attempt.started.step, step_of(attempt.ended)});
  return last;
}

struct LatestRecords {
  Value whole;
  Value progress{};
};

std::unordered_map<std::string, LatestRecords> latest_records(const std::vector<Entry>& entries) {
  std::unordered_map<std::string, LatestRecords> by_name;
  for (const Entry& entry : entries) {
    const Value records = decode_value(entry.records);
    for (const Value& record : records.as_list()) {
      LatestRecords& latest = by_name[std::string{record_name(record)}];
      if (record_tag(record) == RecordTag::Progress) {
        latest.progress = record;
      } else {
        latest = {record};
      }
    }
  }
  return by_name;
}

}  // namespace

Attempt* Receipt::attempt(std::int64_t number) {
  if (number == 0) return &record.execution;
  const auto found = std::ranges::find(record.recoveries, number, &Attempt::number);
  return found == record.recoveries.end() ? nullptr : &*found;
}

Attempt& Receipt::add_recovery(Moment moment) {
  const std::int64_t number = latest().number + 1;
  if (record.recoveries.size() >= kRecoveriesKept) record.recoveries.erase(record.recoveries.begin() + 1);
  return record.recoveries.emplace_back(Attempt{.number = number, .started = moment});
}

bool Receipt::doubt_if_running() {
  Attempt& attempt = latest();
  if (attempt.outcome != Outcome::Running) return false;
  attempt.outcome = Outcome::Unknown;
  attempt.error = {"EFFECT_OUTCOME_AMBIGUOUS", "its process was lost during the call"};
  return true;
}

bool Scope::is_rolled_back() const {
  const bool own = record.status == ScopeStatus::RollingBack || record.status == ScopeStatus::Completed;
  return own || (parent && parent->is_rolled_back());
}

bool Scope::is_inside(const Scope& other) const {
  return parent && (parent == &other || parent->is_inside(other));
}

void Tree::read(const StoredTree& stored) {
  try {
    read_records(stored.entries);
    for (const Entry& entry : stored.entries) {
      sequence_ = entry.sequence;
      if (entry.payloads.is_null()) {
        ++entries_without_payloads_;
      } else {
        read_payloads(entry.payloads.as_list());
      }
    }
  } catch (const Error& error) {
    throw Error{kStoreCorrupt, fmt::format("the log of scope {} cannot be read: {}", id_, error.message())};
  }
}

void Tree::read_records(const std::vector<Entry>& entries) {
  std::vector<ScopeRecord> scopes;
  std::vector<ReceiptRecord> receipts;
  for (const auto& [name, latest] : latest_records(entries)) {
    if (record_tag(latest.whole) == RecordTag::Scope) {
      step_ = std::max(step_, last_step(scopes.emplace_back(decode_scope(latest.whole))));
    } else {
      step_ =
          std::max(step_, last_step(receipts.emplace_back(decode_receipt(latest.whole, latest.progress))));
    }
  }
  std::ranges::sort(scopes, {}, [](const ScopeRecord& record) { return record.opened.step; });
  std::ranges::sort(receipts, {}, [](const ReceiptRecord& record) { return record.execution.started.step; });

  const auto scope_named = [&](const std::string& name) -> Scope& {
    Scope* scope = find(name).scope;
    if (!scope || scope->depth > kMaxDepth)
      throw Error{kStoreCorrupt, "a record is in a scope that is not there"};
    return *scope;
  };
  for (ScopeRecord& record : scopes) {
    Scope* parent = record.name.empty() ? nullptr : &scope_named(record.parent);
    link(std::move(record), parent);
  }
  if (scopes_.empty()) throw Error{kStoreCorrupt, "it has no outermost scope"};
  for (ReceiptRecord& record : receipts) {
    Scope& scope = scope_named(record.scope);
    link(std::move(record), scope).in_log = true;
  }
}

void Tree::read_payloads(const List& triples) {
  for (std::size_t at = 0; at + 2 < triples.size(); at += 3) {
    const Unit unit = find(triples[at].as_string());
    const std::uint64_t slot = triples[at + 1].as_uint();
    if ((!unit.receipt && !unit.scope) || slot >= Payloads::kSlots)
      throw Error{kStoreCorrupt, "a payload belongs to no record"};
    (unit.receipt ? unit.receipt->payloads : unit.scope->payloads)[static_cast<Slot>(slot)] = triples[at + 2];
  }
}

void Tree::doubt_running_sends() {
  for (Receipt& receipt : receipts_) receipt.doubt_if_running();
}

Unit Tree::find(std::string_view name) const {
  const auto found = by_name_.find(name);
  return found == by_name_.end() ? Unit{} : found->second;
}

std::string Tree::id_of(std::string_view name) const {
  return name.empty() ? id_ : fmt::format(FMT_COMPILE("{}-{}"), id_, name);
}

Scope& Tree::link(ScopeRecord record, Scope* parent) {
  Scope& scope = scopes_.emplace_back(Scope{std::move(record), parent, parent ? parent->depth + 1 : 0});
  by_name_[scope.record.name] = {.scope = &scope};
  if (parent) parent->units.push_back({.scope = &scope});
  return scope;
}

Receipt& Tree::link(ReceiptRecord record, Scope& scope) {
  Receipt& receipt = receipts_.emplace_back(Receipt{std::move(record), &scope});
  by_name_[receipt.record.name] = {.receipt = &receipt};
  scope.units.push_back({.receipt = &receipt});
  return receipt;
}

Scope& Tree::add(ScopeRecord record, Scope* parent) {
  if (parent) record.parent = parent->record.name;
  Scope& scope = link(std::move(record), parent);
  touch(scope);
  return scope;
}

Receipt& Tree::add(ReceiptRecord record, Scope& scope) {
  record.scope = scope.record.name;
  for (ResourceKey& key : resource_keys(record.resource)) {
    if (resources_.insert(key).second) new_resources_.push_back(std::move(key));
  }
  Receipt& receipt = link(std::move(record), scope);
  touch(receipt);
  return receipt;
}

void Tree::touch(Scope& scope) {
  ++revision_;
  if (!std::exchange(scope.changed, true)) changed_.push_back({.scope = &scope});
}

void Tree::touch(Receipt& receipt) {
  ++revision_;
  if (!std::exchange(receipt.changed, true)) changed_.push_back({.receipt = &receipt});
}

bool Tree::queue_payload(const std::string& name, Slot slot, const Value& value) {
  if (!is_storable(value)) return false;
  if (new_payloads_.empty()) new_payloads_.reserve(6);  // as a rule, an output and the next input
  new_payloads_.push_back(name);
  new_payloads_.push_back(static_cast<int>(slot));
  new_payloads_.push_back(value);
  return true;
}

void Tree::keep(Scope& scope, Slot slot, Value value) {
  queue_payload(scope.record.name, slot, value);
  scope.payloads[slot] = std::move(value);
  touch(scope);
}

void Tree::keep(Receipt& receipt, Slot slot, Value value) {
  if (!queue_payload(receipt.record.name, slot, value)) receipt.record.durable = false;
  receipt.payloads[slot] = std::move(value);
  touch(receipt);
}

void Tree::take_changes(Write& write) {
  write.compact = write.release && entries_without_payloads_ > kEntriesBeforeCompaction + by_name_.size();
  if (write.compact) {
    for (Scope& scope : scopes_) touch(scope);
    for (Receipt& receipt : receipts_) touch(receipt);
    entries_without_payloads_ = 0;
  }
  ValueEncoder records;
  records.open_list(changed_.size());
  for (const auto& [receipt, scope] : changed_) {
    (receipt ? receipt->changed : scope->changed) = false;
    if (scope) {
      encode(records, scope->record);
    } else if (std::exchange(receipt->in_log, true) && !write.compact) {
      encode_progress(records, receipt->record);
    } else {
      encode(records, receipt->record);
    }
  }
  changed_.clear();
  write.entry = {++sequence_, std::string{records.bytes()}};
  if (new_payloads_.empty()) {
    ++entries_without_payloads_;
  } else {
    write.entry.payloads = std::exchange(new_payloads_, {});
  }
  write.resources = std::exchange(new_resources_, {});
}

}  // namespace ebb::ledger
