#include "kernel/excerpts/surroundings.hpp"

#include <algorithm>

#include "kernel/instance.hpp"
#include "kernel/live_module.hpp"

namespace ebb::kernel {
namespace {

bool names_inputs(std::string_view name) {
  return name == "variables" || name == "secrets" || name == "ports";
}

bool has_input(const LiveModule& module, std::string_view group, std::string_view name) {
  return module.globals().find(group)->as_map().contains(name);
}

}  // namespace

std::vector<LiveScope*> scopes_around(const Instance& instance) {
  std::vector<LiveScope*> scopes;
  for (LiveScope* scope = &instance.scope(); scope;
       scope = scope->owner() ? &scope->owner()->scope() : scope->parent())
    scopes.push_back(scope);
  std::ranges::reverse(scopes);
  return scopes;
}

std::size_t length_of_read(const LiveScope& scope, std::span<const std::string> names) {
  if (names.size() < 2) return 0;
  if (names_inputs(names[0])) return has_input(scope.module(), names[0], names[1]) ? 2 : 0;
  if (names[0] != "resources") return 0;
  if (scope.find(names[1])) return 2;
  const LiveModule* imported = scope.module().find_published_import(names[1]);
  if (!imported) return 0;
  if (names.size() > 3 && names_inputs(names[2]) && has_input(*imported, names[2], names[3])) return 4;
  return names.size() > 2 && imported->find_export(names[2]) ? 3 : 2;
}

}  // namespace ebb::kernel
