// What the attributes `idempotent` and `replayed` forbid inside their zones.
#include <algorithm>
#include <unordered_set>

#include <fmt/format.h>

#include "cel/references.hpp"
#include "check/calls/passes.hpp"

namespace ebb::check {
namespace {

constexpr std::string_view kIdempotent = "idempotent";
constexpr std::string_view kReplayed = "replayed";

Containment inside_attribute(const CallGraph& calls, std::string_view attribute) {
  return {calls, [attribute](const Region& region) { return region.zone.attributes.contains(attribute); }};
}

// These findings tell of what a crash could do, and the manifest runs rightly until then. Ebb has accepted
// such manifests where a template or a `base` hid the zone or the way into it, so there they are warnings.

manifest::Severity severity_in(const Region& region) {
  const bool is_hidden = region.is_passed_on || region.provider->comes_from_base;
  return is_hidden ? manifest::Severity::Warning : manifest::Severity::Error;
}

manifest::Severity severity_at(const Containment& zones, const Containment::Inside& inside) {
  for (const Containment::Inside* hop = &inside; hop; hop = zones.caller_of(*hop)) {
    if (hop->vertex->comes_from_base) return manifest::Severity::Warning;
  }
  return severity_in(*inside.region);
}

/// A resource that needs a replayed zone records its own result there, which pins it.
bool records_itself(const Vertex& vertex) {
  return std::ranges::any_of(vertex.needs, [](const Need& need) {
    return std::ranges::find(need.required.attributes, kReplayed) != need.required.attributes.end();
  });
}

bool is_in_separate_run(const CallGraph& calls, const manifest::Node& node, const manifest::Node& root) {
  for (const manifest::Node* above = &node; above && above != &root; above = above->parent) {
    if (calls.is_separate_run(*above)) return true;
  }
  return false;
}

/// Calls `explain` with each diagnostic that it adds.
void report_nondeterminism(const CallGraph& graph, const manifest::Node& root, const Region& region,
                           manifest::Diagnostics& diagnostics,
                           const std::function<void(manifest::Diagnostic&)>& explain) {
  root.for_each([&](const manifest::Node& node) {
    for (const auto& expression : node.expressions) {
      const auto calls = cel::nondeterministic_calls(expression.ast);
      if (calls.empty() || is_in_separate_run(graph, node, root)) continue;
      explain(
          diagnostics
              .error("DURABLE_NONDETERMINISM", expression.position,
                     fmt::format("'{}()' gives another value each time, but runs inside {}, whose zone is "
                                 "declared idempotent: {}",
                                 calls.front()->name, region.provider->describe(),
                                 region.zone.attributes.find(kIdempotent)->as_string()))
              .with_help("compute the value before the zone, and pass it in"));
    }
  });
}

void check_determinism(const CallGraph& calls, manifest::Diagnostics& diagnostics) {
  std::unordered_set<const manifest::Node*> seen;
  for (const auto& edge : calls.edges()) {
    for (const Region* region = edge.region; region; region = region->outer) {
      if (!region->zone.attributes.contains(kIdempotent) || !seen.insert(region->slot).second) continue;
      report_nondeterminism(
          calls, *region->slot, *region, diagnostics,
          [&](manifest::Diagnostic& diagnostic) { diagnostic.severity = severity_in(*region); });
    }
  }
  const auto zones = inside_attribute(calls, kIdempotent);
  for (const auto& inside : zones.contents()) {
    if (records_itself(*inside.vertex)) continue;
    report_nondeterminism(calls, *inside.vertex->resource->config, *inside.region, diagnostics,
                          [&](manifest::Diagnostic& diagnostic) {
                            diagnostic.severity = severity_at(zones, inside);
                            zones.add_path(diagnostic, inside);
                          });
  }
}

bool declares_stream(const Value& schema) {
  const auto& type = schema["x-telo-type"];
  if (type == "Telo.Stream" || type["name"] == "Telo.Stream") return true;
  return schema["properties"].is_map() &&
         std::ranges::any_of(schema["properties"].as_map(), declares_stream, &Map::Entry::value);
}

bool opens_replayed_zone(const Edge& edge) {
  for (const Region* region = edge.region; region; region = region->outer) {
    if (region->zone.attributes.contains(kReplayed)) return true;
  }
  return false;
}

void check_replay(const CallGraph& calls, manifest::Diagnostics& diagnostics) {
  const auto zones = inside_attribute(calls, kReplayed);
  for (const auto& inside : zones.contents()) {
    const auto run = inside.region->provider->describe();
    for (const Edge* edge : inside.vertex->callees) {
      // Starting another durable run is the way to do work apart.
      if (!edge->uses.detached || edge->separate_run || opens_replayed_zone(*edge)) continue;
      auto& diagnostic = diagnostics.error(
          "DURABLE_DETACH_FORBIDDEN", edge->site->position,
          fmt::format(
              "{} detaches {} inside the durable region of {}: the step would be recorded as done while "
              "its work could still be lost",
              inside.vertex->describe(), edge->callee->describe(), run));
      diagnostic.severity =
          edge->callee->comes_from_base ? manifest::Severity::Warning : severity_at(zones, inside);
      zones.add_path(diagnostic.with_help("start another durable run for that work"), inside);
    }
    const auto* output = inside.vertex->resource->output_type;
    if (!output || !declares_stream(output->schema) || inside.edge->site->key != "invoke") continue;
    auto& diagnostic = diagnostics.warning(
        "DURABLE_UNJOURNALABLE_RESULT", inside.edge->site->position,
        fmt::format("{} returns a stream, a live value that the journal of {} cannot record",
                    inside.vertex->describe(), run));
    zones.add_path(diagnostic.with_help("read the stream outside the durable run, and pass in plain data"),
                   inside);
  }
}

}  // namespace

void check_durable_regions(const CallGraph& calls, manifest::Diagnostics& diagnostics) {
  check_determinism(calls, diagnostics);
  check_replay(calls, diagnostics);
}

}  // namespace ebb::check
