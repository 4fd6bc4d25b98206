#include "check/calls/call_graph.hpp"

#include <ranges>

#include <fmt/format.h>

namespace ebb::check {
namespace {

/// The kernel starts a Service on a root context, and a slot may say that its controller does the same.
bool starts_afresh(const Edge& edge) {
  return edge.callee->resource->kind->capability == manifest::Capability::Service ||
         edge.site->field->keyword(kFreshContext) != nullptr;
}

}  // namespace

std::string Vertex::describe() const { return resource ? resource->describe() : "the application"; }

Transfer Edge::transfer() const {
  if (uses.detached || uses.trigger_inbound || (uses.call && starts_afresh(*this))) return Transfer::Cleared;
  return uses.call && !uses.trigger_consumer ? Transfer::Kept : Transfer::Unknown;
}

bool Edge::can_keep_context() const { return uses.call && !starts_afresh(*this); }

std::string describe_hop(const Edge& edge) {
  std::string_view verb = edge.caller->resource ? "calls" : "starts";
  if (edge.uses.unknown()) verb = "refers to";
  if (edge.uses.trigger_consumer) verb = "hands its consumer";
  if (edge.uses.trigger_inbound) verb = "registers";
  if (edge.uses.detached) verb = "detaches";
  if (edge.separate_run)
    verb = edge.separate_run == edge.site ? "starts a run of" : "starts a run that calls";
  auto text = fmt::format("{} {} {}", edge.caller->describe(), verb, edge.callee->describe());
  if (!edge.region) return text;
  const Vertex& provider = *edge.region->provider;
  text += &provider == edge.caller ? ", inside its zone" : ", inside the zone of " + provider.describe();
  if (edge.region->key) text += " on " + edge.region->key->describe();
  return text;
}

Containment::Containment(const CallGraph& graph, const std::function<bool(const Region&)>& opens,
                         const std::function<bool(const Edge&)>& follows)
    : places_(graph.vertices().size()) {
  const auto reach = [&](const Edge& edge, const Region* region, std::size_t hops) {
    if (places_[edge.callee->id] != 0 || (follows && !follows(edge))) return;
    contents_.push_back({edge.callee, region, &edge, hops});
    places_[edge.callee->id] = contents_.size();
  };
  // A provider opens its zone around the callee itself, so the first edge counts whatever its use.
  for (const auto& edge : graph.edges()) {
    for (const Region* region = edge.region; region; region = region->outer) {
      if (opens(*region) && !starts_afresh(edge)) reach(edge, region, 1);
    }
  }
  std::size_t next = 0;
  while (next < contents_.size()) {
    const Inside caller = contents_[next++];
    for (const Edge* edge : caller.vertex->callees) {
      if (edge->can_keep_context()) reach(*edge, caller.region, caller.hops + 1);
    }
  }
}

const Containment::Inside* Containment::find(const Vertex& vertex) const {
  return places_[vertex.id] == 0 ? nullptr : &contents_[places_[vertex.id] - 1];
}

const Containment::Inside* Containment::caller_of(const Inside& inside) const {
  return inside.hops > 1 ? find(*inside.edge->caller) : nullptr;
}

void Containment::add_path(manifest::Diagnostic& diagnostic, const Inside& inside) const {
  std::vector<const Edge*> upwards{inside.edge};
  while (upwards.size() < std::min(inside.hops, kMaxShownHops)) {
    upwards.push_back(contents_[places_[upwards.back()->caller->id] - 1].edge);
  }
  if (upwards.size() < inside.hops) {
    diagnostic.with_note(inside.region->slot->position,
                         fmt::format("{} opens the zone, and {} calls further down:",
                                     inside.region->provider->describe(), inside.hops - upwards.size()));
  }
  for (const Edge* edge : std::views::reverse(upwards)) {
    diagnostic.with_note(edge->site->position, describe_hop(*edge));
  }
}

}  // namespace ebb::check
