#include "ebb/runtime.hpp"

#include "context/outlets.hpp"
#include "kernel/application.hpp"
#include "otlp/export.hpp"
#include "runtime/builtin_modules.hpp"

namespace ebb {

Runtime::Runtime() : modules_{std::make_unique<kernel::Modules>(builtin_modules())} {}
Runtime::~Runtime() = default;

Registry& Runtime::registry() { return *modules_; }

void Runtime::run(const std::string& path, const RunOptions& options) const {
  const manifest::Loaded loaded = kernel::load_application(*modules_, path, options);
  const manifest::Module& application = *loaded.graph.root;
  const logging::FinalDrain drain{options.stop, options.grace};
  const otlp::Export telemetry{kernel::environment_for(application, options), application.name};
  kernel::run_loaded(*modules_, loaded.graph, options);
}

}  // namespace ebb
