// Loading a manifest takes far longer than a seed, so all simulated processes of a release share one kernel.
// The kinds that belong to one process have stand-ins, which find that process by the run that calls them.
// The step engine, waits, loops and fan-outs are the real ones.
#pragma once

#include "kernel/modules.hpp"
#include "ledger/owner/core.hpp"

namespace ebb::simulation::runs {

/// A process's ledger, with the calls that its runs make to the outside.
class Workplace : public ledger::Core {
 public:
  using Core::Core;

  virtual Value act(std::string_view action, const std::string& place) = 0;
  virtual void probe(const std::string& place, std::string_view what, const Value& detail) = 0;

 protected:
  ~Workplace() = default;
};

/// A Local.Workflow that starts nothing.
struct IdleWorkflow final : Controller {
  explicit IdleWorkflow(ResourceContext& ctx) : ctx{ctx} {}
  ResourceContext& ctx;
};

const kernel::Modules& simulated_modules();

}  // namespace ebb::simulation::runs
