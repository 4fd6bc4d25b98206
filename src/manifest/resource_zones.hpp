// What the zone annotations along a kind's `extends` come to. The checker and the kernel both read this.
//
// The *implementer* is the kind that has the controller or the template. At each place, its annotation
// counts, or else that of its nearest ancestor. A kind that inherits the implementation cannot change what
// that does, so its annotations only add.
//
// A resource has one *layer* of config for itself, and one more for each `base` on the way to the
// implementer. An annotation, with its keys, speaks of the layer that its own schema governs.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "manifest/zones.hpp"

namespace ebb::manifest {

/// A place in one of a resource's layers. Its own config is layer 0.
struct LayerPath {
  std::size_t layer = 0;
  /// An item of a list goes by its index.
  KeyPath path;

  bool operator==(const LayerPath&) const = default;
};

/// Who acts on an annotation at run time: the kernel does wherever no controller can know of it.
enum class Keeper : std::uint8_t { Controller, Kernel };

struct Provision {
  LayerPath slot;
  /// The slot as written. Null where it was looked up by its path alone.
  const Node* node = nullptr;
  /// The nearest of the annotations that make it up.
  const Node* annotation = nullptr;
  /// The first that leads to a reference gives the key. If none does, the zone is uncorrelated.
  std::vector<LayerPath> keys{};
  /// Each attribute with its reason.
  Map attributes{};
  Keeper keeper = Keeper::Kernel;
};

struct Requirement {
  /// Its path is empty for the schema's root.
  LayerPath field;
  /// The field as written. Null for the root, and where it was looked up by its path alone.
  const Node* node = nullptr;
  RequiredZone required;
  /// As for a Provision.
  std::vector<LayerPath> keys{};
  Keeper keeper = Keeper::Kernel;
};

struct Violation {
  std::string attribute;
  std::string reason;
  Keeper keeper = Keeper::Kernel;
};

/// Of the fields, only those that the resource sets count.
struct ResourceZones {
  std::vector<Provision> provisions;
  std::vector<Requirement> requirements;
  std::vector<Violation> violations;
};

/// A config as written, with the one that `self` stands for in it, which may be null.
struct WrittenConfig {
  const Node* root = nullptr;
  const WrittenConfig* self = nullptr;
};

/// `implementer` is `kind` or an ancestor, and `config` is a resource's own.
ResourceZones resolve_zones(const Kind& kind, const Kind& implementer, const WrittenConfig& config);

// What a controller means by a path in the config that it is given, whether or not that place is set.
std::optional<Provision> controller_provision(const Kind& kind, const Kind& implementer, const KeyPath& slot);
std::optional<Requirement> controller_requirement(const Kind& kind, const Kind& implementer,
                                                  const KeyPath& field);

/// The name of a part of a config in a path.
std::string name_in_path(const Node& node);

}  // namespace ebb::manifest
