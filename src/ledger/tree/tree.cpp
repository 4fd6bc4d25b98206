#include "ledger/tree/tree.hpp"

#include <algorithm>
#include <ranges>
#include <stdexcept>

#include <fmt/compile.h>

#include "ledger/rules/transitions.hpp"
#include "ledger/tree/storable.hpp"

namespace ebb::ledger {
namespace {

/// A log is compacted when that frees this much, which an ordinary scope's never does.
constexpr std::size_t kBytesWorthCompacting = 2048;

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
  for (const Attempt& undo : progress.undos) last = std::max({last, undo.started.step, step_of(undo.ended)});
  return last;
}

/// All of a scope's progress that bears on what is due inside it.
auto bearing_of(const ScopeProgress& scope) {
  return std::tuple{scope.status == ScopeStatus::RollingBack, scope.status == ScopeStatus::Completed,
                    scope.interrupted};
}

[[noreturn]] void throw_impossible(const std::string& id, std::size_t event, auto state) {
  throw std::logic_error{
      fmt::format("event {} cannot happen to {} in state {}", event, id, static_cast<int>(state))};
}

}  // namespace

void Tree::read(const StoredTree& stored) {
  try {
    read_records(stored.entries);
    for (const Entry& entry : stored.entries) {
      sequence_ = entry.sequence;
      if (entry.payloads.is_null()) {
        compactable_bytes_ += entry.records.size();
      } else {
        read_payloads(entry.payloads.as_list());
      }
    }
  } catch (const Error& error) {
    throw Error{kStoreCorrupt, fmt::format("the log of scope {} cannot be read: {}", id_, error.message())};
  }
  const auto is_strict = [](const Scope& scope) { return scope.identity().strict_order; };
  const auto has_capture = [](const Receipt& receipt) {
    return receipt.payloads()[Slot::Captured].has_value();
  };
  if (std::ranges::any_of(scopes_, is_strict) || std::ranges::any_of(receipts_, has_capture)) keep_order();
  track(root());
}

void Tree::read_records(const std::vector<Entry>& entries) {
  auto [scopes, receipts] = decode_records(entries);
  std::ranges::sort(scopes, {}, [](const ScopeRecord& record) { return record.identity.opened.step; });
  std::ranges::sort(receipts, {},
                    [](const ReceiptRecord& record) { return record.progress.execution.started.step; });

  const auto scope_named = [&](const std::string& name) -> Scope& {
    Scope* scope = find(name).scope;
    if (!scope || scope->depth() > kMaxDepth)
      throw Error{kStoreCorrupt, "a record is in a scope that is not there"};
    return *scope;
  };
  for (ScopeRecord& record : scopes) {
    Scope* parent = record.identity.name.empty() ? nullptr : &scope_named(record.identity.parent);
    step_ = std::max(step_, last_step(link(std::move(record), parent)));
  }
  if (scopes_.empty()) throw Error{kStoreCorrupt, "it has no outermost scope"};
  for (ReceiptRecord& record : receipts) {
    Scope& scope = scope_named(record.identity.scope);
    Receipt& receipt = link(std::move(record), scope);
    receipt.in_log_ = true;
    step_ = std::max(step_, last_step(receipt));
  }
}

void Tree::read_payloads(const List& triples) {
  for (std::size_t at = 0; at + 2 < triples.size(); at += 3) {
    const Unit unit = find(triples[at].as_string());
    const std::uint64_t number = triples[at + 1].as_uint();
    if ((!unit.receipt && !unit.scope) || number >= Payloads::kSlots)
      throw Error{kStoreCorrupt, "a payload belongs to no record"};
    const auto slot = static_cast<Slot>(number);
    (unit.receipt ? unit.receipt->payloads_ : unit.scope->payloads_)[slot] = triples[at + 2];
  }
}

Unit Tree::find(std::string_view name) const {
  const auto found = by_name_.find(name);
  return found == by_name_.end() ? Unit{} : found->second;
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
  if (receipt.progress().durable && due_next(own_facts(receipt)).next == Next::Nothing) {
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
  if (!order_) return facts;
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
  const auto before = bearing_of(progress);
  progress = apply_event(identity, std::move(progress), event, stamp);
  if (bearing_of(progress) != before) track(scope);
  note_change(scope);
}

void Tree::apply(Receipt& receipt, const ReceiptEvent& event, const Stamp& stamp) {
  auto& [identity, progress] = receipt.record_;
  if (!state_after(progress, event)) throw_impossible(id_of(identity.name), event.index(), progress.state);
  progress = apply_event(std::move(progress), event, stamp);
  note_change(receipt);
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
  if (!is_storable(value)) return false;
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
