#include "ledger/tree/order.hpp"

#include <algorithm>
#include <limits>

namespace ebb::ledger {
namespace {

/// An undo that ended in doubt may land at any time until it is known to have.
std::int64_t last_step_of_landing(const Attempt& undo, const std::vector<AuditLine>& audit) {
  if (undo.outcome != Outcome::Succeeded) return std::numeric_limits<std::int64_t>::max();
  std::int64_t last = undo.ended->step;
  for (const AuditLine& line : audit) {
    if (undo.doubted_at && line.outcome == to_string(Outcome::Succeeded))
      last = std::max(last, line.moment.step);
  }
  return last;
}

/// The latest step at which one of its undos may have landed.
std::optional<std::int64_t> last_undo_step(const Receipt& receipt) {
  std::optional<std::int64_t> last;
  for (const Attempt& undo : receipt.progress().undos) {
    if (undo.outcome == Outcome::Running || (undo.outcome != Outcome::Failed && undo.ended))
      last = last_step_of_landing(undo, receipt.progress().audit);
  }
  return last;
}

std::int64_t place_in_line(const Receipt& receipt) {
  if (const std::optional<Moment>& captured = receipt.identity().captured) return captured->step;
  return receipt.progress().place.value_or(receipt.progress().execution.started.step);
}

bool has_late_news(const Receipt& receipt) {
  return std::ranges::count(receipt.progress().audit, "late_news", &AuditLine::action) > 0;
}

bool is_unfinished(const Receipt& receipt) {
  using enum ReceiptState;
  const ReceiptState state = receipt.state();
  if (state == Failed || state == Undone || state == Unneeded) return false;
  return state != Made || receipt.identity().recoverable;
}

}  // namespace

Facts own_facts(const Receipt& receipt) {
  Facts facts{.identity = receipt.identity(),
              .progress = receipt.progress(),
              .rolled_back = receipt.scope().is_rolled_back(),
              .undecided = receipt.scope().is_undecided(),
              .has_capture = receipt.payloads()[Slot::Captured].has_value(),
              .has_input = receipt.payloads()[Slot::Input].has_value(),
              .has_output = receipt.payloads()[Slot::Output].has_value()};
  for (const Scope* around = &receipt.scope(); around && !around->identity().is_automatic();
       around = around->parent())
    facts.interrupted = facts.interrupted || around->progress().interrupted;
  return facts;
}

void UndoOrder::update(Receipt& receipt) {
  if (receipt.state() == ReceiptState::Preparing || receipt.progress().queued) return;
  auto found = members_.find(&receipt);
  if (found == members_.end()) found = members_.emplace(&receipt, new_member(receipt)).first;

  Member& member = found->second;
  const std::int64_t place = place_in_line(receipt);
  const Attempt& execution = receipt.progress().execution;
  const std::int64_t landed = execution.ended.value_or(execution.started).step;
  for (Line* line : member.stands_in) {
    line->unfinished.erase(member.place);
    line->undone.erase(member.place);
    line->landed.erase(member.landed);
    if (is_unfinished(receipt)) {
      line->unfinished[place] = &receipt;
      line->landed[landed] = &receipt;
    }
    if (last_undo_step(receipt)) line->undone[place] = &receipt;
  }
  member.place = place;
  member.landed = landed;
}

Receipt* UndoOrder::held_back_by(const Receipt& receipt) const {
  const Member& member = members_.at(&receipt);
  const Facts facts = own_facts(receipt);
  for (const Line* line : member.bound_to) {
    for (auto later = line->unfinished.upper_bound(member.place); later != line->unfinished.end(); ++later) {
      if (holds_back(own_facts(*later->second), facts, line->bond)) return later->second;
    }
  }
  return nullptr;
}

const Receipt* UndoOrder::overtaken_by(const Receipt& receipt) const {
  const Member& member = members_.at(&receipt);
  const std::int64_t began = receipt.progress().execution.started.step;
  for (const Line* line : member.bound_to) {
    // An inner rollback may undo an earlier unit while this one stands. That spoils only a shared resource.
    if (line->bond == Bond::StrictOrder && !has_late_news(receipt)) continue;
    for (const auto& [place, earlier] : line->undone) {
      if (place >= member.place) break;
      if (last_undo_step(*earlier) > began) return earlier;
    }
  }
  return nullptr;
}

const Receipt* UndoOrder::overwritten_by(const Receipt& receipt) const {
  if (!receipt.payloads()[Slot::Captured]) return nullptr;
  const Member& member = members_.at(&receipt);
  const std::int64_t began = receipt.progress().execution.started.step;
  for (const Line* line : member.bound_to) {
    if (line->bond != Bond::SharedResource) continue;
    // One that began earlier may still have landed after this one's capture was read.
    for (auto other = line->landed.upper_bound(began); other != line->landed.end(); ++other) {
      if (other->second != &receipt && is_kept_over_it(own_facts(*other->second))) return other->second;
    }
  }
  return nullptr;
}

UndoOrder::Member UndoOrder::new_member(const Receipt& receipt) {
  Member member;
  const bool has_capture = receipt.payloads()[Slot::Captured].has_value();
  for (const ResourceName& name : resource_names(receipt.identity().resource)) {
    ResourceLines& lines = by_resource_[name];
    member.stands_in.push_back(&lines.all);
    if (has_capture) member.stands_in.push_back(&lines.captured);
    member.bound_to.push_back(has_capture ? &lines.all : &lines.captured);
  }
  const Scope* outermost_strict = nullptr;
  for (const Scope* around = &receipt.scope(); around; around = around->parent()) {
    if (around->identity().strict_order) outermost_strict = around;
  }
  if (outermost_strict) {
    Line& line = by_scope_.try_emplace(outermost_strict, Line{Bond::StrictOrder}).first->second;
    member.stands_in.push_back(&line);
    member.bound_to.push_back(&line);
  }
  return member;
}

}  // namespace ebb::ledger
