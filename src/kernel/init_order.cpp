#include "kernel/init_order.hpp"

#include <algorithm>

#include "cel/references.hpp"

namespace ebb::kernel {
namespace {

using Resources = std::vector<const manifest::Resource*>;

/// Adds what `resource` refers to or reads in any way, from its `with:` too.
void add_mentions(const manifest::Resource& resource, Resources& mentions) {
  resource.config->for_each([&](const manifest::Node& node) {
    if (node.is_reference() && node.reference.route.empty()) mentions.push_back(node.reference.target);
    for (const manifest::Expression& expression : node.expressions) {
      for (const auto& [names, offset] : cel::member_chains(expression.ast)) {
        if (names.size() > 1 && names[0] == "resources") mentions.push_back(resource.scope->find(names[1]));
      }
    }
  });
  if (!resource.inner_scope) return;
  for (const manifest::Resource* inner : resource.inner_scope->resources) add_mentions(*inner, mentions);
}

/// Last first, to be taken from the back.
Resources siblings_mentioned(const manifest::Resource& resource) {
  Resources mentions;
  add_mentions(resource, mentions);
  std::erase_if(mentions, [&](const auto* other) { return !other || other->scope != resource.scope; });
  std::ranges::reverse(mentions);
  return mentions;
}

}  // namespace

Resources prerequisites_of(const manifest::Resource& resource) {
  Resources needed;
  resource.config->for_each([&](const manifest::Node& node) {
    if (!node.is_reference()) return;
    const auto& [target, route, uses, inputs] = node.reference;
    if (uses.dependency && route.empty() && target->scope == resource.scope) needed.push_back(target);
  });
  return needed;
}

// A depth-first search with a stack of its own: a chain of resources can be far deeper than a fiber's.
std::vector<std::size_t> init_order(const manifest::Scope& scope) {
  struct Visit {
    const manifest::Resource* resource;
    Resources unvisited;
  };
  std::vector<std::size_t> order;
  std::vector<bool> seen(scope.resources.size());
  std::vector<Visit> path;
  const auto enter = [&](const manifest::Resource* resource) {
    if (seen[resource->index]) return;
    seen[resource->index] = true;
    path.push_back({resource, siblings_mentioned(*resource)});
  };
  for (const manifest::Resource* root : scope.resources) {
    for (enter(root); !path.empty();) {
      if (Resources& unvisited = path.back().unvisited; !unvisited.empty()) {
        const manifest::Resource* next = unvisited.back();
        unvisited.pop_back();
        enter(next);
      } else {
        order.push_back(path.back().resource->index);
        path.pop_back();
      }
    }
  }
  return order;
}

}  // namespace ebb::kernel
