#include "kernel/obstacles.hpp"

#include <unordered_set>

#include <fmt/format.h>

#include "kernel/application.hpp"
#include "kernel/hosts/controller_file.hpp"
#include "kernel/lineage.hpp"

namespace ebb::kernel {
namespace {

class ObstacleSearch {
 public:
  ObstacleSearch(manifest::Loaded& loaded, const Modules& modules, const RunOptions& options,
                 manifest::Severity severity)
      : loaded_{loaded}, modules_{modules}, options_{options}, severity_{severity} {}

  void run() {
    for (const manifest::Module* module : loaded_.graph.modules) unvisited_.push_back(module->scope);
    while (!unvisited_.empty()) {
      const manifest::Scope& scope = *unvisited_.back();
      unvisited_.pop_back();
      for (const manifest::Resource* resource : scope.resources) visit(*resource);
    }
  }

 private:
  void visit(const manifest::Resource& resource) {
    if (resource.inner_scope) unvisited_.push_back(resource.inner_scope);
    const manifest::Kind* implementer = implementing_kind(*resource.kind, modules_);
    if (!implementer) {
      report("ERR_CONTROLLER_NOT_FOUND", resource,
             fmt::format("{} has no controller that Ebb can load", resource.describe()))
          .with_note(resource.kind->position, "its kind is defined here")
          .with_help(
              "make the kind a template, list `pkg:telo/local/js?path=FILE` (or `python` or `exec`) under "
              "`controllers`, or list `pkg:generic/ebb/NAME` and register NAME from C++");
      return;
    }
    if (resource.inner_scope && modules_.is_hosted(*implementer)) {
      report("UNSUPPORTED_FIELD", resource,
             fmt::format("{} fills an `x-telo-scope` field, which only a controller in C++ can open",
                         resource.describe()));
    }
    if (!visited_kinds_.insert(resource.kind).second) return;
    for (const manifest::Kind* kind = resource.kind; kind != implementer; kind = kind->parent) {
      if (kind->base_scope) unvisited_.push_back(kind->base_scope);
    }
    if (implementer->body) unvisited_.push_back(implementer->body);
    require_host(resource, *implementer);
  }

  void require_host(const manifest::Resource& resource, const manifest::Kind& implementer) {
    try {
      if (modules_.is_hosted(implementer))
        hosts::ControllerFile::of(implementer).require_startable(environment());
      if (const hosts::Interpreter* needed = modules_.interpreter_of(implementer))
        needed->locate(environment());
    } catch (const Error& obstacle) {
      report(obstacle.code(), resource,
             fmt::format("{} cannot run: {}", resource.describe(), obstacle.message()));
    }
  }

  const manifest::Environment& environment() {
    if (!environment_) environment_ = environment_for(*loaded_.graph.root, options_);
    return *environment_;
  }

  manifest::Diagnostic& report(std::string code, const manifest::Resource& resource, std::string message) {
    manifest::Diagnostic& reported =
        loaded_.diagnostics.error(std::move(code), resource.kind_node->position, std::move(message));
    reported.severity = severity_;
    return reported;
  }

  manifest::Loaded& loaded_;
  const Modules& modules_;
  const RunOptions& options_;
  manifest::Severity severity_;
  std::optional<manifest::Environment> environment_;
  std::vector<const manifest::Scope*> unvisited_;
  std::unordered_set<const manifest::Kind*> visited_kinds_;
};

}  // namespace

void report_obstacles(manifest::Loaded& loaded, const Modules& modules, const RunOptions& options,
                      manifest::Severity severity) {
  ObstacleSearch{loaded, modules, options, severity}.run();
  loaded.diagnostics.sort();
}

}  // namespace ebb::kernel
