// The forms of the three zone annotations. What they come to for a resource is in resource_zones.hpp.
//
// A reader that is given Diagnostics reports there what is malformed. Every reader leaves it out.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "ebb/zone.hpp"
#include "manifest/diagnostic.hpp"
#include "manifest/graph.hpp"

namespace ebb::manifest {

inline constexpr std::string_view kProvidesZone = "x-telo-provides-zone";
inline constexpr std::string_view kRequiresZone = "x-telo-requires-zone";
inline constexpr std::string_view kViolatesZone = "x-telo-violates-zone";

/// The fields that lead from a resource's config to a reference: {"transaction", "connection"}. Where one
/// before the last holds a reference, the next is a field of its target's config.
using KeyPath = std::vector<std::string>;

struct ProvidedZone {
  const Node* annotation = nullptr;
  /// Empty, or leading to no reference: the zone is uncorrelated.
  KeyPath key;
  /// Each attribute with its reason.
  Map attributes;
};

struct RequiredZone {
  const Node* annotation = nullptr;
  /// Null if the name resolves to no kind.
  const Kind* zone = nullptr;
  /// The first that leads to a reference gives the key. If none does, any zone of the kind will do.
  std::vector<KeyPath> keys;
  std::string reason;
  /// What the zone must declare.
  std::vector<std::string> attributes;
};

// These take the annotation's value.
std::optional<ProvidedZone> read_provided_zone(const Node& annotation, Diagnostics* diagnostics = nullptr);
std::optional<RequiredZone> read_required_zone(const Node& annotation, Diagnostics* diagnostics = nullptr);
/// Each attribute that cannot be honoured, with the reason.
Map read_violated_attributes(const Node& annotation, Diagnostics* diagnostics = nullptr);

/// What InvokeContext::with_zone takes, for a zone that a resource of `provider` opens.
ZoneDeclaration declare_zone(const Kind& provider, Map attributes);

}  // namespace ebb::manifest
