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

bool are_bound(const Receipt& one, const Receipt& other, Bond bond) {
  return bond == Bond::StrictOrder || one.payloads()[Slot::Captured] || other.payloads()[Slot::Captured];
}

}  // namespace

Facts own_facts(const Receipt& receipt) {
  Facts facts{.identity = receipt.identity(),
              .progress = receipt.progress(),
              .rolled_back = receipt.scope().is_rolled_back(),
              .has_input = receipt.payloads()[Slot::Input].has_value(),
              .has_output = receipt.payloads()[Slot::Output].has_value()};
  bool is_in_boundary = false;
  for (const Scope* around = &receipt.scope(); around; around = around->parent()) {
    if (around->identity().is_automatic()) {
      is_in_boundary = true;
      facts.undecided = facts.undecided || around->status() == ScopeStatus::Open;
    } else if (!is_in_boundary && around->progress().interrupted) {
      facts.interrupted = true;
    }
  }
  return facts;
}

void UndoOrder::update(Receipt& receipt) {
  const auto [found, is_new] = members_.try_emplace(&receipt);
  Member& member = found->second;
  if (is_new) member.lines = lines_of(receipt);

  const std::int64_t place = place_in_line(receipt);
  const ReceiptState state = receipt.state();
  const bool may_stand =
      state != ReceiptState::Failed && state != ReceiptState::Undone && state != ReceiptState::Unneeded;
  for (Line* line : member.lines) {
    line->standing.erase(member.place);
    line->undone.erase(member.place);
    if (may_stand) line->standing[place] = &receipt;
    if (last_undo_step(receipt)) line->undone[place] = &receipt;
  }
  member.place = place;
}

Receipt* UndoOrder::held_back_by(const Receipt& receipt) const {
  const Member& member = members_.at(&receipt);
  const Facts facts = own_facts(receipt);
  for (const Line* line : member.lines) {
    for (auto later = line->standing.upper_bound(member.place); later != line->standing.end(); ++later) {
      Receipt& other = *later->second;
      if (are_bound(receipt, other, line->bond) && holds_back(own_facts(other), facts, line->bond))
        return &other;
    }
  }
  return nullptr;
}

const Receipt* UndoOrder::overtaken_by(const Receipt& receipt) const {
  const Member& member = members_.at(&receipt);
  const std::int64_t began = receipt.progress().execution.started.step;
  for (const Line* line : member.lines) {
    // An inner rollback may undo an earlier unit while this one stands. That spoils only a shared resource.
    if (line->bond == Bond::StrictOrder && !has_late_news(receipt)) continue;
    for (const auto& [place, earlier] : line->undone) {
      if (place >= member.place) break;
      if (are_bound(receipt, *earlier, line->bond) && last_undo_step(*earlier) > began) return earlier;
    }
  }
  return nullptr;
}

std::vector<UndoOrder::Line*> UndoOrder::lines_of(const Receipt& receipt) {
  std::vector<Line*> lines;
  for (const ResourceName& name : resource_names(receipt.identity().resource))
    lines.push_back(&by_resource_[name]);
  const Scope* outermost_strict = nullptr;
  for (const Scope* around = &receipt.scope(); around; around = around->parent()) {
    if (around->identity().strict_order) outermost_strict = around;
  }
  if (outermost_strict)
    lines.push_back(&by_scope_.try_emplace(outermost_strict, Line{Bond::StrictOrder}).first->second);
  return lines;
}

}  // namespace ebb::ledger
