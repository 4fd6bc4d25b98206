#include "ledger/calls/reconcile.hpp"

#include <fmt/format.h>

#include "ledger/calls/lookup.hpp"
#include "ledger/calls/rollback.hpp"
#include "ledger/calls/waiting.hpp"
#include "ledger/tree/ids.hpp"
#include "ledger/tree/plan.hpp"
#include "ledger/tree/storable.hpp"
#include "value/text.hpp"

namespace ebb::ledger {
namespace {

[[noreturn]] void refuse_reconciliation(const std::string& why) {
  throw EffectError{"EFFECT_OUTCOME_AMBIGUOUS", why};
}

bool awaits_an_answer(const Receipt& receipt) {
  const ReceiptState state = receipt.state();
  return state == ReceiptState::Unknown || state == ReceiptState::UndoUnknown ||
         state == ReceiptState::UndoOwed;
}

}  // namespace

ReceiptRef receipt_to_reconcile(Core& core, const Value& given) {
  try {
    ReceiptRef receipt;
    from_value(given, receipt);
    const Value& version = given["effectVersion"];
    if (!version.is_null() && version != Value{read_receipt(core, receipt).version}) {
      throw EffectError{"EFFECT_RECEIPT_NOT_FOUND",
                        fmt::format("receipt {} is not of version {}", receipt.id, to_text(version))};
    }
    return receipt;
  } catch (const EffectError& error) {
    refuse_reconciliation(error.message());
  }
}

void check_resolution(const Resolution& resolution) {
  if (resolution.outcome != Outcome::Succeeded && resolution.outcome != Outcome::Failed) {
    refuse_reconciliation("a reconciliation's outcome must be succeeded or failed");
  }
  if (resolution.outcome == Outcome::Failed && !resolution.output.is_null())
    refuse_reconciliation("a reconciliation's output goes only with the outcome succeeded");
  try {
    require_within_limits(resolution.output, kMaxOutputBytes, "the output");
  } catch (const EffectError& error) {
    refuse_reconciliation(error.message());
  }
  if (!is_storable(resolution.output))
    refuse_reconciliation("a reconciliation's output must be data, not a stream");
}

bool gives_output(const Receipt& receipt, const Resolution& resolution) {
  return resolution.outcome == Outcome::Succeeded &&
         (receipt.state() == ReceiptState::Unknown || !awaits_an_answer(receipt));
}

void require_reconcilable(const Receipt& receipt, const ReceiptRef& ref, const Resolution& resolution) {
  const std::int64_t latest = receipt.progress().latest().number;
  const ParsedId id = parse_id(ref.id);
  const std::optional<std::int64_t>& named = id.attempt;
  if (awaits_an_answer(receipt) && named.value_or(latest) == latest) {
    // What has happened stays so, but what had not may have been sent since.
    const std::int64_t rounds = receipt.progress().latest().rounds;
    const std::int64_t seen = id.rounds.value_or(rounds);
    const bool is_of_this_try = seen >= receipt.progress().queued.value_or(Queueing{}).first_round;
    if (seen == rounds || (resolution.outcome == Outcome::Succeeded && is_of_this_try)) return;
    refuse_reconciliation(
        fmt::format("this answer is stale: attempt {0} has been sent again since; see "
                    "`ebb effects show {0}`",
                    ref.id));
  }
  const bool is_new_output =
      !resolution.output.is_null() && resolution.output != receipt.payloads()[Slot::Output];
  if (named.value_or(0) == 0 && is_new_output && may_correct_output(own_facts(receipt))) return;

  if (named > latest) refuse_reconciliation(fmt::format("there is no attempt {}", ref.id));
  if (!named) {
    refuse_reconciliation(
        fmt::format("receipt {} has no unknown outcome, so there is nothing to reconcile", ref.id));
  }
  const std::string what_is_unknown =
      awaits_an_answer(receipt) ? fmt::format(", and what is unknown now is its undo number {}", latest) : "";
  refuse_reconciliation(
      fmt::format("this answer is stale: attempt {0} has no unknown outcome any more{1}; see "
                  "`ebb effects show {0}`",
                  ref.id, what_is_unknown));
}

void record_resolution(OwnedTree& owned, Receipt& receipt, const ReceiptRef& ref,
                       const Resolution& resolution) {
  require_reconcilable(receipt, ref, resolution);
  const bool corrects_output = !awaits_an_answer(receipt);
  if (gives_output(receipt, resolution)) owned.tree().keep(receipt, Slot::Output, resolution.output);
  if (corrects_output) {
    owned.record(receipt, event::OutputCorrected{storable_text(resolution.reason)});
  } else {
    owned.record(receipt, event::Settled{resolution.outcome, "reconcile", storable_text(resolution.reason)});
  }
}

EffectReceipt reconcile(Core& core, const ReceiptRef& ref, const Resolution& resolution) {
  check_resolution(resolution);
  const ParsedId id = parse_id(ref.id);
  Hold hold = core.hold(id.tree);
  if (!hold) refuse_reconciliation(no_such_receipt(core, ref).message());
  Lock lock = hold->lock();
  Tree& tree = hold->tree();
  Receipt* receipt = tree.find(id.name).receipt;
  if (!receipt || receipt->identity().effect_id != ref.effect_id)
    refuse_reconciliation(no_such_receipt(core, ref).message());

  require_outside(*hold, *receipt);
  wait_for_others(*hold, lock, [&] { return receipt->busy != Receipt::Busy::WithAnother; });
  record_resolution(*hold, *receipt, ref, resolution);
  end_finished_rollbacks(*hold);
  hold->reassess();

  EffectReceipt result = snapshot(tree, *receipt);
  if (id.attempt > 0) {
    result.ref = ref;
    result.outcome = resolution.outcome;
    result.recovery = Availability::Unavailable;
  }
  lock.unlock();
  hold.release();
  return result;
}

}  // namespace ebb::ledger
