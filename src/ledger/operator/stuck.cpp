#include "ledger/operator/stuck.hpp"

#include <algorithm>
#include <array>
#include <ranges>
#include <unordered_map>

#include <fmt/format.h>

#include "ledger/operator/advice.hpp"
#include "ledger/operator/pattern.hpp"
#include "ledger/tree/attention.hpp"
#include "ledger/tree/ids.hpp"
#include "ledger/tree/storable.hpp"
#include "value/text.hpp"

namespace ebb::ledger {
namespace {

constexpr std::array<std::string_view, 3> kRemedyNames{"retry", "reconcile", "dismiss"};
constexpr std::size_t kResourcesNamed = 5;
constexpr std::size_t kOwnValuesSought = 256;

struct Causes {
  using enum Remedy;
  Cause outcome_unknown{"outcome_unknown", "It is unknown whether it happened", {Reconcile, Dismiss}};
  Cause undo_unknown{"undo_unknown", "It is unknown whether it was undone", {Reconcile, Dismiss}};
  Cause undo_due{"undo_due", "Its undo has not run yet", {Retry, Dismiss}};
  Cause undo_failed{"undo_failed", "Its undo failed", {Retry, Dismiss}};
  Cause undo_refused{"undo_refused", "Its undo was refused", {Retry, Dismiss}};
  Cause undo_waits{"undo_waits", "Its undo waits for a later change", {Dismiss}};
  Cause send_due{"send_due", "It is queued, and has not been sent yet", {Retry, Dismiss}};
  Cause send_failed{"send_failed", "It is queued, and its send failed", {Retry, Dismiss}};
  Cause send_refused{"send_refused", "It is queued, and was refused or failed half-way", {Retry, Dismiss}};
  Cause sender_unavailable{
      "sender_unavailable", "It is queued, and no running process can send it", {Retry, Dismiss}};
  Cause handler_unavailable{"handler_unavailable", "No running process can undo it", {Retry, Dismiss}};
  Cause conflict{"conflict", "It conflicts with another change", {Dismiss}};
  Cause made_twice{"made_twice", "It was made twice", {Dismiss}};
  Cause irreversible{"irreversible", "It cannot be undone", {Dismiss}};
  Cause expired{"expired", "Its payloads have expired", {Dismiss}};
  Cause not_stored{"not_stored", "Its payloads could not be stored", {Dismiss}};
  Cause interrupted{"interrupted", "Its process was lost, in a scope that does not undo itself", {Dismiss}};
  Cause run_held{"run_held", "Its durable run is held", {Dismiss}};
  Cause run_missing{"run_missing", "Its durable run is missing", {Dismiss}};
  Cause unreadable{"unreadable", "Its rows are damaged", {Dismiss}};
  Cause awaits_worker{"awaits_worker", "It waits for a worker to finish it", {}};
};

const Causes& causes() {
  static const Causes all;
  return all;
}

const Cause& cause_of_undo(const ReceiptProgress& progress) {
  if (progress.handler_missing) return causes().handler_unavailable;
  if (progress.conflict) return causes().conflict;
  return progress.state == ReceiptState::UndoFailed ? causes().undo_failed : causes().undo_due;
}

const Cause& cause_of_send(const ReceiptProgress& progress) {
  if (progress.handler_missing) return causes().sender_unavailable;
  return progress.state == ReceiptState::Failed ? causes().send_failed : causes().send_due;
}

bool lacks_a_handler(const Cause* cause) {
  return cause == &causes().handler_unavailable || cause == &causes().sender_unavailable;
}

/// Null if it is in no trouble.
const Cause* cause_of(const Tree& tree, const Receipt& receipt) {
  const Due due = tree.due(receipt);
  if (due.from == LeftTo::Nobody) return nullptr;
  switch (due.next) {
    case Next::Settle:
    case Next::Reconcile:
      return receipt.state() == ReceiptState::Unknown ? &causes().outcome_unknown : &causes().undo_unknown;
    case Next::Undo:
      return &cause_of_undo(receipt.progress());
    case Next::AwaitLaterUnit:
      return &causes().undo_waits;
    case Next::UndoRefused:
      return &causes().undo_refused;
    case Next::Conflict:
      return &causes().conflict;
    case Next::Irreversible:
      return &causes().irreversible;
    case Next::Expired:
      return &causes().expired;
    case Next::NotStored:
      return &causes().not_stored;
    case Next::Interrupted:
      return &causes().interrupted;
    case Next::MadeTwice:
      return &causes().made_twice;
    case Next::SendQueued:
      return &cause_of_send(receipt.progress());
    case Next::SendRefused:
      return &causes().send_refused;
    case Next::Nothing:
    case Next::AwaitBoundary:
    case Next::AwaitSend:
      break;
  }
  return nullptr;
}

std::string detail_of(const Tree& tree, const Receipt& receipt, const Cause* cause) {
  if (lacks_a_handler(cause)) return handler_key(receipt.identity());
  if (cause == &causes().conflict)
    return receipt.progress().conflict.value_or(conflict_within(tree, receipt));
  const Attempt& latest = receipt.progress().latest();
  const bool is_about_a_call = cause == &causes().outcome_unknown || cause == &causes().undo_unknown ||
                               cause == &causes().undo_failed || cause == &causes().undo_refused ||
                               cause == &causes().send_failed || cause == &causes().send_refused;
  return is_about_a_call && latest.error ? fmt::format("{}: {}", latest.error->code, latest.error->message)
                                         : "";
}

void collect_texts(const Value& value, std::vector<std::string>& texts) {
  if (texts.size() >= kOwnValuesSought) return;
  if (value.is_string() && value.as_string().size() <= kMaxNameBytes) texts.emplace_back(value.as_string());
  if (value.is_list()) {
    for (const Value& item : value.as_list()) collect_texts(item, texts);
  } else if (value.is_map()) {
    for (const auto& [key, member] : value.as_map()) collect_texts(member, texts);
  }
}

/// The texts that an error about this receipt may repeat.
std::vector<std::string> own_values_of(const Receipt& receipt) {
  std::vector<std::string> texts;
  for (ResourceKey& key : resource_keys(receipt.identity().resource)) texts.push_back(std::move(key.id));
  for (const Slot slot : {Slot::Input, Slot::Output, Slot::Captured})
    collect_texts(receipt.payloads()[slot].value_or(nullptr), texts);
  return texts;
}

/// An error's code is kept as it is, whatever it looks like.
std::string pattern_of_detail(const std::string& detail, const Receipt& receipt) {
  const std::optional<ErrorSummary>& error = receipt.progress().latest().error;
  const std::size_t code = error && detail.starts_with(error->code) ? error->code.size() : 0;
  return detail.substr(0, code) + pattern_of(detail.substr(code), own_values_of(receipt));
}

Group group_of(const Origin& origin, const std::string& action, const Cause& cause, std::string pattern) {
  const std::string seed = to_json(List{origin.name_space, action, cause.name, pattern});
  return {derived_name('g', seed), origin.name_space, action, &cause, std::move(pattern)};
}

/// Follows the receipts that only wait to the stuck one at the head of their line.
class WaitingLines {
 public:
  explicit WaitingLines(const Tree& tree) : tree_{tree} {}

  /// The receipt itself, unless it only waits for one that is stuck.
  const Receipt* head_of(const Receipt* receipt) {
    std::vector<const Receipt*> passed;
    while (!heads_.contains(receipt)) {
      const bool only_waits = cause_of(tree_, *receipt) == &causes().undo_waits;
      const Receipt* later = only_waits ? tree_.order()->held_back_by(*receipt) : nullptr;
      if (later && cause_of(tree_, *later)) {
        passed.push_back(std::exchange(receipt, later));
      } else {
        heads_[receipt] = receipt;
      }
    }
    const Receipt* head = heads_.at(receipt);
    for (const Receipt* each : passed) heads_[each] = head;
    return head;
  }

 private:
  const Tree& tree_;
  std::unordered_map<const Receipt*, const Receipt*> heads_;
};

std::vector<Stuck> stuck_receipts(const Origin& origin, const Tree& tree) {
  WaitingLines lines{tree};
  std::vector<const Receipt*> heads;
  std::unordered_map<const Receipt*, std::vector<Waiting>> behind;
  const std::vector<Receipt*> unsettled = tree.unsettled();
  for (const Receipt* receipt : unsettled | std::views::reverse) {
    if (const Receipt* head = lines.head_of(receipt); head != receipt) {
      behind[head].push_back({tree.ref(*receipt).id, receipt->identity().effect_id, resources_of(*receipt)});
    } else {
      heads.push_back(receipt);
    }
  }
  std::vector<Stuck> all;
  for (const Receipt* head : heads) {
    if (std::optional<Stuck> stuck = stuck_receipt(origin, tree, *head))
      all.emplace_back(std::move(*stuck)).waiting = std::move(behind[head]);
  }
  return all;
}

}  // namespace

std::string_view to_string(Remedy remedy) { return kRemedyNames.at(static_cast<std::size_t>(remedy)); }

std::optional<Remedy> parse_remedy(std::string_view text) {
  const auto* const name = std::ranges::find(kRemedyNames, text);
  if (name == kRemedyNames.end()) return std::nullopt;
  return static_cast<Remedy>(name - kRemedyNames.begin());
}

std::optional<Stuck> stuck_receipt(const Origin& origin, const Tree& tree, const Receipt& receipt) {
  const Cause* cause = cause_of(tree, receipt);
  if (!cause) return std::nullopt;
  const ReceiptIdentity& identity = receipt.identity();
  const Attempt& latest = receipt.progress().latest();
  const std::string id = tree.ref(receipt).id;
  const std::string detail = detail_of(tree, receipt, cause);
  const std::string pattern = lacks_a_handler(cause) ? detail : pattern_of_detail(detail, receipt);
  Stuck stuck{.group = group_of(origin, identity.effect_id, *cause, pattern),
              .scope = tree.id(),
              .subject = attempt_to_reconcile(tree, receipt).value_or(id),
              .started_at = receipt.progress().execution.started.at,
              .resources = resources_of(receipt),
              .detail = detail,
              .is_workers = is_left_to_worker(tree, receipt),
              .receipt = id,
              .tried_at = latest.started.at};
  const bool of_undo = latest.number > 0;
  if ((of_undo ? identity.recover : identity.execute).sends_key.value_or(true))
    stuck.key = idempotency_key(id, identity.key_form, of_undo ? Phase::Recovery : Phase::Execution);
  if (cause == &causes().outcome_unknown) stuck.undo_reads = undo_reads_of(receipt);
  return stuck;
}

std::optional<Stuck> stuck_run(const Origin& origin, const Tree& tree) {
  const RunProgress& run = tree.run();
  if (run.listing == RunListing::None) return std::nullopt;
  const Cause& cause = run.listing == RunListing::Held ? causes().run_held : causes().run_missing;
  const std::string run_id = origin.name.substr(origin.name.find(' ') + 1);
  return Stuck{.group = group_of(origin, "", cause, pattern_of(run.reason, {run_id})),
               .scope = tree.id(),
               .subject = tree.id(),
               .started_at = origin.created_at,
               .resources = resources_of(tree),
               .detail = run.reason};
}

Stuck stuck_unreadable(const Head& head) {
  return {.group = group_of(head.origin, "", causes().unreadable, ""),
          .scope = head.id,
          .subject = head.id,
          .started_at = head.origin.created_at,
          .detail = head.summary.reason};
}

std::vector<Stuck> stuck_in(const Head& head, const Tree& tree) {
  std::vector<Stuck> all = stuck_receipts(head.origin, tree);
  if (std::optional<Stuck> run = stuck_run(head.origin, tree)) all.push_back(std::move(*run));
  if (!all.empty()) return all;
  if (head.summary.attention & kUnreadable) return {stuck_unreadable(head)};
  return {{.group = group_of(head.origin, "", causes().awaits_worker, ""),
           .scope = head.id,
           .subject = head.id,
           .started_at = head.origin.created_at,
           .resources = resources_of(tree),
           .is_workers = true}};
}

std::string fingerprint_of(const Tree& tree) {
  List facts{static_cast<int>(tree.run().listing)};
  // Each try takes a scope from completed to rolling back and back again, so those two count as one.
  for (const Scope& scope : tree.scopes())
    facts.push_back(to_string(scope.is_rolled_back() ? ScopeStatus::RollingBack : scope.status()));
  for (const Receipt& receipt : tree.receipts()) {
    const Cause* cause = cause_of(tree, receipt);
    const bool is_undone =
        receipt.state() == ReceiptState::Undone || receipt.state() == ReceiptState::Unneeded;
    facts.push_back(
        List{to_string(receipt.progress().execution.outcome), is_undone, cause ? cause->name : ""});
  }
  return derived_name('f', to_json(facts));
}

std::vector<std::string> resources_of(const Receipt& receipt) {
  std::vector<std::string> names;
  for (const ResourceKey& key : resource_keys(receipt.identity().resource))
    names.push_back(fmt::format("{}:{}", key.type, key.id));
  return names;
}

std::vector<std::string> resources_of(const Tree& tree) {
  std::vector<std::string> names;
  for (const Receipt& receipt : tree.receipts()) {
    for (std::string& name : resources_of(receipt)) {
      if (std::ranges::count(names, name) == 0) names.push_back(std::move(name));
      if (names.size() == kResourcesNamed) return names;
    }
  }
  return names;
}

}  // namespace ebb::ledger
