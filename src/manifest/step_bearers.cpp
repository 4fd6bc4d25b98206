#include "manifest/step_bearers.hpp"

namespace ebb::manifest {

bool may_be_called(const Node& reference, const Kind& holder) {
  const Uses& uses = reference.reference.uses;
  if (uses.call || uses.detached || uses.unknown()) return true;
  for (const Kind* kind = &holder; kind; kind = kind->parent) {
    if (kind->body || kind->base) return true;
  }
  return false;
}

bool is_mount_that_passes_calls(const Kind& kind) {
  if (kind.capability != Capability::Mount) return false;
  for (const Kind* above = kind.parent; above; above = above->parent) {
    if (above->is_abstract && above->module->is_builtin()) return true;
  }
  return false;
}

StepBearers::Contents StepBearers::contents_of(const Resource& resource) const {
  const Kind& own_kind = *resource.kind;
  const bool takes_calls = own_kind.capability == Capability::Invocable ||
                           own_kind.capability == Capability::Runnable ||
                           is_mount_that_passes_calls(own_kind);
  Contents contents{counts_as_steps_(own_kind), {}};
  if (!takes_calls || resource.is_only_named || is_opaque_(own_kind)) return contents;
  const auto inspect = [&](const Node& fields, const Kind& holder) {
    fields.for_each([&](const Node& node) {
      contents.has_steps = contents.has_steps || node.field->is_step_list;
      if (node.reference.target && may_be_called(node, holder))
        contents.callees.push_back(node.reference.target);
    });
  };
  inspect(*resource.config, own_kind);
  for (const Kind* kind = &own_kind; kind; kind = kind->parent) {
    if (kind->base && kind->parent) inspect(*kind->base, *kind->parent);
    for (const Kind::Delegate& delegate : kind->delegates) contents.callees.push_back(delegate.target);
  }
  return contents;
}

// A search with a stack of its own: a chain of resources can be far deeper than a fiber's.
bool StepBearers::leads_to_steps(const Resource& resource) {
  std::unordered_map<const Resource*, const Resource*> caller_of{{&resource, nullptr}};
  std::vector<const Resource*> unvisited{&resource};
  while (!unvisited.empty()) {
    const Resource* next = unvisited.back();
    unvisited.pop_back();
    const auto known = known_.find(next);
    const Contents contents = known == known_.end() ? contents_of(*next) : Contents{known->second, {}};
    if (contents.has_steps) {
      for (; next; next = caller_of[next]) known_[next] = true;
      return true;
    }
    for (const Resource* callee : contents.callees) {
      if (caller_of.emplace(callee, next).second) unvisited.push_back(callee);
    }
  }
  for (const auto& [visited, caller] : caller_of) known_[visited] = false;
  return false;
}

}  // namespace ebb::manifest
