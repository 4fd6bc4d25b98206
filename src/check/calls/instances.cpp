#include "check/calls/instances.hpp"

#include <ranges>

namespace ebb::check {
namespace {

Instances::Place& module_place(Instances::Place& place) { return place.parent ? *place.parent : place; }

const manifest::Scope* home_scope(const manifest::Resource& resource) {
  const auto* scope = resource.scope;
  while (scope->type == manifest::Scope::Type::With) scope = scope->parent;
  return scope;
}

Instances::Part member_of(Instances::Part part, const std::string& name) {
  if (!part.node) return {};
  return Instances::forwarded(
      {part.node->is_list() ? part.node->at(name) : part.node->find(name), part.layer});
}

}  // namespace

Instances::Instances(const manifest::Graph& graph, std::size_t limit) : limit_{limit} {
  first_places_[graph.root] = &places_.emplace_back(Place{graph.root->scope});
  // Importers come before what they import here, so each module has its first place by its turn.
  for (const auto* module : std::views::reverse(graph.modules)) {
    auto& place = first_places_[module];
    if (!place) place = &places_.emplace_back(Place{module->scope});
    for (const auto* import : module->imports) imported(*place, *import);
  }
}

Instances::Place& Instances::imported(Place& importer, const manifest::Import& import) {
  auto& place = importer.imports[&import];
  if (place) return *place;
  auto& first = first_places_[import.target];
  // A built-in module has one instance in an application.
  place = first && import.target->is_builtin() ? first : &places_.emplace_back(Place{import.target->scope});
  if (!first) first = place;
  return *place;
}

Instances::Place& Instances::defining_place(Place& from, const manifest::Kind& kind) {
  Place& module = module_place(from);
  return module.scope == kind.module->scope ? module : first_place_of(*kind.module);
}

const Instances::Instance* Instances::find(Place& from, const manifest::Resource* resource,
                                           const std::vector<const manifest::Import*>& route) {
  if (!resource) return nullptr;
  Place* place = &from;
  for (const auto* import : route) place = &imported(module_place(*place), *import);
  const auto* home = home_scope(*resource);
  while (place && place->scope != home) place = place->parent;
  if (!place) return nullptr;
  const auto known = place->instances.find(resource);
  return known != place->instances.end() ? known->second : make(*place, *resource);
}

const Instances::Instance* Instances::make(Place& place, const manifest::Resource& resource) {
  if (instances_.size() >= limit_) return nullptr;
  const Layer* layer = &layers_.emplace_back(Layer{resource.config, &place, place.self});

  // The alias in `kind:` says which instance of a library that is imported twice defines the kind.
  const auto written = resource.kind_node ? resource.kind_node->text() : std::string_view{};
  const auto* import = resource.module->find_import(written.substr(0, written.find('.')));
  Place* definer = import ? &imported(module_place(place), *import) : &place;

  const manifest::Kind* kind = resource.kind;
  definer = &defining_place(*definer, *kind);
  while (!kind->body && kind->controllers.empty() && kind->parent && !kind->parent->is_abstract) {
    if (kind->base) layer = &layers_.emplace_back(Layer{kind->base, definer, layer});
    kind = kind->parent;
    definer = &defining_place(*definer, *kind);
  }

  Place* body = nullptr;
  const Place* user = &place;
  while (user && user->scope != kind->body) user = user->user;
  // A template that uses itself would never end.
  if (kind->body && !user) body = &places_.emplace_back(Place{kind->body, definer, layer, &place});

  const auto& instance =
      instances_.emplace_back(Instance{instances_.size(), &resource, layer, kind, body, &place});
  if (body) body->instance = &instance;
  place.instances[&resource] = &instance;
  return &instance;
}

Instances::Part Instances::forwarded(Part part) {
  if (!part.node || !part.layer->self || part.node->type != manifest::Node::Type::Expression) return part;
  const auto path = part.node->self_path();
  if (!path) return part;
  Part source{part.layer->self->config, part.layer->self};
  for (const auto& name : *path) source = member_of(source, name);
  return source;
}

const Instances::Instance* Instances::target_of(Part part) {
  if (!part.node || !part.node->is_reference()) return nullptr;
  return find(*part.layer->place, part.node->reference.target, part.node->reference.route);
}

const Instances::Instance* Instances::with_owner_of(const Instance& instance) {
  for (const Instance* part = &instance; part; part = part->place->instance) {
    const manifest::Scope& scope = *part->resource->scope;
    if (scope.type == manifest::Scope::Type::With) return find(*part->place, scope.owner);
  }
  return nullptr;
}

const Instances::Instance* Instances::follow_key(Part start, const manifest::KeyPath& key) {
  for (const auto& name : key) {
    if (const auto* target = target_of(start)) start = {target->effective->config, target->effective};
    start = member_of(start, name);
  }
  return target_of(start);
}

}  // namespace ebb::check
