// Effect.Rollback, Effect.Recover, Effect.Reconcile and Effect.Drain.
#include "ledger/calls/reconcile.hpp"
#include "ledger/calls/rollback.hpp"
#include "ledger/operator/overview.hpp"
#include "ledger/worker/drain.hpp"
#include "modules/effect/controllers.hpp"
#include "modules/effect/ledger_resource.hpp"
#include "value/text.hpp"

namespace ebb::modules::effect {
namespace {

std::string reason_in(const Value& inputs) {
  return inputs["reason"].is_null() ? "" : to_text(inputs["reason"]);
}

RecoverOptions options_in(const Value& inputs) {
  return {.reason = reason_in(inputs),
          .conflict = inputs["conflict"] == "force" ? Conflict::Force : Conflict::Fail};
}

Value request_rollback(ledger::Core& core, const Value& inputs) {
  const RecoverOptions options = options_in(inputs);
  if (const Value* given = inputs.as_map().find("scope")) {
    ScopeRef scope;
    from_value(*given, scope);
    return to_value(ledger::rollback(core, scope, options));
  }
  const ledger::Position* enclosing = ledger::Position::of(InvokeContext::current());
  if (!enclosing) {
    throw EffectError{"EFFECT_SCOPE_NOT_FOUND",
                      "Effect.Rollback was called outside any boundary; give it a `scope`"};
  }
  return to_value(ledger::rollback_own(*enclosing, options));
}

Value request_recovery(ledger::Core& core, const Value& inputs) {
  ReceiptRef receipt;
  from_value(inputs["receipt"], receipt);
  return to_value(ledger::recover(core, receipt, options_in(inputs)));
}

Value request_reconciliation(ledger::Core& core, const Value& inputs) {
  const Outcome outcome = inputs["outcome"] == Value{"succeeded"} ? Outcome::Succeeded : Outcome::Failed;
  return to_value(ledger::reconcile(core, ledger::receipt_to_reconcile(core, inputs["receipt"]),
                                    {outcome, inputs["output"], reason_in(inputs)}));
}

Value request_drain(ledger::Core& core, const Value&) {
  return Map{{"listed", ledger::Overview{core}.rows(ledger::drain(core))}};
}

template <Value (*Answer)(ledger::Core&, const Value&)>
class Request final : public Controller {
 public:
  explicit Request(ResourceContext& ctx) : core_{LedgerResource::core_of(ctx)} {}
  Value invoke(ResourceContext&, const Value& inputs) override { return Answer(core_, inputs); }

 private:
  ledger::Core& core_;
};

}  // namespace

void add_requests(Registry& registry) {
  registry.add_controller<Request<request_rollback>>("effect/Rollback");
  registry.add_controller<Request<request_recovery>>("effect/Recover");
  registry.add_controller<Request<request_reconciliation>>("effect/Reconcile");
  registry.add_controller<Request<request_drain>>("effect/Drain");
}

}  // namespace ebb::modules::effect
