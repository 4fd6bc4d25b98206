#include <fmt/core.h>

#include "cli/commands.hpp"
#include "manifest/editor_schema.hpp"
#include "runtime/builtin_modules.hpp"

namespace ebb::cli {

void add_schema(Command& ebb) {
  ebb.subcommand("schema", "Print a JSON Schema of all built-in kinds, for editors").action([] {
    fmt::print("{}\n", to_json(manifest::editor_schema(builtin_modules().catalogue()), 2));
    return kDone;
  });
}

}  // namespace ebb::cli
