// Which instance a name in a manifest stands for, through imports, templates and `base` mappings.
// Instances are made when first asked for, so imports that nobody refers through cost nothing.
#pragma once

#include <deque>
#include <unordered_map>

#include "manifest/resource_zones.hpp"

namespace ebb::check {

class Instances {
 public:
  struct Place;

  /// A config, with all that gives its names a meaning.
  struct Layer : manifest::WrittenConfig {
    Place* place = nullptr;

    /// What `self` is. May be null.
    const Layer* self_layer() const { return static_cast<const Layer*>(self); }
  };

  /// A part of a config. Its node is null where there is none.
  struct Part {
    const manifest::Node* node = nullptr;
    const Layer* layer = nullptr;
  };

  struct Instance {
    /// In the order made.
    std::size_t index = 0;
    const manifest::Resource* resource = nullptr;
    /// Its config, then each `base` on the way up. The last is what its controller or template is given.
    std::vector<const Layer*> layers{};
    /// The kind that has the controller or template.
    const manifest::Kind* implementation = nullptr;
    /// Where its template's resources are. Null if it has none.
    Place* body = nullptr;
    Place* place = nullptr;
  };

  /// One instance of a module, or of the resources of a template or a `base`. A `with:` shares the place
  /// around it.
  struct Place {
    const manifest::Module* module = nullptr;
    const manifest::Scope* scope = nullptr;
    /// For a template: the module that defines it, what `self` is, and where its user lives.
    Place* parent = nullptr;
    const Layer* self = nullptr;
    const Place* user = nullptr;
    /// For a template: the instance that it is the body of.
    const Instance* instance = nullptr;
    std::unordered_map<const manifest::Import*, Place*> imports{};
    std::unordered_map<const manifest::Resource*, const Instance*> instances{};
  };

  Instances(const manifest::Graph& graph, std::size_t limit);

  /// It grows as names are resolved.
  const std::deque<Instance>& all() const { return instances_; }
  Place& first_place_of(const manifest::Module& module) { return *first_places_.at(&module); }

  // Each is null where the name does not resolve, or the limit is reached.
  const Instance* find(Place& from, const manifest::Resource* resource,
                       const std::vector<const manifest::Import*>& route = {});
  const Instance* target_of(Part part);
  /// The nearest instance whose `with:` holds `instance`, or the template that makes it.
  const Instance* with_owner_of(const Instance& instance);
  /// True if a `base` declares it in place, or declares what makes it.
  static bool comes_from_base(const Instance& instance);
  /// The first of `keys` that leads to an instance.
  const Instance* follow_keys(const Instance& instance, const std::vector<manifest::LayerPath>& keys);

  /// For `self.a.b`, the part that it stands for; any other part as it is.
  static Part forwarded(Part part);

 private:
  Place& imported(Place& importer, const manifest::Import& import);
  Place& defining_place(Place& from, const manifest::Kind& kind, std::string_view written);
  Place* open_inner_place(const manifest::Scope* scope, Place& definer, const Layer& self, const Place& user);
  const Instance* make(Place& place, const manifest::Resource& resource);

  std::size_t limit_;
  std::deque<Place> places_;
  std::deque<Layer> layers_;
  std::deque<Instance> instances_;
  std::unordered_map<const manifest::Module*, Place*> first_places_;
};

}  // namespace ebb::check
