#include <fmt/format.h>

#include "cel/references.hpp"
#include "check/passes.hpp"
#include "check/structure/bodies.hpp"
#include "check/structure/resource_walk.hpp"

namespace ebb::check {
namespace {

constexpr std::size_t kMaxCyclesReported = 20;
constexpr std::size_t kMaxLinksShown = 12;

using CreationLinks = std::vector<ResourceWalk::Link>;

/// A step finds its target when it runs, so sequences may call one another.
void add_creation_links(const manifest::Resource& from, const manifest::Node& node, CreationLinks& links) {
  if (node.field->is_step_list || node.is_constant) return;
  if (node.reference.target && !node.reference.uses.schema)
    links.push_back({&from, node.reference.target, node.position});
  if (node.timing == manifest::Timing::Creation) {
    for (const auto& expression : node.expressions) {
      for (const auto& [names, offset] : cel::member_chains(expression.ast)) {
        const auto* read = names.size() > 1 && names[0] == "resources" ? node.scope->find(names[1]) : nullptr;
        if (read) links.push_back({&from, read, expression.position});
      }
    }
  }
  for (const auto* child : node.children) add_creation_links(from, *child, links);
}

/// What must exist before `resource` can: what it holds or reads at creation, and the parts of its template.
CreationLinks creation_links(const manifest::Resource& resource) {
  CreationLinks links;
  add_creation_links(resource, *resource.config, links);
  for (const auto* kind = resource.kind; kind; kind = kind->parent) {
    if (kind->base) add_creation_links(resource, *kind->base, links);
    if (!kind->body) continue;
    for (const auto* part : kind->body->resources)
      links.push_back({&resource, part, resource.kind_node->position});
    break;
  }
  return links;
}

void report_cycle(std::span<const ResourceWalk::Link> cycle, manifest::Diagnostics& diagnostics) {
  const auto shown = cycle.first(std::min(cycle.size(), kMaxLinksShown));
  std::string path;
  for (const auto& link : shown) path += link.from->name + " -> ";
  if (shown.size() < cycle.size()) path += fmt::format("({} more) -> ", cycle.size() - shown.size());
  const auto needs = [](const ResourceWalk::Link& link) {
    return fmt::format("'{}' needs '{}'", link.from->name, link.to->name);
  };
  auto& diagnostic = diagnostics.error("CIRCULAR_DEPENDENCY", cycle.front().position,
                                       "Circular dependency detected: " + path + cycle.front().from->name);
  diagnostic.with_label(needs(cycle.front()));
  for (const auto& link : shown.subspan(1)) diagnostic.with_note(link.position, needs(link));
  diagnostic.with_help(
      "remove one of these, or make it a step's `invoke`, which is looked up when the step runs");
}

}  // namespace

void check_cycles(const manifest::Graph& graph, manifest::Diagnostics& diagnostics) {
  std::size_t cycles = 0;
  ResourceWalk walk{{.links_of = creation_links, .on_cycle = [&](std::span<const ResourceWalk::Link> cycle) {
                       if (++cycles <= kMaxCyclesReported) report_cycle(cycle, diagnostics);
                     }}};
  for (const auto* resource : graph.resources) walk.visit(*resource);
}

}  // namespace ebb::check
