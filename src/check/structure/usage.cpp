#include <set>

#include <fmt/format.h>

#include "cel/references.hpp"
#include "check/passes.hpp"
#include "check/structure/bodies.hpp"

namespace ebb::check {
namespace {

/// The first two names of each chain that `module` reads; the second is empty if it is absent or computed.
std::set<std::pair<std::string, std::string>> names_read_in(const manifest::Graph& graph,
                                                            const manifest::Module& module) {
  std::set<std::pair<std::string, std::string>> read;
  for (const auto& body : checked_bodies(graph)) {
    if (&body.root->module() != &module) continue;
    body.root->for_each([&](const manifest::Node& node) {
      for (const auto& expression : node.expressions) {
        for (const auto& [names, offset] : cel::member_chains(expression.ast)) {
          read.emplace(names[0], names.size() > 1 ? names[1] : "");
        }
      }
    });
  }
  return read;
}

}  // namespace

void check_usage(const manifest::Graph& graph, manifest::Diagnostics& diagnostics) {
  const auto& root = *graph.root;
  // What a library declares is for its importers to use.
  if (!root.is_application || !(root.variables || root.secrets || root.ports)) return;
  const auto read = names_read_in(graph, root);
  for (const auto* block : {root.variables, root.secrets, root.ports}) {
    if (!block || read.contains({block->key, ""})) continue;
    for (const auto* entry : block->children) {
      if (read.contains({block->key, entry->key})) continue;
      diagnostics
          .warning("UNUSED_DECLARATION", entry->key_position,
                   fmt::format("{} is declared but never referenced in any CEL expression", entry->path()))
          .with_help("remove it, or read it with !cel");
    }
  }
}

}  // namespace ebb::check
