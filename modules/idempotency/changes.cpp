#include "modules/idempotency/changes.hpp"

#include <algorithm>

#include "context/sending.hpp"
#include "ledger/calls/standing.hpp"

namespace ebb::modules::idempotency {
namespace {

using effect::Receipts;
using effect::Repeat;
using ledger::Standing;

struct Change {
  std::string receipt_id;
  Repeat repeat;
  ledger::Fate fate;
};

Value to_record(const Receipts& receipts) {
  if (receipts.empty()) return {};
  List listed;
  for (const auto& [id, repeat] : receipts)
    listed.push_back(Map{{"id", id}, {"mayRepeat", repeat == Repeat::Allowed}});
  return listed;
}

Receipts from_record(const Value& listed) {
  Receipts receipts;
  if (listed.is_null()) return receipts;
  for (const Value& item : listed.as_list())
    receipts.emplace(item["id"].as_string(), item["mayRepeat"] == true ? Repeat::Allowed : Repeat::Forbidden);
  return receipts;
}

const ledger::Position* current_position() { return ledger::Position::of(InvokeContext::current()); }

/// The receipts of the actions whose `execute` this call is a part of.
std::vector<std::string> enclosing_actions() {
  std::vector<std::string> ids;
  for (const Sending* sending = InvokeContext::current().sending().get(); sending && !sending->is_undo;
       sending = sending->caller.sending().get()) {
    ids.push_back(sending->receipt_id);
  }
  return ids;
}

std::vector<Change> look_up(ledger::Core& core, const Receipts& receipts, const ledger::Position* asker) {
  std::vector<std::string> ids;
  for (const auto& receipt : receipts) ids.push_back(receipt.first);
  const std::vector<ledger::Fate> fates = ledger::fates_of(core, ids, asker);
  std::vector<Change> changes;
  for (const auto& [id, repeat] : receipts) changes.push_back({id, repeat, fates[changes.size()]});
  return changes;
}

/// The body's outcome must be recorded whatever becomes of the ledger, so without it all are in doubt.
std::vector<Change> look_up_or_doubt(ledger::Core& core, const Receipts& receipts, const Logger& log) {
  try {
    return look_up(core, receipts, nullptr);
  } catch (const Error& error) {
    log.warn("the ledger could not be asked about the body's changes", error);
    std::vector<Change> changes;
    for (const auto& [id, repeat] : receipts) changes.push_back({id, repeat, {Standing::Unknown}});
    return changes;
  }
}

bool is_undecided(const Change& change) {
  return change.fate.standing == Standing::Provisional || change.fate.standing == Standing::Unknown ||
         change.fate.standing == Standing::BeingUndone;
}

bool is_undone(const Change& change) { return change.fate.standing == Standing::Undone; }

bool would_be_made_twice(const Change& change) {
  return change.fate.standing == Standing::Stands && change.repeat == Repeat::Forbidden;
}

}  // namespace

Verdict Changes::judge(const kv_store::Claim::Rival& rival) const {
  if (!ledger_ || rival.receipts.is_null()) return rival.settled ? Verdict::Replay : Verdict::Undecided;
  Receipts receipts = from_record(rival.receipts);
  // An action that is sent again does not wait for itself.
  for (const std::string& id : enclosing_actions()) receipts.erase(id);
  const std::vector<Change> changes = look_up(ledger_->core(), receipts, current_position());

  if (std::ranges::any_of(changes, is_undecided)) return Verdict::Undecided;
  if (rival.settled && std::ranges::none_of(changes, is_undone)) return Verdict::Replay;
  return std::ranges::any_of(changes, would_be_made_twice) ? Verdict::PartlyStands : Verdict::RunAgain;
}

void Changes::pass_on(const kv_store::Claim::Rival& rival) const {
  if (ledger_) ledger_->claimed_zones().note_replayed(from_record(rival.receipts));
}

void Changes::recall(const Value& holder) {
  const ledger::Position* position = current_position();
  if (!ledger_ || !position) return;
  for (const auto& [id, is_under_inner_claim] : ledger::receipts_claimed_by(*position, holder.as_string()))
    collected_.made.emplace(id, is_under_inner_claim ? Repeat::Allowed : Repeat::Forbidden);
}

Value Changes::collect(const ZoneEntry& zone, const Value& holder, const std::function<Value()>& body) {
  if (!ledger_) return body();
  const effect::ClaimedZones::Collecting collecting{ledger_->claimed_zones(), zone,
                                                    std::string{holder.as_string()}, collected_};
  return body();
}

Value Changes::behind_result() const {
  if (!ledger_) return {};
  // What the body took back itself is part of its result. A rollback around the body is not.
  const bool is_rolled_back = current_position() && ledger::is_rolled_back(*current_position());
  Receipts kept;
  for (const Change& change : look_up_or_doubt(ledger_->core(), collected_.made, log_)) {
    const bool is_bodys_undo =
        change.fate.fell_with_its_scope || collected_.taken_back.contains(change.receipt_id);
    const bool is_taken_back = is_bodys_undo && change.fate.standing != Standing::Stands &&
                               change.fate.standing != Standing::Provisional;
    if (is_rolled_back || !is_taken_back) kept.emplace(change.receipt_id, change.repeat);
  }
  for (const std::string& id : enclosing_actions()) kept.emplace(id, Repeat::Allowed);
  return to_record(kept);
}

Value Changes::left_by_failure() const {
  if (!ledger_) return {};
  Receipts kept;
  for (const Change& change : look_up_or_doubt(ledger_->core(), collected_.made, log_)) {
    if (!is_undecided(change)) continue;
    // A body that throws may run again in spite of what it is known to have made.
    const bool is_known = change.fate.standing == Standing::Provisional;
    kept.emplace(change.receipt_id, is_known ? Repeat::Allowed : change.repeat);
  }
  return to_record(kept);
}

}  // namespace ebb::modules::idempotency
