#include <set>

#include <fmt/format.h>

#include "check/calls/passes.hpp"

namespace ebb::check {

void check_zone_violations(const CallGraph& calls, manifest::Diagnostics& diagnostics) {
  std::set<std::string> violated;
  for (const auto& vertex : calls.vertices()) {
    for (const auto& entry : vertex.violates) violated.emplace(entry.key.as_string());
  }
  for (const auto& attribute : violated) {
    const Containment zones{calls,
                            [&](const Region& region) { return region.zone.attributes.contains(attribute); }};
    for (const auto& inside : zones.contents()) {
      const Value* rebuttal = inside.vertex->violates.find(attribute);
      if (!rebuttal) continue;
      const auto provider = inside.region->provider->describe();
      const auto promise = inside.region->zone.attributes.find(attribute)->as_string();
      auto& diagnostic = diagnostics.error(
          "ZONE_ATTRIBUTE_VIOLATED", inside.vertex->resource->position,
          fmt::format("{} runs inside {}, whose zone declares '{}' ({}), and cannot honour it: {}",
                      inside.vertex->describe(), provider, attribute, promise, rebuttal->as_string()));
      diagnostic.with_label(fmt::format("cannot honour '{}'", attribute))
          .with_help(fmt::format("call '{}' before or after {}, not from its body",
                                 inside.vertex->resource->name, provider));
      zones.add_path(diagnostic, inside);
    }
  }
}

}  // namespace ebb::check
