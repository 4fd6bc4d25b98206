#include <memory>

#include <fmt/format.h>
#include <unistd.h>

#include "check/calls/mermaid.hpp"
#include "check/render.hpp"
#include "cli/commands.hpp"
#include "cli/text.hpp"
#include "kernel/obstacles.hpp"
#include "runtime/builtin_modules.hpp"

namespace ebb::cli {
namespace {

struct CheckArguments {
  std::vector<std::string> paths;
  bool json = false;
  bool graph = false;
};

int check_manifests(const CheckArguments& arguments) {
  if (arguments.graph && (arguments.json || arguments.paths.size() > 1)) {
    throw Error{"ERR_USAGE", "--graph takes one PATH, and no --json"};
  }
  // The findings are the command's result, unless the graph is.
  std::FILE* const out = arguments.graph ? stderr : stdout;
  const auto modules = builtin_modules();
  std::size_t errors = 0;
  std::size_t warnings = 0;
  List findings;
  for (const auto& path : arguments.paths) {
    manifest::Loaded loaded = modules.check(path);
    const auto& [graph, diagnostics] = loaded;
    // Another machine may have the runtime, and another program the controller. That of a module.yaml does.
    if (!diagnostics.has_errors() && std::filesystem::path{path}.filename() != "module.yaml")
      kernel::report_obstacles(loaded, modules, {}, manifest::Severity::Warning);
    errors += diagnostics.count(manifest::Severity::Error);
    warnings += diagnostics.count(manifest::Severity::Warning);
    if (arguments.json) {
      for (const auto& diagnostic : diagnostics) findings.push_back(check::to_value(diagnostic));
    } else {
      fmt::print(out, "{}", check::render(diagnostics, check::wants_colour(fileno(out))));
    }
    if (arguments.graph && graph.root) fmt::print("{}", check::to_mermaid(graph));
  }

  if (arguments.json) {
    const Map report{
        {"ok", errors == 0}, {"errorCount", errors}, {"warnCount", warnings}, {"diagnostics", findings}};
    fmt::print("{}\n", to_json(report, 2));
  } else if (errors + warnings > 0) {
    fmt::print(out, "{}, {}\n", counted_noun(errors, "error"), counted_noun(warnings, "warning"));
  } else if (!arguments.graph) {
    fmt::print("No issues found\n");
  }
  return errors == 0 ? kDone : kFailed;
}

}  // namespace

void add_check(Command& ebb) {
  auto arguments = std::make_shared<CheckArguments>();
  ebb.subcommand("check", "Find the faults of manifests without running them")
      .required("PATH", arguments->paths, "Manifests, or folders with a telo.yaml")
      .flag("--json", arguments->json, "Print the findings as JSON")
      .flag("--graph", arguments->graph, "Print the call graph as Mermaid")
      .action([arguments] { return check_manifests(*arguments); });
}

}  // namespace ebb::cli
