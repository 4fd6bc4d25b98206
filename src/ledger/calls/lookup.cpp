#include "ledger/calls/lookup.hpp"

#include <fmt/format.h>

#include "ledger/owner/takeover.hpp"
#include "ledger/tree/ids.hpp"
#include "ledger/tree/plan.hpp"
#include "ledger/tree/storable.hpp"

namespace ebb::ledger {
namespace {

Receipt& receipt_in(const Core& core, const Tree& tree, const ReceiptRef& ref) {
  const ParsedId id = parse_id(ref.id);
  Receipt* receipt = tree.find(id.name).receipt;
  if (!receipt || id.attempt || receipt->identity().effect_id != ref.effect_id)
    throw no_such_receipt(core, ref);
  return *receipt;
}

}  // namespace

HeldScope hold_scope(Core& core, const ScopeRef& ref) {
  const ParsedId id = parse_id(ref.id);
  Hold hold = id.tree == ref.run_id && !id.attempt ? core.hold(id.tree) : Hold{};
  if (!hold) throw no_such_scope(core, ref.id);
  Lock lock = hold->lock();
  Scope* scope = hold->tree().find(id.name).scope;
  if (!scope) throw no_such_scope(core, ref.id);
  lock.unlock();
  return {std::move(hold), scope};
}

HeldReceipt hold_receipt(Core& core, const ReceiptRef& ref) {
  Hold hold = core.hold(parse_id(ref.id).tree);
  if (!hold) throw no_such_receipt(core, ref);
  Lock lock = hold->lock();
  Receipt& receipt = receipt_in(core, hold->tree(), ref);
  lock.unlock();
  return {std::move(hold), &receipt};
}

EffectReceipt read_receipt(Core& core, const ReceiptRef& ref) {
  const std::string tree_id = parse_id(ref.id).tree;
  if (const Hold hold = core.hold_if_live(tree_id)) {
    const Lock lock = hold->lock();
    return snapshot(hold->tree(), receipt_in(core, hold->tree(), ref));
  }
  const std::optional<StoredTree> stored = core.load(tree_id);
  if (!stored) throw no_such_receipt(core, ref);
  Tree tree{tree_id};
  tree.read(*stored);
  Receipt& receipt = receipt_in(core, tree, ref);
  if (auto payloads = core.unstored().recall(ref.id)) tree.restore(receipt, *payloads);
  if (stored->head.summary.attention & kOwnerLost) foresee_lost_sends(tree);
  return snapshot(tree, receipt);
}

EffectError no_such_scope(const Core& core, std::string_view id) {
  return {"EFFECT_SCOPE_NOT_FOUND",
          fmt::format("the ledger {} has no scope '{}'; `ebb effects list` shows those that it has",
                      core.store().name(), storable_text(id, kMaxNameBytes))};
}

EffectError no_such_receipt(const Core& core, const ReceiptRef& ref) {
  const std::string of_effect =
      ref.effect_id.empty() ? "" : " of effect " + storable_text(ref.effect_id, kMaxNameBytes);
  return {"EFFECT_RECEIPT_NOT_FOUND",
          fmt::format("the ledger {} has no receipt '{}'{}; `ebb effects show` lists a scope's receipts",
                      core.store().name(), storable_text(ref.id, kMaxNameBytes), of_effect)};
}

}  // namespace ebb::ledger
