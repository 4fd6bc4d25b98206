#include "ledger/calls/queued.hpp"

#include <algorithm>

#include "ledger/owner/core.hpp"
#include "ledger/tree/attention.hpp"
#include "ledger/tree/storable.hpp"

namespace ebb::ledger {
namespace {

void collect_queued(const Scope& scope, std::vector<Receipt*>& queued) {
  for (const auto& [receipt, nested] : scope.units()) {
    if (nested) {
      collect_queued(*nested, queued);
    } else if (receipt->progress().queued) {
      queued.push_back(receipt);
    }
  }
}

bool is_for_its_caller_to_try(OwnedTree& owned, const Receipt& receipt) {
  Core& core = owned.core();
  if (owned.loss() || core.options().shutdown.is_cancelled()) return false;
  const CancellationToken& caller = InvokeContext::current().cancellation();
  const bool cannot_wait =
      caller.deadline() || caller.is_cancelled() || core.pacer().hangs(handler_key(receipt.identity()));
  if (cannot_wait && core.lease().has_worker()) return false;
  return receipt.state() == ReceiptState::Queued && is_ready_for_a_try(owned.tree(), receipt);
}

}  // namespace

std::vector<Receipt*> queued_within(const Scope& scope) {
  std::vector<Receipt*> queued;
  collect_queued(scope, queued);
  std::ranges::sort(queued, {}, &Receipt::number);
  return queued;
}

std::vector<Receipt*> released_by(const Tree& tree, const Scope& closed) {
  if (!tree.has_queued_actions() || !closed.identity().is_automatic() || closed.is_undecided()) return {};
  std::vector<Receipt*> released = queued_within(closed);
  std::erase_if(released, [&](const Receipt* receipt) { return !is_ready_for_a_try(tree, *receipt); });
  return released;
}

std::optional<UnitResult> drop_if_unsent(OwnedTree& owned, Receipt& receipt, std::string_view reason) {
  if (!receipt.progress().is_unsent()) return std::nullopt;
  const bool was_dropped = !may_stand(own_facts(receipt));
  if (!was_dropped) {
    owned.record(receipt, event::Audited{"recover", storable_text(reason)});
    owned.record(receipt, event::Dismissed{});
    owned.reassess();
  }
  const ReceiptIdentity& identity = receipt.identity();
  return UnitResult{owned.tree().ref(receipt).id,
                    {identity.effect_id},
                    identity.resource,
                    was_dropped ? UnitStatus::AlreadyRecovered : UnitStatus::Recovered};
}

void queue_again_what_was_dismissed(OwnedTree& owned, const Scope& reopened) {
  for (Receipt* receipt : queued_within(reopened)) {
    const ReceiptProgress& progress = receipt->progress();
    const bool was_dropped_by_itself = std::ranges::count(progress.audit, "recover", &AuditLine::action) > 0;
    if (progress.state == ReceiptState::Queued && progress.left_to == LeftTo::Nobody &&
        !was_dropped_by_itself)
      owned.record(*receipt, event::TryRequested{});
  }
}

bool is_ready_for_a_try(const Tree& tree, const Receipt& receipt) {
  if (receipt.busy != Receipt::Busy::No) return false;
  const Due due = tree.due(receipt);
  return due.next == Next::SendQueued && due.from == LeftTo::Worker;
}

Sent try_queued(OwnedTree& owned, Lock& lock, Receipt& receipt, const Definition& definition) {
  const Busy busy{owned, receipt};
  const Sent sent = send(owned, lock, receipt, definition, protected_context(), Sender::Worker);
  owned.core().pacer().note_try(handler_key(receipt.identity()), sent.has_hung);
  return sent;
}

void send_released(OwnedTree& owned, Lock& lock, const std::vector<Receipt*>& released) {
  Core& core = owned.core();
  for (Receipt* receipt : released) {
    const std::shared_ptr<const Definition> definition = core.definitions().find(*receipt);
    if (definition && is_for_its_caller_to_try(owned, *receipt)) {
      const Sent sent = try_queued(owned, lock, *receipt, *definition);
      if (receipt->progress().is_unsent()) {
        core.log().warn("a queued action has failed", Error::from(sent.error),
                        {{"effect", definition->id}, {"receipt", owned.tree().ref(*receipt).id}});
      }
    }
    if (const std::optional<Trouble> trouble = trouble_of(owned.tree(), *receipt))
      owned.list_for_attention(trouble->attention, trouble->reason);
  }
}

}  // namespace ebb::ledger
