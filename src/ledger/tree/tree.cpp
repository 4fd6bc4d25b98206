#include "ledger/tree/tree.hpp"

#include <algorithm>
#include <ranges>
#include <stdexcept>

#include <fmt/compile.h>

#include "ledger/rules/transitions.hpp"
#include "ledger/tree/storable.hpp"
#include "value/parse_number.hpp"

namespace ebb::ledger {
namespace {

/// A log is compacted when that frees this much, which an ordinary scope's never does.
constexpr std::size_t kBytesWorthCompacting = 2048;
/// A receipt or a scope with its places in the indexes, apart from its payloads.
constexpr std::size_t kBytesOfAUnit = sizeof(Receipt) + 256;

std::size_t hash_of(const Entry& entry) { return std::hash<std::string>{}(entry.records); }

std::int64_t step_of(const std::optional<Moment>& moment) { return moment ? moment->step : 0; }

std::int64_t last_step(const std::vector<AuditLine>& audit) {
  return audit.empty() ? 0 : audit.back().moment.step;
}

std::int64_t last_step(const Scope& scope) {
  const ScopeProgress& progress = scope.progress();
  return std::max({scope.identity().opened.step, step_of(progress.exited), step_of(progress.rollback_started),
                   step_of(progress.rollback_ended), last_step(progress.audit)});
}

std::int64_t last_step(const Receipt& receipt) {
  const ReceiptProgress& progress = receipt.progress();
  std::int64_t last = std::max({progress.execution.started.step, step_of(receipt.identity().captured),
                                step_of(progress.execution.ended), last_step(progress.audit)});
  if (progress.queued) last = std::max(last, step_of(progress.queued->tried));
  for (const Attempt& undo : progress.undos) last = std::max({last, undo.started.step, step_of(undo.ended)});
  return last;
}

/// All of a scope's progress that bears on what is due inside it. That a boundary closes matters only to a
/// queued action.
auto bearing_of(const Scope& scope, bool has_queued) {
  const ScopeStatus status = scope.status();
  return std::tuple{status == ScopeStatus::RollingBack, status == ScopeStatus::Completed,
                    scope.progress().interrupted,
                    has_queued && scope.identity().is_automatic() && status == ScopeStatus::Open};
}

[[noreturn]] void throw_impossible(const std::string& id, std::size_t event, auto state) {
  throw std::logic_error{
      fmt::format("event {} cannot happen to {} in state {}", event, id, static_cast<int>(state))};
}

}  // namespace

bool Tree::is_continued_by(const StoredTree& stored) const {
  return !stored.head.pruned && !stored.entries.empty() && stored.entries.front().sequence == sequence_ &&
         hash_of(stored.entries.front()) == hash_of_last_entry_;
}

void Tree::catch_up(const StoredTree& stored) {
  for (Scope* scope : std::exchange(walked_, {})) scope->first_pass.reset();
  revision_ = 0;
  read_entries(std::span{stored.entries}.subspan(1));
}

std::size_t Tree::bytes() const {
  return (scopes_.size() + receipts_.size()) * kBytesOfAUnit + payload_bytes_;
}

void Tree::read_entries(std::span<const Entry> entries) {
  std::vector<Receipt*> changed;
  try {
    Records records = decode_records(entries);
    read_scopes(std::move(records.scopes));
    changed = read_receipts(std::move(records.receipts), std::move(records.progress));
    for (const Entry& entry : entries) {
      if (entry.payloads.is_null()) {
        compactable_bytes_ += entry.records.size();
      } else {
        read_payloads(entry.payloads.as_list());
      }
    }
  } catch (const Error& error) {
    throw Error{kStoreCorrupt, fmt::format("the log of scope {} cannot be read: {}", id_, error.message())};
  }
  if (entries.empty()) return;
  sequence_ = entries.back().sequence;
  hash_of_last_entry_ = hash_of(entries.back());
  for (Receipt* receipt : changed) {
    track(*receipt);
    if (order_) order_->update(*receipt);
  }
  const auto has_capture = [](const Receipt* receipt) {
    return receipt->payloads()[Slot::Captured].has_value();
  };
  if (std::ranges::any_of(changed, has_capture)) keep_order();
}

Scope& Tree::scope_named(const std::string& name) const {
  Scope* scope = find(name).scope;
  if (!scope || scope->depth() > kMaxDepth)
    throw Error{kStoreCorrupt, "a record is in a scope that is not there"};
  return *scope;
}

void Tree::read_scopes(std::vector<ScopeRecord> records) {
  std::ranges::sort(records, {}, [](const ScopeRecord& record) { return record.identity.opened.step; });
  for (auto& [identity, progress] : records) {
    Scope* scope = find(identity.name).scope;
    if (!scope) {
      Scope* parent = identity.name.empty() ? nullptr : &scope_named(identity.parent);
      scope = &link({std::move(identity)}, parent);
    }
    const auto before = bearing_of(*scope, has_queued_);
    scope->record_.progress = std::move(progress);
    if (bearing_of(*scope, has_queued_) != before) track(*scope);
    if (scope->identity().strict_order) keep_order();
    step_ = std::max(step_, last_step(*scope));
  }
  if (scopes_.empty()) throw Error{kStoreCorrupt, "it has no outermost scope"};
}

std::vector<Receipt*> Tree::read_receipts(std::vector<ReceiptRecord> whole,
                                          std::vector<ReceiptRecord> progress) {
  std::ranges::sort(whole, {},
                    [](const ReceiptRecord& record) { return record.progress.execution.started.step; });
  std::vector<Receipt*> changed;
  const auto update = [&](Receipt* receipt, ReceiptProgress& latest) {
    if (!receipt) throw Error{kStoreCorrupt, "a receipt's first record is not there"};
    receipt->record_.progress = std::move(latest);
    receipt->in_log_ = true;
    step_ = std::max(step_, last_step(*receipt));
    changed.push_back(receipt);
  };
  for (ReceiptRecord& record : progress) update(find(record.identity.name).receipt, record.progress);
  for (auto& [identity, latest] : whole) {
    Receipt* known = find(identity.name).receipt;
    Scope& scope = scope_named(identity.scope);
    update(known ? known : &link(ReceiptRecord{std::move(identity)}, scope), latest);
  }
  return changed;
}

void Tree::read_payloads(const List& triples) {
  for (std::size_t at = 0; at + 2 < triples.size(); at += 3) {
    const Unit unit = find(triples[at].as_string());
    const std::uint64_t number = triples[at + 1].as_uint();
    if ((!unit.receipt && !unit.scope) || number >= Payloads::kSlots)
      throw Error{kStoreCorrupt, "a payload belongs to no record"};
    const auto slot = static_cast<Slot>(number);
    (unit.receipt ? unit.receipt->payloads_ : unit.scope->payloads_)[slot] = triples[at + 2];
    count_payload(triples[at + 2]);
  }
}

void Tree::count_payload(const Value& value) {
  if (root().identity().kind == ScopeKind::Run) payload_bytes_ += payload_bytes(value);  // no other is kept
}

std::shared_ptr<Pass> Tree::begin_pass(Scope& scope) {
  scope.running_pass = std::make_shared<Pass>();
  if (!scope.first_pass) scope.first_pass = scope.running_pass;
  walked_.insert(&scope);
  return scope.running_pass;
}

Unit Tree::find(std::string_view name) const {
  const auto found = by_name_.find(name);
  return found == by_name_.end() ? Unit{} : found->second;
}

void Tree::resume_names() {
  for (const std::string_view name : by_name_ | std::views::keys) {
    if (!name.empty()) names_ = std::max(names_, parse_number<std::int64_t>(name.substr(1)).value_or(0));
  }
}

std::vector<Receipt*> Tree::unsettled() const {
  const auto receipts = unsettled_ | std::views::values;
  return {receipts.begin(), receipts.end()};
}

const RunProgress& Tree::run() const {
  static const RunProgress kNone;
  return root().progress().run ? *root().progress().run : kNone;
}

void Tree::track(Receipt& receipt) {
  has_queued_ = has_queued_ || receipt.progress().queued;
  const Next next = due_next(own_facts(receipt)).next;
  if (receipt.progress().durable && (next == Next::Nothing || next == Next::AwaitBoundary)) {
    unsettled_.erase(receipt.number());
  } else {
    unsettled_.try_emplace(receipt.number(), &receipt);
  }
}

void Tree::track(Scope& scope) {
  if (scope.status() == ScopeStatus::RollingBack) {
    rolling_back_.insert(&scope);
  } else {
    rolling_back_.erase(&scope);
  }
  for (const auto& [receipt, nested] : scope.units()) receipt ? track(*receipt) : track(*nested);
}

std::string Tree::id_of(std::string_view name) const {
  return name.empty() ? id_ : fmt::format(FMT_COMPILE("{}-{}"), id_, name);
}

Facts Tree::facts(const Receipt& receipt, std::optional<Request> request) const {
  Facts facts = own_facts(receipt);
  facts.request = request;
  if (!order_ || receipt.progress().queued) return facts;
  // The order bears only on a receipt that may be sent for again.
  const Next next = due_next(facts).next;
  if (next == Next::Undo || next == Next::UndoRefused || next == Next::Settle || next == Next::Reconcile) {
    facts.is_held_back = order_->held_back_by(receipt) != nullptr;
    facts.is_overtaken = order_->overtaken_by(receipt) != nullptr;
    facts.is_overwritten = !facts.is_held_back && order_->overwritten_by(receipt) != nullptr;
  }
  return facts;
}

Scope& Tree::link(ScopeRecord record, Scope* parent) {
  Scope& scope = scopes_.emplace_back(std::move(record), parent);
  by_name_[scope.identity().name] = {.scope = &scope};
  if (parent) parent->units_.push_back({.scope = &scope});
  return scope;
}

Receipt& Tree::link(ReceiptRecord record, Scope& scope) {
  Receipt& receipt = receipts_.emplace_back(std::move(record), scope, std::ssize(receipts_));
  by_name_[receipt.identity().name] = {.receipt = &receipt};
  scope.units_.push_back({.receipt = &receipt});
  return receipt;
}

void Tree::keep_order() {
  if (order_) return;
  order_ = std::make_unique<UndoOrder>();
  for (Receipt& receipt : receipts_) order_->update(receipt);
}

Scope& Tree::add(ScopeIdentity identity, Scope* parent) {
  if (parent) identity.parent = parent->identity().name;
  Scope& scope = link({std::move(identity)}, parent);
  if (scope.identity().strict_order) keep_order();
  note_change(scope);
  return scope;
}

Receipt& Tree::add(ReceiptIdentity identity, Moment started, Scope& scope) {
  identity.scope = scope.identity().name;
  for (ResourceKey& key : resource_keys(identity.resource)) {
    if (resources_.insert(key).second) new_resources_.push_back(std::move(key));
  }
  Receipt& receipt = link({std::move(identity), {.execution = {.started = started}}}, scope);
  note_change(receipt);
  return receipt;
}

void Tree::apply(Scope& scope, const ScopeEvent& event, const Stamp& stamp) {
  auto& [identity, progress] = scope.record_;
  if (!status_after(identity, progress, event))
    throw_impossible(id_of(identity.name), event.index(), progress.status);
  const auto before = bearing_of(scope, has_queued_);
  progress = apply_event(identity, std::move(progress), event, stamp);
  if (bearing_of(scope, has_queued_) != before) track(scope);
  note_change(scope);
}

void Tree::apply(Receipt& receipt, const ReceiptEvent& event, const Stamp& stamp) {
  auto& [identity, progress] = receipt.record_;
  if (!state_after(progress, event)) throw_impossible(id_of(identity.name), event.index(), progress.state);
  progress = apply_event(std::move(progress), event, stamp);
  note_change(receipt);
  if (order_) order_->update(receipt);
}

void Tree::look_past_send(Receipt& receipt) {
  receipt.record_.progress = before_send(std::move(receipt.record_.progress));
  track(receipt);
  if (order_) order_->update(receipt);
}

void Tree::note_change(Scope& scope) {
  ++revision_;
  if (!std::exchange(scope.changed_, true)) changed_.push_back({.scope = &scope});
}

void Tree::note_change(Receipt& receipt) {
  track(receipt);
  ++revision_;
  if (!std::exchange(receipt.changed_, true)) changed_.push_back({.receipt = &receipt});
}

bool Tree::queue_payload(const std::string& name, Slot slot, const Value& value) {
  if (!is_storable(value)) {
    is_all_storable_ = false;
    return false;
  }
  count_payload(value);
  if (new_payloads_.empty()) new_payloads_.reserve(6);  // as a rule, an output and the next input
  new_payloads_.push_back(name);
  new_payloads_.push_back(static_cast<int>(slot));
  new_payloads_.push_back(value);
  ++revision_;
  return true;
}

void Tree::keep(Scope& scope, Slot slot, Value value) {
  queue_payload(scope.identity().name, slot, value);
  scope.payloads_[slot] = std::move(value);
}

void Tree::keep(Receipt& receipt, Slot slot, Value value) {
  // A stored input vouches for the capture before it.
  const bool would_mislead = slot == Slot::Input && !receipt.progress().durable;
  if (!would_mislead && !queue_payload(receipt.identity().name, slot, value))
    apply(receipt, event::PayloadNotStored{}, {});
  receipt.payloads_[slot] = std::move(value);
  if (slot == Slot::Captured) keep_order();
}

void Tree::restore(Receipt& receipt, const Payloads& payloads) {
  const bool gains_capture = payloads[Slot::Captured] && !receipt.payloads_[Slot::Captured];
  receipt.payloads_ = payloads;
  is_all_storable_ = false;
  if (!gains_capture) return;
  order_.reset();
  keep_order();
}

void Tree::take_changes(Write& write) {
  write.entry = {++sequence_, encode_changes()};
  if (write.summary) compact_if_worth_it(write);  // a new one comes with each visit of the worker
  if (new_payloads_.empty()) {
    compactable_bytes_ += write.entry.records.size();
  } else {
    write.entry.payloads = std::exchange(new_payloads_, {});
  }
  hash_of_last_entry_ = hash_of(write.entry);
  write.resources = std::exchange(new_resources_, {});
}

// It looks only once the log has outgrown its records by half, so the cost is in proportion to the writes.
void Tree::compact_if_worth_it(Write& write) {
  const std::size_t logged = compactable_bytes_ + write.entry.records.size();
  if (compactable_bytes_ <= kBytesWorthCompacting ||
      logged <= bytes_of_everything_ + bytes_of_everything_ / 2)
    return;
  std::string everything = encode_everything();
  bytes_of_everything_ = everything.size();
  write.compact = logged > everything.size() + kBytesWorthCompacting;
  if (!write.compact) return;
  write.entry.records = std::move(everything);
  compactable_bytes_ = 0;
}

std::string Tree::encode_changes() {
  ValueEncoder records;
  records.open_list(changed_.size());
  for (const auto& [receipt, scope] : changed_) {
    (receipt ? receipt->changed_ : scope->changed_) = false;
    if (scope) {
      encode(records, scope->record_);
    } else if (std::exchange(receipt->in_log_, true)) {
      encode_progress(records, receipt->record_);
    } else {
      encode(records, receipt->record_);
    }
  }
  changed_.clear();
  return std::string{records.bytes()};
}

std::string Tree::encode_everything() const {
  ValueEncoder records;
  records.open_list(scopes_.size() + receipts_.size());
  for (const Scope& scope : scopes_) encode(records, scope.record_);
  for (const Receipt& receipt : receipts_) encode(records, receipt.record_);
  return std::string{records.bytes()};
}

}  // namespace ebb::ledger
