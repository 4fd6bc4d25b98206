// What happens before anything starts: a manifest is checked, and refused if it cannot run.
#include "kernel/application.hpp"

#include <fmt/format.h>

#include "check/render.hpp"
#include "io/loop_group.hpp"
#include "kernel/kernel.hpp"
#include "kernel/obstacles.hpp"

namespace ebb::kernel {
namespace {

void require_runnable(manifest::Loaded& loaded, const Modules& modules, const RunOptions& options) {
  auto& [graph, diagnostics] = loaded;
  if (!diagnostics.has_errors()) {
    if (!graph.root->is_application) {
      diagnostics
          .error("ERR_NOT_AN_APPLICATION", graph.root->document->position, "a Telo.Library cannot be run")
          .with_help("import it from a Telo.Application, and run that");
    }
    report_obstacles(loaded, modules, options, manifest::Severity::Error);
  }
  if (!diagnostics.has_errors()) return;
  const std::size_t errors = diagnostics.count(manifest::Severity::Error);
  diagnostics.keep_warnings([](const manifest::Diagnostic&) { return false; });
  List details;
  for (const manifest::Diagnostic& diagnostic : diagnostics) details.push_back(check::to_value(diagnostic));
  throw Error{"ERR_MANIFEST_VALIDATION_FAILED",
              fmt::format("the manifest has {} error{}\n\n{}", errors, errors == 1 ? "" : "s",
                          check::render(diagnostics, false)),
              {.data = Map{{"diagnostics", details}}}};
}

}  // namespace

manifest::Loaded load_application(const Modules& modules, const std::filesystem::path& path,
                                  const RunOptions& options) {
  manifest::Loaded loaded;
  io::run_blocking([&] {
    loaded = modules.check(path);
    require_runnable(loaded, modules, options);
  });
  return loaded;
}

void run_loaded(const Modules& modules, const manifest::Graph& graph, const RunOptions& options) {
  const auto run = [&] { Kernel{modules, graph, options}.run(); };
  io::on_fiber() ? run() : io::run(run, options.loops);
}

void run_application(const Modules& modules, const std::filesystem::path& path, const RunOptions& options) {
  run_loaded(modules, load_application(modules, path, options).graph, options);
}

}  // namespace ebb::kernel
