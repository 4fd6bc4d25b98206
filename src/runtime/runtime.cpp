#include "ebb/runtime.hpp"

#include "kernel/host.hpp"
#include "runtime/builtin_modules.hpp"

namespace ebb {

Runtime::Runtime() : modules_{std::make_unique<kernel::Modules>(builtin_modules())} {}
Runtime::~Runtime() = default;

Registry& Runtime::registry() { return *modules_; }

void Runtime::run(const std::string& path, const RunOptions& options) const {
  kernel::run_application(*modules_, path, options);
}

}  // namespace ebb
