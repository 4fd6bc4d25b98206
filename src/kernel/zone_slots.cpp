#include "kernel/zone_slots.hpp"

#include <fmt/core.h>

#include "kernel/instance.hpp"
#include "kernel/place.hpp"
#include "manifest/zones.hpp"

namespace ebb::kernel {
namespace {

/// Nobody, if the path leads to no reference.
ResourceHandle resolve_key(Config place, const manifest::KeyPath& path) {
  for (const std::string& field : path) {
    if (place.is_ref()) place = Instance::of(place.ref()).config();
    place = place[field];
  }
  return place.is_ref() ? place.ref().handle() : ResourceHandle{};
}

Error annotation_missing(const Instance& instance, std::string_view field, std::string_view annotation) {
  return {
      "ERR_ZONE_ANNOTATION_MISSING",
      fmt::format("the controller of {} relies on {} at {}, but its kind's schema has none there",
                  instance.locate(), annotation, field.empty() ? "the root" : fmt::format("'{}'", field))};
}

}  // namespace

const ZoneSlots::Provision& ZoneSlots::provision(std::string_view slot) {
  const std::lock_guard lock{mutex_};
  if (const auto known = provisions_.find(slot); known != provisions_.end()) return known->second;
  const auto zone = manifest::provided_zone(instance_.lineage().kind(), slot);
  if (!zone) throw annotation_missing(instance_, slot, manifest::kProvidesZone);
  Provision provision{
      std::make_shared<ZoneDeclaration>(manifest::declare_zone(*instance_.declaration().kind, *zone)),
      resolve_key(instance_.config(), zone->key)};
  return provisions_.emplace(slot, std::move(provision)).first->second;
}

const ZoneRequirement& ZoneSlots::requirement(std::string_view field) {
  const std::lock_guard lock{mutex_};
  if (const auto known = requirements_.find(field); known != requirements_.end()) return known->second;
  const auto zone = manifest::required_zone(instance_.lineage().kind(), field);
  if (!zone) throw annotation_missing(instance_, field, manifest::kRequiresZone);
  if (!zone->zone) {
    throw Error{"ERR_ZONE_UNRESOLVED", fmt::format("{}: the zone that {} requires is of no known kind",
                                                   place_of(zone->annotation->position), instance_.locate())};
  }
  ZoneRequirement requirement{.kind = zone->zone->canonical_name, .reason = zone->reason};
  for (const manifest::KeyPath& path : zone->keys) {
    if (!requirement.key) requirement.key = resolve_key(instance_.config(), path);
  }
  return requirements_.emplace(field, std::move(requirement)).first->second;
}

}  // namespace ebb::kernel
