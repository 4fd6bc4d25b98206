#include "check/check.hpp"

#include <array>

#include "check/calls/passes.hpp"
#include "check/expressions/pass.hpp"
#include "check/passes.hpp"
#include "check/private_faults.hpp"

namespace ebb::check {
namespace {

constexpr std::array kBuiltinPasses{
    check_module_documents, check_metadata,   check_names,
    check_definitions,      check_schemas,    check_projections,
    check_configs,          check_references, check_handed_keys,
    check_cycles,           check_steps,      check_contracts,
    check_catches,          check_rules,      check_usage,
    check_expressions,      check_zones,
};

}  // namespace

void run_passes(manifest::Loaded& loaded, std::span<const Pass> extra_passes) {
  auto& [graph, diagnostics] = loaded;
  if (!diagnostics.has_fatal()) {
    for (const auto pass : kBuiltinPasses) pass(graph, diagnostics);
    for (const auto& pass : extra_passes) pass(graph, diagnostics);
    drop_private_call_faults(graph, diagnostics);
  }
  diagnostics.keep_warnings([root = graph.root](const manifest::Diagnostic& warning) {
    return !root || !warning.position.file || warning.position.file->module == root;
  });
  diagnostics.sort();
}

manifest::Loaded check(const std::filesystem::path& path, const manifest::Catalogue& catalogue,
                       std::span<const Pass> extra_passes) {
  auto loaded = manifest::load(path, catalogue);
  run_passes(loaded, extra_passes);
  return loaded;
}

}  // namespace ebb::check
