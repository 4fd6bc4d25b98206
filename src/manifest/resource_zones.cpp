#include "manifest/resource_zones.hpp"

#include <algorithm>
#include <ranges>
#include <span>

#include "manifest/fields.hpp"

namespace ebb::manifest {
namespace {

/// One kind's annotation at one place.
struct Declared {
  const Node* annotation = nullptr;
  Keeper keeper = Keeper::Kernel;
};

const Node* own_annotation(const Kind& kind, const KeyPath& path, std::string_view name) {
  const Node* schema = kind.document->find("schema");
  if (!schema || !schema->is_map()) return nullptr;
  Field field = root_field(*schema);
  for (const std::string& part : path) field = inner_field(field, part);
  return field.keyword(name);
}

/// A key starts at the map that holds the annotated field, or else at the config's root.
void add_key(const KeyPath& key, const LayerPath& annotated, std::vector<LayerPath>& keys) {
  if (annotated.path.size() > 1) {
    LayerPath& beside = keys.emplace_back(annotated);
    beside.path.pop_back();
    beside.path.insert(beside.path.end(), key.begin(), key.end());
  }
  keys.push_back({annotated.layer, key});
}

/// The annotations of a kind and its ancestors, by the places that they speak of.
class Ancestry {
 public:
  Ancestry(const Kind& kind, const Kind& implementer) : kind_{kind}, implementer_{implementer} {
    for (const Kind* heir = &kind; heir != &implementer; heir = heir->parent) {
      heirs_.push_back({heir, bases_.size()});
      if (heir->base) bases_.push_back(heir);
    }
  }

  std::size_t last_layer() const { return bases_.size(); }
  /// Of a layer after the first.
  const Node& base_of(std::size_t layer) const { return *bases_[layer - 1]->base; }
  const Field& field_of(std::size_t layer) const {
    return layer == 0 ? *kind_.field : *bases_[layer - 1]->parent->field;
  }

  /// The implementer's first, then those of the kinds that inherit from it, the resource's own last.
  std::vector<Declared> declared_at(const LayerPath& place, std::string_view name) const {
    std::vector<Declared> found;
    if (const Node* own = place.layer == last_layer() ? implementers(place.path, name) : nullptr) {
      found.push_back({own, implementer_.body ? Keeper::Kernel : Keeper::Controller});
    }
    for (const auto& [kind, layer] : std::views::reverse(heirs_)) {
      const Node* added = layer == place.layer ? own_annotation(*kind, place.path, name) : nullptr;
      if (added) found.push_back({added, Keeper::Kernel});
    }
    return found;
  }

  /// The place in the layer before that a `base` passes on to `place`, if there is one.
  std::optional<LayerPath> source_of(const LayerPath& place) const {
    const Node* node = place.layer > 0 ? &base_of(place.layer) : nullptr;
    for (auto rest = place.path.begin(); node; ++rest) {
      if (auto source = node->self_path()) {
        source->insert(source->end(), rest, place.path.end());
        return LayerPath{place.layer - 1, *std::move(source)};
      }
      if (rest == place.path.end()) break;
      node = node->is_list() ? node->at(*rest) : node->find(*rest);
    }
    return std::nullopt;
  }

  /// A slot and the fields that `base` passes on to it open one zone between them.
  std::optional<Provision> provision_at(const LayerPath& slot) const {
    Provision provision{slot};
    for (std::optional place = slot; place; place = source_of(*place)) {
      for (const auto& [annotation, keeper] : declared_at(*place, kProvidesZone)) {
        const std::optional<ProvidedZone> zone = read_provided_zone(*annotation);
        if (!zone) continue;
        if (!provision.annotation) provision.keeper = keeper;
        provision.annotation = annotation;
        if (!zone->key.empty()) add_key(zone->key, *place, provision.keys);
        for (const auto& [attribute, reason] : zone->attributes) provision.attributes.set(attribute, reason);
      }
      if (!provision.annotation) return std::nullopt;
    }
    return provision;
  }

  std::vector<Requirement> requirements_at(const LayerPath& field) const {
    std::vector<Requirement> requirements;
    for (const auto& [annotation, keeper] : declared_at(field, kRequiresZone)) {
      std::optional<RequiredZone> required = read_required_zone(*annotation);
      if (!required) continue;
      Requirement requirement{.field = field, .required = *std::move(required), .keeper = keeper};
      for (const KeyPath& key : requirement.required.keys) add_key(key, field, requirement.keys);
      requirements.push_back(std::move(requirement));
    }
    return requirements;
  }

  /// Unlike the other two, these add up along the whole of `extends`. The nearest come first.
  std::vector<Violation> violations() const {
    std::vector<Violation> violations;
    Keeper keeper = Keeper::Kernel;
    for (const Kind* kind = &kind_; kind; kind = kind->parent) {
      if (kind == &implementer_ && !kind->body) keeper = Keeper::Controller;
      const Node* annotation =
          kind->field->keyword(kViolatesZone) ? own_annotation(*kind, {}, kViolatesZone) : nullptr;
      if (!annotation) continue;
      for (const auto& [attribute, reason] : read_violated_attributes(*annotation)) {
        violations.push_back({std::string{attribute.as_string()}, std::string{reason.as_string()}, keeper});
      }
    }
    return violations;
  }

 private:
  struct Heir {
    const Kind* kind;
    std::size_t layer;
  };

  const Node* implementers(const KeyPath& path, std::string_view name) const {
    for (const Kind* kind = &implementer_; kind; kind = kind->parent) {
      // A controller keeps its own state on the zones that it opens, so no template can stand in for it.
      if (name == kProvidesZone && implementer_.body && !kind->body && !kind->is_abstract) continue;
      if (const Node* annotation = own_annotation(*kind, path, name)) return annotation;
    }
    return nullptr;
  }

  const Kind& kind_;
  const Kind& implementer_;
  /// The kinds that inherit the implementation, the resource's own first, and those of them with a `base`.
  std::vector<Heir> heirs_;
  std::vector<const Kind*> bases_;
};

struct WrittenPart {
  /// Null if it is not set.
  const Node* node = nullptr;
  const WrittenConfig* config = nullptr;
};

/// For `self.a.b`, the part that it stands for; any other part as it is.
WrittenPart written_source(WrittenPart part) {
  const auto path = part.node && part.config->self ? part.node->self_path() : std::nullopt;
  if (!path) return part;
  WrittenPart source = written_source({part.config->self->root, part.config->self});
  for (const std::string& name : *path) {
    if (source.node) source = written_source({source.node->find(name), source.config});
  }
  return source;
}

/// Finds the annotated places that a resource sets.
class AnnotationWalk {
 public:
  AnnotationWalk(const Ancestry& ancestry, ResourceZones& zones) : ancestry_{ancestry}, zones_{zones} {}

  /// Later layers go first, since their slots take in the fields that are passed on to them.
  void walk_from(std::size_t layer, const WrittenConfig& config) {
    if (layer < ancestry_.last_layer()) walk_from(layer + 1, {&ancestry_.base_of(layer + 1), &config});
    place_ = {layer, {}};
    add_requirements(nullptr);
    walk_parts(written_source({config.root, &config}), ancestry_.field_of(layer));
  }

 private:
  void walk_parts(WrittenPart whole, const Field& field) {
    // The grammar of steps has no annotation.
    if (!whole.node || field.is_fragment("Step")) return;
    for (const Node* part : whole.node->children) {
      place_.path.push_back(name_in_path(*part));
      // What came through `self` was marked by another kind's schema.
      if (whole.node->field == &field) {
        visit({part, whole.config}, *part->field);
      } else {
        visit({part, whole.config}, inner_field(field, place_.path.back()));
      }
      place_.path.pop_back();
    }
  }

  void visit(WrittenPart written, const Field& field) {
    if (field.schemas.empty() && field.alternatives.empty()) return;
    const WrittenPart source = written_source(written);
    if (!source.node || (source.node->is_constant && source.node->value.is_null())) return;
    if (field.keyword(kProvidesZone)) add_provision(*written.node);
    if (field.keyword(kRequiresZone) && !source.node->is_default) add_requirements(written.node);
    walk_parts(source, field);
  }

  void add_provision(const Node& node) {
    if (std::ranges::find(taken_in_, place_) != taken_in_.end()) return;
    std::optional<Provision> provision = ancestry_.provision_at(place_);
    if (!provision) return;
    provision->node = &node;
    zones_.provisions.push_back(*std::move(provision));
    for (auto source = ancestry_.source_of(place_); source; source = ancestry_.source_of(*source)) {
      taken_in_.push_back(*source);
    }
  }

  void add_requirements(const Node* node) {
    for (Requirement& requirement : ancestry_.requirements_at(place_)) {
      requirement.node = node;
      zones_.requirements.push_back(std::move(requirement));
    }
  }

  const Ancestry& ancestry_;
  ResourceZones& zones_;
  LayerPath place_;
  std::vector<LayerPath> taken_in_;
};

}  // namespace

ResourceZones resolve_zones(const Kind& kind, const Kind& implementer, const WrittenConfig& config) {
  const Ancestry ancestry{kind, implementer};
  ResourceZones zones{.violations = ancestry.violations()};
  AnnotationWalk{ancestry, zones}.walk_from(0, config);
  return zones;
}

std::optional<Provision> controller_provision(const Kind& kind, const Kind& implementer,
                                              const KeyPath& slot) {
  const Ancestry ancestry{kind, implementer};
  std::optional<Provision> provision = ancestry.provision_at({ancestry.last_layer(), slot});
  return provision && provision->keeper == Keeper::Controller ? provision : std::nullopt;
}

std::optional<Requirement> controller_requirement(const Kind& kind, const Kind& implementer,
                                                  const KeyPath& field) {
  const Ancestry ancestry{kind, implementer};
  for (Requirement& requirement : ancestry.requirements_at({ancestry.last_layer(), field})) {
    if (requirement.keeper == Keeper::Controller) return std::move(requirement);
  }
  return std::nullopt;
}

std::string name_in_path(const Node& node) {
  return node.parent && node.parent->is_list() ? std::to_string(node.index) : node.key;
}

}  // namespace ebb::manifest
