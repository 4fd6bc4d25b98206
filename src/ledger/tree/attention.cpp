#include "ledger/tree/attention.hpp"

#include <algorithm>
#include <map>

#include <fmt/format.h>

#include "ledger/rules/transitions.hpp"
#include "ledger/tree/ids.hpp"
#include "ledger/tree/queue.hpp"
#include "ledger/tree/storable.hpp"

namespace ebb::ledger {
namespace {

std::string with_error(std::string text, const Attempt& attempt) {
  if (attempt.error) text += fmt::format(" ({}: {})", attempt.error->code, attempt.error->message);
  return text;
}

std::string named_in_full(const Tree& tree, const Receipt& receipt) {
  return fmt::format("{} ({})", receipt.identity().effect_id, tree.id_of(receipt.identity().name));
}

Trouble unknown_trouble(const Receipt& receipt, bool needs_person) {
  const ReceiptProgress& progress = receipt.progress();
  std::string reason = with_error(fmt::format("it is unknown whether {} {}", receipt.identity().effect_id,
                                              progress.undos.empty() ? "happened" : "was undone"),
                                  progress.latest());
  if (progress.conflict) reason += "; it is not sent again, because " + *progress.conflict;
  if (needs_person) reason += "; a person must reconcile it";
  return {kUnknownOutcome | (progress.conflict ? kConflict : 0), std::move(reason)};
}

Trouble not_undone(const Receipt& receipt, std::string_view why, Attention also = 0) {
  return {kUnfinishedRollback | also, fmt::format("{} is not undone: {}", receipt.identity().effect_id, why)};
}

Trouble not_sent(const Receipt& receipt, std::string_view why) {
  return {kUnsentAction,
          with_error(fmt::format("the queued {} is not sent: {}", receipt.identity().effect_id, why),
                     receipt.progress().execution)};
}

Trouble made_twice(const Tree& tree, const Receipt& receipt) {
  const std::string& effect = receipt.identity().effect_id;
  if (receipt.progress().queued) {
    return {kConflict, fmt::format("{} may have been made twice: a late send followed when it had been taken "
                                   "for failed, and tried again",
                                   effect)};
  }
  return {kConflict, fmt::format("{} was made twice: a late send landed after its run had taken it for "
                                 "failed, and made it again as {}",
                                 effect, tree.id_of(successor_name(receipt.identity().name)))};
}

Trouble conflict_trouble(const Tree& tree, const Receipt& receipt) {
  const std::optional<std::string>& found = receipt.progress().conflict;
  if (receipt.state() == ReceiptState::Undone)
    return {kConflict, fmt::format("{} has a conflict: {}", receipt.identity().effect_id, *found)};
  const std::string within = conflict_within(tree, receipt);
  std::string why = "there is a conflict, because " + (within.empty() ? found.value_or("") : within);
  if (receipt.state() == ReceiptState::UndoFailed)
    why += with_error("; its last undo failed or was refused", receipt.progress().latest());
  return not_undone(receipt, why, kConflict);
}

Trouble undo_trouble(const Tree& tree, const Receipt& receipt) {
  if (receipt.progress().conflict) return conflict_trouble(tree, receipt);
  if (receipt.state() == ReceiptState::Made) return not_undone(receipt, "its undo has not run yet");
  if (receipt.state() == ReceiptState::UndoOwed)
    return not_undone(receipt, "a late send may have landed after its undo");
  return not_undone(receipt, with_error("its undo failed", receipt.progress().latest()));
}

/// When a tree is due for the worker, and in which queue.
class Appointment {
 public:
  explicit Appointment(Time now) : now_{now} {}

  void add(const Receipt& receipt, const std::string& handler) {
    const Call call{ready_at(receipt.progress(), now_), rank_of(receipt.progress())};
    Call& first = first_calls_.try_emplace(handler, call).first->second;
    first = std::min(first, call);
    has_first_try_ =
        has_first_try_ || (receipt.state() == ReceiptState::Queued && call.rank == Rank::Untried);
  }

  void fill_in(Summary& summary) const {
    if (first_calls_.empty()) return;
    const Call first = std::ranges::min_element(first_calls_, {}, &Entry::second)->second;
    // Calls that are ready within one backoff share a visit, so that whichever of their actions has
    // room for a retry can bring the worker here.
    Queue queue{first.rank};
    Time due_at = std::max(first.ready_at, now_ + kFirstBackoff);
    for (const auto& [handler, call] : first_calls_) {
      if (first.rank == Rank::Untried || call.ready_at > std::max(first.ready_at, now_) + kLongestBackoff)
        continue;
      queue.handlers.push_back(handler);
      queue.rank = std::min(queue.rank, call.rank);
      due_at = std::max(due_at, call.ready_at);
    }
    summary.due_at = has_first_try_ ? now_ : due_at;
    summary.queue = queue.name();
  }

 private:
  struct Call {
    Time ready_at;
    Rank rank;
    auto operator<=>(const Call&) const = default;
  };
  using Entry = std::pair<const std::string, Call>;

  Time now_;
  std::map<std::string, Call> first_calls_;
  /// A queued action that nobody has tried has no pause to sit out, and its process may be about to end.
  bool has_first_try_ = false;
};

}  // namespace

std::string conflict_within(const Tree& tree, const Receipt& receipt) {
  if (!tree.order() || receipt.progress().queued) return "";
  if (const Receipt* earlier = tree.order()->overtaken_by(receipt)) {
    return fmt::format(
        "the earlier {} has been undone ahead of it, and this undo would bring its change back",
        named_in_full(tree, *earlier));
  }
  const Receipt* later = tree.order()->overwritten_by(receipt);
  return later ? fmt::format("the later {} has changed the same resource, and is kept",
                             named_in_full(tree, *later))
               : "";
}

Trouble explain(const Tree& tree, const Receipt& receipt, Next next) {
  const std::string& effect = receipt.identity().effect_id;
  switch (next) {
    case Next::Settle:
    case Next::Reconcile:
      return unknown_trouble(receipt, next == Next::Reconcile);
    case Next::Undo:
      return undo_trouble(tree, receipt);
    case Next::AwaitLaterUnit:
      return not_undone(receipt, fmt::format("it waits for the later {} to be undone first",
                                             named_in_full(tree, *tree.order()->held_back_by(receipt))));
    case Next::UndoRefused:
      return not_undone(receipt, with_error("its undo was refused", receipt.progress().latest()));
    case Next::Conflict:
      return conflict_trouble(tree, receipt);
    case Next::Irreversible:
      return not_undone(receipt, "it is irreversible");
    case Next::Expired:
      return not_undone(receipt, "its payloads have expired");
    case Next::NotStored:
      return not_undone(receipt, "its payloads could not be stored");
    case Next::Interrupted:
      return {kOwnerLost,
              fmt::format("the process was lost after {}, in a scope that does not undo itself", effect)};
    case Next::MadeTwice:
      return made_twice(tree, receipt);
    case Next::SendQueued:
      return not_sent(receipt, receipt.state() == ReceiptState::Queued
                                   ? "its boundary is kept, and its turn has not come"
                                   : "its last try failed");
    case Next::SendRefused:
      return not_sent(receipt, "it was refused, or failed after an action inside it");
    case Next::Nothing:
    case Next::AwaitBoundary:
    case Next::AwaitSend:
      break;
  }
  return {};
}

std::optional<Trouble> trouble_of(const Tree& tree, const Receipt& receipt) {
  const Due due = tree.due(receipt);
  if (due.from == LeftTo::Nobody) return std::nullopt;
  Trouble trouble = explain(tree, receipt, due.next);
  if (due.from == LeftTo::Worker && receipt.progress().handler_missing) {
    trouble.attention |= kHandlerUnavailable;
    trouble.reason = fmt::format("handler_unavailable: deploy version {} of {} again",
                                 receipt.identity().version, receipt.identity().effect_id);
  }
  return trouble;
}

Summary summary_of(const Tree& tree, Time now) {
  Summary summary{.status = tree.root().status(), .journal = tree.run().journal};
  Appointment appointment{now};
  std::set<std::string> needs;
  std::size_t troubles = 0;
  bool reason_only_waits = false;
  for (const Receipt* unsettled : tree.unsettled()) {
    const Receipt& receipt = *unsettled;
    const Due due = tree.due(receipt);
    if (due.from == LeftTo::Nobody) continue;
    Trouble trouble = *trouble_of(tree, receipt);
    // The reason given is the first, unless a later one is about a missing handler. One that only waits for
    // a later unit gives way to that unit's.
    const bool explains_more = (trouble.attention & ~summary.attention & kHandlerUnavailable) != 0;
    if (troubles == 0 || explains_more || reason_only_waits) {
      summary.reason = std::move(trouble.reason);
      reason_only_waits = due.next == Next::AwaitLaterUnit;
    }
    ++troubles;
    summary.attention |= trouble.attention;
    if (due.from != LeftTo::Worker) continue;
    const std::string& handler = *needs.insert(handler_key(receipt.identity())).first;
    // Only a visit can find that a missing handler is back.
    if (due.is_workers_call() || receipt.progress().handler_missing) appointment.add(receipt, handler);
  }
  appointment.fill_in(summary);

  if (tree.has_unfinished_rollback()) {
    summary.attention |= kUnfinishedRollback;
    summary.due_at = summary.due_at.value_or(now + kFirstBackoff);
  }
  if (const RunProgress& run = tree.run(); run.listing != RunListing::None) {
    summary.attention |= run.listing == RunListing::Held ? kRunHeld : kRunMissing;
    summary.reason = run.reason;
    ++troubles;
  }
  if (summary.attention != 0) {
    if (summary.reason.empty()) summary.reason = "its rollback has not ended";
    if (troubles > 1) summary.reason += fmt::format("; and {} more", troubles - 1);
    summary.reason = storable_text(summary.reason);
  }
  if (summary.due_at) summary.due_since = now;
  summary.needs.assign(needs.begin(), needs.end());
  return summary;
}

}  // namespace ebb::ledger
