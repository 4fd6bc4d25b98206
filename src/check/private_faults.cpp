#include "check/private_faults.hpp"

#include <algorithm>
#include <array>
#include <map>

#include "check/structure/bodies.hpp"

namespace ebb::check {
namespace {

constexpr auto kCallFaults = std::to_array<std::string_view>(
    {"CATCHALL_NOT_LAST", "CEL_IN_NON_EVAL_FIELD", "CEL_NULLABLE_ACCESS", "CEL_TYPE_ARGUMENT_MISMATCH",
     "CEL_TYPE_ERROR", "CEL_UNKNOWN_FIELD", "CONTRACT_INPUTS_AT_RUN_SITE", "CONTRACT_INPUTS_MISMATCH",
     "CONTRACT_INPUTS_SCHEMA_FORM", "CONTRACT_SLOT_INPUTS_UNSATISFIABLE", "OBSERVED_STATE_NEVER_RUN",
     "UNBOUNDED_UNION_NEEDS_CATCHALL", "UNCOVERED_THROW_CODE", "UNDECLARED_THROW_CODE"});

bool lets_application_start(const manifest::Diagnostic& diagnostic) {
  // A reference in an old form has a fix, and has been resolved as if that were applied.
  if (diagnostic.code == "INVALID_REFERENCE_FORM") return !diagnostic.fix.empty();
  return std::ranges::find(kCallFaults, diagnostic.code) != kCallFaults.end();
}

/// Tells which parts of the imported libraries' files belong to a resource that is not exported.
class PrivateDocuments {
 public:
  explicit PrivateDocuments(const manifest::Graph& graph) {
    for (const auto* module : checked_modules(graph)) {
      if (module != graph.root) add_library(*module);
    }
  }

  bool hold(const manifest::Position& position) const {
    const auto file = starts_.find(position.file);
    if (file == starts_.end()) return false;
    const auto next = file->second.upper_bound(position.offset);
    return next != file->second.begin() && std::prev(next)->second;
  }

 private:
  void add_library(const manifest::Module& library) {
    mark(*library.document, false);
    for (const auto* kind : library.kinds) mark(*kind->document, false);
    for (const auto* resource : library.scope->resources) {
      if (resource->origin) continue;
      const auto exported = library.exported_resources.find(resource->name);
      mark(*resource->kind_node->parent,
           exported == library.exported_resources.end() || exported->second.resource != resource);
    }
  }

  void mark(const manifest::Node& document, bool is_private) {
    starts_[document.position.file][document.children.front()->key_position.offset] = is_private;
  }

  /// For each file, the offset at which each document starts, and whether it is private.
  std::map<const manifest::SourceFile*, std::map<std::uint32_t, bool>> starts_;
};

}  // namespace

void drop_private_call_faults(const manifest::Graph& graph, manifest::Diagnostics& diagnostics) {
  if (!diagnostics.has_errors()) return;
  const PrivateDocuments documents{graph};
  manifest::Diagnostics kept;
  for (const auto& diagnostic : diagnostics) {
    if (!lets_application_start(diagnostic) || !documents.hold(diagnostic.position))
      kept.error({}, {}, {}) = diagnostic;
  }
  diagnostics = std::move(kept);
}

}  // namespace ebb::check
