#include "proxy/history.hpp"

#include <array>

#include <fmt/core.h>

#include "ledger/calls/action.hpp"
#include "ledger/calls/boundary.hpp"
#include "ledger/operator/operator.hpp"
#include "ledger/operator/reading.hpp"
#include "proxy/tool_result.hpp"
#include "value/text.hpp"

namespace ebb::proxy {
namespace {

using ledger::Next;
using ledger::Receipt;
using ledger::ReceiptState;

constexpr std::size_t kHeadsInAPage = 200;
// Stored in the ledger: never change one.
constexpr std::string_view kCheckpointAction = "ebb_checkpoint";
constexpr std::string_view kCheckpointType = "checkpoint";

bool is_checkpoint(const ledger::Head& head) {
  return head.origin.kind == ledger::ScopeKind::Implicit && head.origin.name == kCheckpointAction;
}

struct Standing {
  Status status;
  std::string reason{};
};

std::string last_error_of(const Receipt& receipt) {
  const std::optional<ErrorSummary>& error = receipt.progress().latest().error;
  return error ? error->message : "its process was lost";
}

/// For a change that is made, and has met no trouble so far.
Standing outlook_of(ledger::Core& core, const ledger::Tree& tree, const Receipt& receipt) {
  switch (tree.due(receipt, ledger::Request{}).next) {
    case Next::Irreversible:
      return {Status::Irreversible, "no recipe says how to undo it"};
    case Next::Expired:
    case Next::NotStored:
      return {Status::Expired, "the ledger no longer has what its undo needs"};
    default:
      if (core.definitions().find(receipt)) return {Status::Undoable};
      return {Status::Unavailable, fmt::format("the recipe no longer has version {} of {}",
                                               receipt.identity().version, receipt.identity().effect_id)};
  }
}

Standing standing_of(ledger::Core& core, const ledger::Tree& tree, const Receipt& receipt) {
  const ledger::ReceiptProgress& progress = receipt.progress();
  if (progress.state == ReceiptState::Failed) return {Status::Errored, last_error_of(receipt)};
  if (progress.state == ReceiptState::Undone || progress.state == ReceiptState::Unneeded)
    return {Status::Undone};
  const ledger::Due due = tree.due(receipt);
  if (due.next == Next::AwaitSend) return {Status::Running, "the server has not answered yet"};
  // To dismiss a change that merely lost its process is to keep it.
  const bool is_kept = due.next == Next::Nothing || due.next == Next::Interrupted;
  if (due.from == ledger::LeftTo::Nobody && !is_kept) return {Status::Dismissed};
  switch (due.next) {
    case Next::Settle:
    case Next::Reconcile:
      return {Status::Unknown,
              fmt::format("it is unknown whether it {}: {}",
                          progress.undos.empty() ? "happened" : "was undone", last_error_of(receipt))};
    case Next::UndoRefused:
      return {Status::Refused, last_error_of(receipt)};
    default:
      if (progress.conflict) return {Status::Refused, *progress.conflict};
      if (progress.state == ReceiptState::UndoFailed) return {Status::Failed, last_error_of(receipt)};
      return outlook_of(core, tree, receipt);
  }
}

bool has_certainly_failed(const Receipt& receipt) {
  const ledger::Attempt& execution = receipt.progress().execution;
  return receipt.state() == ReceiptState::Failed &&
         (execution.doubted_at || !execution.error || !is_reported_failure(execution.error->code));
}

Value payloads_of(const Receipt& receipt) {
  const auto payload = [&](ledger::Slot slot) { return receipt.payloads()[slot].value_or(nullptr); };
  return Map{{"inputs", payload(ledger::Slot::Input)},
             {"captured", payload(ledger::Slot::Captured)},
             {"output", payload(ledger::Slot::Output)}};
}

}  // namespace

std::string_view to_string(Status status) {
  constexpr std::array<std::string_view, 12> kNames{"errored", "undone",       "dismissed", "undoable",
                                                    "waiting", "irreversible", "expired",   "unavailable",
                                                    "failed",  "refused",      "running",   "unknown"};
  return kNames.at(static_cast<std::size_t>(status));
}

Value History::record(std::string_view tool, const std::function<Value()>& call) const {
  return ledger::run_boundary(core_, {ledger::ScopeKind::Passive, tool},
                              [&](const ledger::Position&) { return call(); });
}

void History::mark(const std::string& name) const {
  static const auto checkpoint = std::make_shared<const ledger::Definition>(ledger::Definition{
      .id = std::string{kCheckpointAction},
      .resource = [](const ledger::Call& call) -> Value {
        return Map{{"type", kCheckpointType}, {"id", call.input}};
      },
      .execute = {.send = [](const ledger::Call&) { return Value{}; }, .idempotent = "it changes nothing"},
      .unneeded = "it changes nothing"});
  ledger::execute(core_, checkpoint, name);
}

std::optional<Checkpoint> History::find_checkpoint(const std::optional<std::string>& name) const {
  std::optional<Checkpoint> found;
  walk("", [&](const ledger::Head& head) {
    std::optional<Checkpoint> checkpoint = checkpoint_in(head);
    if (checkpoint && (!name || checkpoint->name == *name)) found = std::move(checkpoint);
    return !found;
  });
  return found;
}

void History::walk(const std::string& since, const std::function<bool(const ledger::Head&)>& visit) const {
  for (ledger::ListQuery query{.limit = kHeadsInAPage};;) {
    const std::vector<ledger::Head> page = ledger::Operator{core_}.heads(query);
    for (const ledger::Head& head : page) {
      if (head.id <= since || !visit(head)) return;
    }
    if (page.size() < query.limit) return;
    query.after = page.back().id;
  }
}

std::optional<Change> History::change_in(const ledger::Head& head) const {
  if (head.origin.kind != ledger::ScopeKind::Passive) return std::nullopt;
  Change change{.scope = head.id, .tool = head.origin.name, .at = head.origin.created_at};
  try {
    const ledger::Reading reading{core_, head.id};
    for (const Receipt& receipt : reading.tree().receipts()) {
      if (has_certainly_failed(receipt)) continue;
      if (change.receipt.name.empty()) {
        change.receipt = receipt.identity();
        change.payloads = payloads_of(receipt);
      }
      std::ranges::move(ledger::resource_names(receipt.identity().resource),
                        std::back_inserter(change.resources));
      if (Standing standing = standing_of(core_, reading.tree(), receipt); standing.status >= change.status) {
        change.status = standing.status;
        change.reason = std::move(standing.reason);
      }
    }
    if (change.receipt.name.empty()) return std::nullopt;
  } catch (const Error& error) {
    if (error.code() != ledger::kStoreCorrupt) throw;
    change.status = Status::Unavailable;
    change.reason = error.message();
  }
  return change;
}

std::optional<Checkpoint> History::checkpoint_in(const ledger::Head& head) const {
  if (!is_checkpoint(head)) return std::nullopt;
  // One that has lost its name still keeps an undo from going further back.
  Checkpoint checkpoint{head.id, "(damaged)", head.origin.created_at};
  try {
    const ledger::Reading reading{core_, head.id};
    if (reading.tree().receipts().empty()) return std::nullopt;
    checkpoint.name = to_text(reading.tree().receipts().front().identity().resource["id"]);
  } catch (const Error& error) {
    if (error.code() != ledger::kStoreCorrupt) throw;
  }
  return checkpoint;
}

}  // namespace ebb::proxy
