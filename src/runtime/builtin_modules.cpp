#include "runtime/builtin_modules.hpp"

// Each module with code defines ebb::modules::NAME::install(). Only a privileged one sees kernel::Modules.
#define EBB_MODULE(name, Parameter)                                  \
  namespace ebb::modules::name {                                     \
  void install(Parameter&); /* NOLINT(bugprone-macro-parentheses) */ \
  }
#include "module_names.inc"
#undef EBB_MODULE

namespace ebb {

kernel::Modules builtin_modules() {
  static const std::initializer_list<std::pair<std::string_view, std::string_view>> manifests{
#include "module_manifests.inc"
  };
  kernel::Modules builtin;
  for (const auto& [path, yaml] : manifests) {
    builtin.add_library(std::filesystem::path{path}.parent_path().filename(), yaml);
  }
#define EBB_MODULE(name, Parameter) modules::name::install(builtin);
#include "module_names.inc"  // NOLINT(readability-duplicate-include)
#undef EBB_MODULE
  builtin.close_built_ins();
  return builtin;
}

}  // namespace ebb
