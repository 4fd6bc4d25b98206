// Carries each requirement from callee to caller until a zone discharges it or an edge loses it.
// Resources that need the same zone travel together, so each distinct need crosses an edge at most once.
#include <map>
#include <unordered_map>

#include <fmt/format.h>

#include "check/calls/passes.hpp"
#include "check/separate_run.hpp"

namespace ebb::check {
namespace {

/// A vertex whose callers must provide a zone, with the shortest way down to who needs it.
struct OpenNeed {
  const Vertex* vertex = nullptr;
  const Vertex* requirer = nullptr;
  const Need* need = nullptr;
  /// The first hop of that way and where it leads. Null at the requirer.
  const Edge* edge = nullptr;
  const OpenNeed* below = nullptr;
  std::size_t hops = 0;
  /// A zone on the way that is of the right kind, but on another key. May be null.
  const Region* near_miss = nullptr;
};

std::string describe_need(const OpenNeed& open) {
  const Need& need = *open.need;
  auto text =
      fmt::format("{} requires a {} zone", open.requirer->describe(), need.required.zone->canonical_name);
  if (!need.key) return text;
  const auto& key = *need.key->resource;
  return text + fmt::format(" on {} '{}'", key.kind->canonical_name, key.name);
}

std::string quote_reason(const Need& need) {
  return need.required.reason.empty() ? "" : fmt::format(": {}", need.required.reason);
}

/// "main -> inner -> write".
std::string describe_way(const OpenNeed& open) {
  std::vector<std::string_view> names;
  for (const auto* step = &open; step->below && names.size() < kMaxShownHops; step = step->below) {
    names.push_back(step->vertex->resource->name);
  }
  if (names.size() < open.hops) names.emplace_back("...");
  names.push_back(open.requirer->resource->name);
  return fmt::to_string(fmt::join(names, " -> "));
}

void add_way_down(manifest::Diagnostic& diagnostic, const OpenNeed& open) {
  std::size_t shown = 0;
  for (const auto* step = &open; step->below && shown < kMaxShownHops; step = step->below, ++shown) {
    diagnostic.with_note(step->edge->site->position, describe_hop(*step->edge));
  }
  const auto skipped = shown < open.hops ? fmt::format("{} calls further down, ", open.hops - shown) : "";
  diagnostic.with_note(open.need->position, skipped + describe_need(open));
}

std::string advise_provider(const OpenNeed& open) {
  const Need& need = *open.need;
  if (const Region* zone = open.near_miss) {
    return fmt::format("the zone of {} is {}; make it and '{}' refer to the same resource",
                       zone->provider->describe(),
                       zone->key ? fmt::format("on '{}'", zone->key->resource->name) : "uncorrelated",
                       open.requirer->resource->name);
  }
  return fmt::format("reach '{}' through the body of a {}{}", open.vertex->resource->name,
                     need.required.zone->canonical_name,
                     need.key ? fmt::format(" on '{}'", need.key->resource->name) : "");
}

std::string describe_clearing(const Edge& edge) {
  if (edge.separate_run)
    return fmt::format("a detached run ({}) started", reason_for_separate_run(*edge.separate_run));
  if (edge.uses.trigger_inbound) return "an inbound trigger registration";
  if (edge.uses.detached) return "a detached dispatch";
  const auto* reason = edge.site->field->keyword(kFreshContext);
  return reason ? fmt::format("a call apart from its caller ({})", reason->text()) : "the start of a service";
}

/// For each vertex, whether a boot target, an export or an inbound trigger leads to it.
std::vector<bool> find_started(const CallGraph& calls) {
  std::vector<const Vertex*> pending;
  for (const auto& [name, vertex] : calls.exports()) pending.push_back(vertex);
  for (const Edge& edge : calls.edges()) {
    if (!edge.caller->resource || edge.uses.trigger_inbound) pending.push_back(edge.callee);
  }
  std::vector<bool> started(calls.vertices().size());
  while (!pending.empty()) {
    const Vertex& vertex = *pending.back();
    pending.pop_back();
    if (started[vertex.id]) continue;
    started[vertex.id] = true;
    for (const Edge* edge : vertex.callees) pending.push_back(edge->callee);
  }
  return started;
}

class RequirementWalk {
 public:
  RequirementWalk(const CallGraph& calls, manifest::Diagnostics& diagnostics)
      : diagnostics_{diagnostics}, started_{find_started(calls)}, last_walk_(calls.vertices().size()) {
    for (const auto& [name, vertex] : calls.exports()) exports_.emplace(vertex, name);
  }

  /// `requirers` all need the same zone, key and attributes.
  void walk(const std::vector<OpenNeed>& requirers) {
    ++walks_;
    open_.clear();
    for (const auto& requirer : requirers) reach(requirer);
    std::size_t next = 0;
    while (next < open_.size()) {
      const OpenNeed& open = open_[next++];
      check_export(open);
      for (const Edge* edge : open.vertex->callers) cross(*edge, open);
    }
  }

 private:
  void reach(const OpenNeed& open) {
    if (std::exchange(last_walk_[open.vertex->id], walks_) != walks_) open_.push_back(open);
  }

  void cross(const Edge& edge, const OpenNeed& open) {
    const Need& need = *open.need;
    const Region* near_miss = open.near_miss;
    for (const Region* region = edge.region; region; region = region->outer) {
      if (!region->provider->resource->kind->is_a(*need.required.zone)) continue;
      if (!need.key || need.key == region->key) return check_attributes(*region, edge, open);
      if (!near_miss) near_miss = region;
    }
    if (!edge.caller->resource) {
      report_unsatisfied(edge, open, "the application's boot targets, which no zone encloses");
    } else if (edge.transfer() == Transfer::Cleared) {
      report_unsatisfied(edge, open,
                         fmt::format("{} by {}, where it is guaranteed a fresh context",
                                     describe_clearing(edge), edge.caller->describe()));
    } else if (edge.transfer() == Transfer::Unknown) {
      report_deferred(edge, open);
    } else {
      reach({edge.caller, open.requirer, open.need, &edge, &open, open.hops + 1, near_miss});
    }
  }

  void report_unsatisfied(const Edge& edge, const OpenNeed& open, std::string_view origin) {
    constexpr const char* kCode = "ZONE_REQUIREMENT_UNSATISFIED";
    const auto message = fmt::format("{}, but is reached ({}) from {}{}", describe_need(open),
                                     describe_way(open), origin, quote_reason(*open.need));
    // A run that nothing starts does not keep the rest of the application from working.
    const bool is_harmless = edge.separate_run && !started_[edge.caller->id];
    auto& diagnostic = is_harmless ? diagnostics_.warning(kCode, edge.site->position, message)
                                   : diagnostics_.error(kCode, edge.site->position, message);
    diagnostic
        .with_label(edge.separate_run ? "no zone of the run's caller is open here" : "no zone is open here")
        .with_help(advise_provider(open) + (edge.separate_run ? ", inside the run" : ""));
    add_way_down(diagnostic, open);
  }

  void report_deferred(const Edge& edge, const OpenNeed& open) {
    const bool consumer = edge.uses.trigger_consumer;
    auto& diagnostic = diagnostics_.warning(
        "ZONE_REQUIREMENT_DEFERRED", edge.site->position,
        fmt::format("{}, and only running it can tell whether one is open, because {} reaches it ({}) {}{}",
                    describe_need(open), edge.caller->describe(), describe_way(open),
                    consumer ? "when a consumer drains its value" : "through a slot whose `use` is not known",
                    quote_reason(*open.need)));
    diagnostic
        .with_label(consumer ? "whoever drains the value decides the zones" : "this may or may not be a call")
        .with_help((consumer ? "drain the value inside the zone, or " : "declare the slot's `use`, or ") +
                   advise_provider(open));
    add_way_down(diagnostic, open);
  }

  void check_attributes(const Region& region, const Edge& edge, const OpenNeed& open) {
    for (const auto& name : open.need->required.attributes) {
      if (region.zone.attributes.contains(name)) continue;
      auto& diagnostic = diagnostics_.error(
          "ZONE_ATTRIBUTE_MISSING", edge.site->position,
          fmt::format("{} that declares '{}', but the zone that {} opens around it ({}) does not{}",
                      describe_need(open), name, region.provider->describe(), describe_way(open),
                      quote_reason(*open.need)));
      add_way_down(diagnostic.with_label("the zone opens here"), open);
      diagnostic.with_note(region.zone.annotation->position, "what the zone declares")
          .with_help(fmt::format("use a provider that declares '{0}', or add `{0}: <why>` if this one "
                                 "does guarantee it",
                                 name));
    }
  }

  void check_export(const OpenNeed& open) {
    const auto exported = exports_.find(open.vertex);
    const Vertex* key = open.need->key;
    if (exported == exports_.end() || !key || exports_.contains(key)) return;
    auto& diagnostic = diagnostics_.error(
        "ZONE_EXPORT_UNSATISFIABLE", open.vertex->resource->position,
        fmt::format("No importer can call the export '{}' ({}): {}, and '{}' is not exported{}",
                    exported->second, describe_way(open), describe_need(open), key->resource->name,
                    quote_reason(*open.need)));
    diagnostic.with_label("exported, but needs a zone")
        .with_help(fmt::format("export '{}' too, or export instead a {} whose body is '{}'",
                               key->resource->name, open.need->required.zone->canonical_name,
                               open.vertex->resource->name));
    add_way_down(diagnostic, open);
  }

  manifest::Diagnostics& diagnostics_;
  std::vector<bool> started_;
  std::unordered_map<const Vertex*, std::string> exports_;
  std::deque<OpenNeed> open_;
  std::size_t walks_ = 0;
  /// For each vertex, the last walk that reached it: a walk costs only what it reaches.
  std::vector<std::size_t> last_walk_;
};

}  // namespace

void check_zone_requirements(const CallGraph& calls, manifest::Diagnostics& diagnostics) {
  using SameNeed = std::tuple<const manifest::Kind*, const Vertex*, std::vector<std::string>>;
  std::map<SameNeed, std::size_t> places;
  std::vector<std::vector<OpenNeed>> groups;
  for (const auto& vertex : calls.vertices()) {
    for (const auto& need : vertex.needs) {
      const auto [place, added] =
          places.try_emplace({need.required.zone, need.key, need.required.attributes}, groups.size());
      if (added) groups.emplace_back();
      groups[place->second].push_back({&vertex, &vertex, &need});
    }
  }
  RequirementWalk walk{calls, diagnostics};
  for (const auto& group : groups) walk.walk(group);
}

}  // namespace ebb::check
