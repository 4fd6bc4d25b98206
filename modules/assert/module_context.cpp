// Assert.ModuleContext: the variables and secrets that a module and its imports ended up with.
#include <fmt/format.h>

#include "kernel/host.hpp"
#include "modules/assert/assertion.hpp"

namespace ebb::modules::assert {
namespace {

void compare_module(const Value& actual, const Config& expected, std::string_view path, Faults& faults) {
  const auto holds = [](const Value& values, const Config& entry) {
    return values.is_map() && values.as_map().contains(entry.key()) && values[entry.key()] == entry.value();
  };
  for (const Config& variable : expected["variables"].items()) {
    if (holds(actual["variables"], variable)) continue;
    faults.push_back(fmt::format("{}variables.{}: expected {}, got {}", path, variable.key(),
                                 show(variable.value()), show(actual["variables"][variable.key()])));
  }
  for (const Config& secret : expected["secrets"].items()) {
    if (holds(actual["secrets"], secret)) continue;
    faults.push_back(fmt::format("{}secrets.{}: value mismatch", path, secret.key()));
  }
}

class ModuleContext final : public DeclaredAssertion {
  Faults judge(ResourceContext& ctx) const override {
    const Value globals = kernel::globals_of(ctx);
    Faults faults;
    compare_module(globals, ctx.config(), "", faults);
    for (const Config& expected : ctx.config()["resources"].items()) {
      const std::string& alias = expected.key();
      if (kernel::declaration_of(ctx).module->find_import(alias)) {
        compare_module(globals["resources"][alias], expected, fmt::format("resources.{}.", alias), faults);
      } else {
        faults.push_back(fmt::format("this module has no import '{}'", alias));
      }
    }
    return faults;
  }
};

}  // namespace

void add_module_context(Registry& registry) {
  registry.add_controller<ModuleContext>("assert/ModuleContext");
}

}  // namespace ebb::modules::assert
