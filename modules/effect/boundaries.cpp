#include "kernel/journal.hpp"
#include "ledger/calls/boundary.hpp"
#include "modules/effect/controllers.hpp"
#include "modules/effect/ledger_resource.hpp"

namespace ebb::modules::effect {
namespace {

class ScopedSteps final : public Controller {
 public:
  ScopedSteps(ResourceContext& ctx, ledger::ScopeKind kind)
      : core_{LedgerResource::core_of(ctx)},
        scope_{kind, ctx.name(), ctx.config()["order"].text() == "strict"},
        steps_{ctx.config()["steps"].steps({"inputs", "boundary"})},
        outputs_{ctx.config()["outputs"].formula({"inputs", "boundary", "steps"})} {}

  Value invoke(ResourceContext& ctx, const Value& inputs) override {
    return ledger::run_boundary(core_, scope_, [&](const ledger::Position& position) {
      const Value boundary = Map{{"ref", to_value(ledger::ref_of(position))}};
      const Value steps = ctx.with_zone(
          "steps", [&](const InvokeContext&, const ZoneEntry&) { return steps_(inputs, boundary); });
      kernel::throw_if_run_is_cancelled();
      // The result is made and checked inside, so that a failure of either rolls back too.
      return ctx.check_output(outputs_ ? outputs_(inputs, boundary, steps) : steps);
    });
  }

 private:
  ledger::Core& core_;
  ledger::NewScope scope_;
  StepList steps_;
  Formula outputs_;
};

}  // namespace

void add_boundaries(Registry& registry) {
  registry.add_controller("effect/Boundary", [](ResourceContext& ctx) {
    const bool best_effort = ctx.config()["recovery"].text() == "best-effort";
    return std::make_unique<ScopedSteps>(
        ctx, best_effort ? ledger::ScopeKind::BestEffort : ledger::ScopeKind::Required);
  });
  registry.add_controller("effect/Scope", [](ResourceContext& ctx) {
    return std::make_unique<ScopedSteps>(ctx, ledger::ScopeKind::Passive);
  });
}

}  // namespace ebb::modules::effect
