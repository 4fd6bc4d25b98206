#include "tests/run_simulation/controllers.hpp"

#include "kernel/journal.hpp"
#include "ledger/calls/boundary.hpp"
#include "runtime/builtin_modules.hpp"
#include "value/text.hpp"

namespace ebb::modules {
namespace durable {
void install(kernel::Modules& modules);
}
namespace run {
void install(kernel::Modules& modules);
}
}  // namespace ebb::modules

namespace ebb::simulation::runs {
namespace {

constexpr std::string_view kProbeLibrary = R"(kind: Telo.Library
metadata: { name: TestProbe, version: 1.0.0 }
exports: { kinds: [Probe] }
---
kind: Telo.Definition
metadata: { name: Probe, description: Tells the test where a run has come. }
capability: Telo.Invocable
schema: { type: object }
)";

Workplace& workplace() {
  return static_cast<Workplace&>(ledger::Position::of(InvokeContext::current())->owned->core());
}

struct ProbeStandIn final : Controller {
  Value invoke(ResourceContext&, const Value& inputs) override {
    workplace().probe(to_text(inputs["at"]), inputs["what"].as_string(), inputs["detail"]);
    return {};
  }
};

struct ActionStandIn final : Controller {
  Value invoke(ResourceContext& ctx, const Value& inputs) override {
    return workplace().act(ctx.name(), to_text(inputs["at"]));
  }
};

class BoundaryStandIn final : public Controller {
 public:
  explicit BoundaryStandIn(ResourceContext& ctx) : steps_{ctx.config()["steps"].steps({"inputs"})} {}

  Value invoke(ResourceContext& ctx, const Value& inputs) override {
    return ledger::run_boundary(workplace(), {ledger::ScopeKind::Required, ctx.name()}, [&](const auto&) {
      Value steps = steps_(inputs);
      kernel::throw_if_run_is_cancelled();
      return steps;
    });
  }

 private:
  StepList steps_;
};

kernel::Modules make_modules() {
  kernel::Modules made;
  const kernel::Modules builtin = builtin_modules();
  for (const auto& [name, text] : builtin.catalogue()) made.add_library(name, text);
  made.add_library("test-probe", kProbeLibrary);
  modules::durable::install(made);
  modules::run::install(made);
  made.add_controller<ProbeStandIn>("test-probe/Probe");
  made.add_controller<ActionStandIn>("effect/Action");
  made.add_controller<BoundaryStandIn>("effect/Boundary");
  made.add_controller<IdleWorkflow>("durable-local/Workflow");
  for (const char* idle : {"effect/Ledger", "durable-local/Keeper", "durable-journal-file/Journal"})
    made.add_controller<Controller>(idle);
  made.close_built_ins();
  return made;
}

}  // namespace

const kernel::Modules& simulated_modules() {
  static const kernel::Modules modules = make_modules();
  return modules;
}

}  // namespace ebb::simulation::runs
