#include "kernel/zone_slots.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "kernel/instance.hpp"
#include "kernel/passage.hpp"
#include "kernel/place.hpp"
#include "schema/schema.hpp"

namespace ebb::kernel {
namespace {

Config part_named(const Config& whole, const std::string& name) {
  if (!whole.is_list()) return whole[name];
  const std::vector<Config> items = whole.items();
  for (std::size_t index = 0; index < items.size(); ++index) {
    if (std::to_string(index) == name) return items[index];
  }
  return {};
}

/// Nobody, if no path leads to a reference. Throws Pending if a resource on the way has not been created.
ResourceHandle resolve_key(const Instance& instance, const std::vector<manifest::LayerPath>& keys) {
  for (const auto& [layer, path] : keys) {
    Config place = instance.lineage().layer(layer);
    for (const std::string& name : path) {
      place = part_named(place.is_ref() ? Instance::of(place.ref()).config() : place, name);
    }
    if (place.is_ref()) return place.ref().handle();
  }
  return {};
}

/// A controller names a place by a JSON pointer, whose first slash it may leave out.
manifest::KeyPath path_named(std::string_view place) {
  if (place.starts_with('/')) place.remove_prefix(1);
  return place.empty() ? manifest::KeyPath{} : schema::split_pointer(fmt::format("/{}", place));
}

Error annotation_missing(const Instance& instance, std::string_view field, std::string_view annotation) {
  return {
      "ERR_ZONE_ANNOTATION_MISSING",
      fmt::format("the controller of {} relies on {} at {}, but its kind's schema has none there",
                  instance.locate(), annotation, field.empty() ? "the root" : fmt::format("'{}'", field))};
}

}  // namespace

SlotZone::SlotZone(const Instance& provider, manifest::Provision provision)
    : provider_{provider},
      provision_{std::move(provision)},
      declaration_{std::make_shared<ZoneDeclaration>(
          manifest::declare_zone(*provider.declaration().kind, provision_.attributes))} {}

InvokeContext SlotZone::open_in(const InvokeContext& context) const {
  return context.with_zone(declaration_, provider_.self(),
                           key_.get([&] { return resolve_key(provider_, provision_.keys); }));
}

ZoneNeed::ZoneNeed(const Instance& requirer, manifest::Requirement requirement)
    : requirer_{requirer}, requirement_{std::move(requirement)} {
  if (requirement_.required.zone) return;
  throw Error{"ERR_ZONE_UNRESOLVED",
              fmt::format("{}: the zone that {} requires is of no known kind",
                          place_of(requirement_.required.annotation->position), requirer.locate())};
}

const ZoneRequirement& ZoneNeed::wanted() const {
  return wanted_.get([&] {
    return ZoneRequirement{requirement_.required.zone->canonical_name,
                           resolve_key(requirer_, requirement_.keys), requirement_.required.reason};
  });
}

const std::string* ZoneNeed::missing_attribute(const ZoneEntry& zone, const InvokeContext& context) const {
  if (requirement_.required.attributes.empty()) return nullptr;
  const std::vector<ZoneAttributes> open = context.zone_attributes();
  const Map& declared = std::ranges::find(open, &zone, &ZoneAttributes::entry)->attributes;
  for (const std::string& attribute : requirement_.required.attributes) {
    if (!declared.contains(attribute)) return &attribute;
  }
  return nullptr;
}

const ZoneEntry* ZoneNeed::find_in(const InvokeContext& context) const {
  const ZoneEntry* zone = context.find_zone(wanted());
  return zone && !missing_attribute(*zone, context) ? zone : nullptr;
}

const ZoneEntry& ZoneNeed::require_in(const InvokeContext& context) const {
  const ZoneRequirement& requirement = wanted();
  const ResourceHandle& requirer = requirer_.self();
  const ZoneEntry& zone = context.require_zone(requirement, requirer);
  const std::string* missing = missing_attribute(zone, context);
  if (!missing) return zone;
  std::string message = fmt::format("{} '{}': the {} zone of '{}'", requirer.kind(), requirer.name(),
                                    requirement.kind, zone.provider.name());
  if (requirement.key) message += fmt::format(" on {} '{}'", requirement.key.kind(), requirement.key.name());
  message += fmt::format(" does not declare '{}'", *missing);
  if (!requirement.reason.empty()) message += ": " + requirement.reason;
  throw Error{"ERR_ZONE_REQUIRED", message};
}

ZoneSlots::ZoneSlots(const Instance& instance, const manifest::Kind& implementer)
    : instance_{instance}, implementer_{implementer} {
  const manifest::Kind& kind = *instance.declaration().kind;
  if (&kind == &implementer && !kind.body) return;
  const Self* self = instance.scope().self();
  auto [provisions, requirements, violations] = manifest::resolve_zones(
      kind, implementer, {instance.declaration().config, self ? self->written : nullptr});
  for (manifest::Provision& provision : provisions) {
    if (provision.keeper == manifest::Keeper::Kernel) slots_.emplace_back(instance, std::move(provision));
  }
  for (manifest::Requirement& requirement : requirements) {
    if (requirement.keeper == manifest::Keeper::Kernel) needs_.emplace_back(instance, std::move(requirement));
  }
  for (manifest::Violation& violation : violations) {
    if (violation.keeper == manifest::Keeper::Kernel) violations_.push_back(std::move(violation));
  }
}

Config ZoneSlots::with_slots(Config root, std::size_t layer) const {
  manifest::SlotTrail<SlotZone> trail;
  for (const SlotZone& zone : slots_) {
    if (zone.slot().layer == layer) trail.add(zone, zone.slot().path);
  }
  Passage::prepend(std::move(trail), root);
  return root;
}

void ZoneSlots::enforce(const InvokeContext& context) const {
  for (const ZoneNeed& need : needs_) need.require_in(context);
  if (violations_.empty()) return;
  for (const auto& [zone, attributes] : context.zone_attributes()) {
    for (const auto& [attribute, rebuttal, keeper] : violations_) {
      const Value* promise = attributes.find(attribute);
      if (!promise) continue;
      throw Error{
          "ERR_ZONE_ATTRIBUTE_VIOLATED",
          fmt::format("{} is called inside {} '{}', whose zone declares '{}' ({}), and cannot honour it: {}",
                      instance_.declaration().describe(), zone->kind, zone->provider.name(), attribute,
                      promise->as_string(), rebuttal)};
    }
  }
}

const SlotZone& ZoneSlots::provision(std::string_view slot) {
  const std::lock_guard lock{mutex_};
  if (const auto known = provisions_.find(slot); known != provisions_.end()) return known->second;
  auto provision =
      manifest::controller_provision(*instance_.declaration().kind, implementer_, path_named(slot));
  if (!provision) throw annotation_missing(instance_, slot, manifest::kProvidesZone);
  return provisions_.try_emplace(std::string{slot}, instance_, *std::move(provision)).first->second;
}

const ZoneNeed& ZoneSlots::requirement(std::string_view field) {
  const std::lock_guard lock{mutex_};
  if (const auto known = requirements_.find(field); known != requirements_.end()) return known->second;
  auto requirement =
      manifest::controller_requirement(*instance_.declaration().kind, implementer_, path_named(field));
  if (!requirement) throw annotation_missing(instance_, field, manifest::kRequiresZone);
  return requirements_.try_emplace(std::string{field}, instance_, *std::move(requirement)).first->second;
}

}  // namespace ebb::kernel
