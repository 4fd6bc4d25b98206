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

Instances::Part whole_of(const Instances::Layer& layer) { return Instances::forwarded({layer.root, &layer}); }

Instances::Part member_of(Instances::Part part, const std::string& name) {
  if (!part.node) return {};
  return Instances::forwarded(
      {part.node->is_list() ? part.node->at(name) : part.node->find(name), part.layer});
}

}  // namespace

Instances::Instances(const manifest::Graph& graph, std::size_t limit) : limit_{limit} {
  first_places_[graph.root] = &places_.emplace_back(Place{graph.root, graph.root->scope});
  // Importers come before what they import here, so each module has its first place by its turn.
  for (const auto* module : std::views::reverse(graph.modules)) {
    auto& place = first_places_[module];
    if (!place) place = &places_.emplace_back(Place{module, module->scope});
    for (const auto* import : module->imports) imported(*place, *import);
  }
}

Instances::Place& Instances::imported(Place& importer, const manifest::Import& import) {
  auto& place = importer.imports[&import];
  if (place) return *place;
  auto& first = first_places_[import.target];
  // A built-in module has one instance in an application.
  place = first && import.target->is_builtin()
              ? first
              : &places_.emplace_back(Place{import.target, import.target->scope});
  if (!first) first = place;
  return *place;
}

// The alias in `written` says which instance of a library that is imported twice defines the kind.
Instances::Place& Instances::defining_place(Place& from, const manifest::Kind& kind,
                                            std::string_view written) {
  Place* module = &module_place(from);
  if (const auto* import = module->module->find_import(written.substr(0, written.find('.')))) {
    module = &imported(*module, *import);
  }
  return module->module == kind.module ? *module : first_place_of(*kind.module);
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

// Null for a kind that uses itself, which would never end.
Instances::Place* Instances::open_inner_place(const manifest::Scope* scope, Place& definer, const Layer& self,
                                              const Place& user) {
  if (!scope) return nullptr;
  for (const Place* outer = &user; outer; outer = outer->user) {
    if (outer->scope == scope) return nullptr;
  }
  return &places_.emplace_back(Place{definer.module, scope, &definer, &self, &user, &instances_.back()});
}

const Instances::Instance* Instances::make(Place& place, const manifest::Resource& resource) {
  if (instances_.size() >= limit_) return nullptr;
  Instance& instance =
      instances_.emplace_back(Instance{.index = instances_.size(), .resource = &resource, .place = &place});
  place.instances[&resource] = &instance;
  auto& layers = instance.layers;
  layers.push_back(&layers_.emplace_back(Layer{{resource.config, place.self}, &place}));

  const manifest::Kind* kind = resource.kind;
  Place* definer = &defining_place(place, *kind, resource.kind_node ? resource.kind_node->text() : "");
  while (!kind->body && kind->controllers.empty() && kind->parent && !kind->parent->is_abstract) {
    if (kind->base) {
      Place* inline_place = open_inner_place(kind->base_scope, *definer, *layers.back(), place);
      layers.push_back(
          &layers_.emplace_back(Layer{{kind->base, layers.back()}, inline_place ? inline_place : definer}));
    }
    definer = &defining_place(*definer, *kind->parent, kind->document->text_of("extends"));
    kind = kind->parent;
  }
  instance.implementation = kind;
  instance.body = open_inner_place(kind->body, *definer, *layers.back(), place);
  return &instance;
}

Instances::Part Instances::forwarded(Part part) {
  const auto path = part.node && part.layer->self ? part.node->self_path() : std::nullopt;
  if (!path) return part;
  Part source = whole_of(*part.layer->self_layer());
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

bool Instances::comes_from_base(const Instance& instance) {
  for (const Place* place = instance.place; place; place = place->user) {
    if (place->scope->kind && place->scope->kind->base_scope == place->scope) return true;
  }
  return false;
}

const Instances::Instance* Instances::follow_keys(const Instance& instance,
                                                  const std::vector<manifest::LayerPath>& keys) {
  for (const auto& [layer, path] : keys) {
    Part part = whole_of(*instance.layers[layer]);
    for (const auto& name : path) {
      if (const auto* target = target_of(part)) part = whole_of(*target->layers.back());
      part = member_of(part, name);
    }
    if (const auto* key = target_of(part)) return key;
  }
  return nullptr;
}

}  // namespace ebb::check
