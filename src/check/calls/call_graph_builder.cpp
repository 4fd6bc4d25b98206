#include "check/calls/call_graph.hpp"
#include "check/calls/instances.hpp"
#include "check/separate_run.hpp"
#include "manifest/slot_trail.hpp"
#include "manifest/step_bearers.hpp"

namespace ebb::check {

class CallGraphBuilder {
 public:
  CallGraphBuilder(const manifest::Graph& graph, CallGraph& calls)
      : graph_{graph}, calls_{calls}, instances_{graph, kMaxInstances} {}

  void build() {
    auto& root = instances_.first_place_of(*graph_.root);
    calls_.vertices_.emplace_back();
    for (const auto* resource : graph_.resources) {
      instances_.find(instances_.first_place_of(*resource->module), resource);
    }
    if (graph_.root->targets) {
      const Instances::Layer targets{{graph_.root->targets}, &root};
      read(start_of(targets), calls_.vertices_.front(), {});
    }
    for (const auto& [name, exported] : graph_.root->exported_resources) {
      const auto* vertex = vertex_of(instances_.find(root, exported.resource, exported.route));
      if (vertex) calls_.exports_.emplace_back(name, vertex);
    }
    // Reading one instance may make more.
    std::size_t next = 0;
    while (next < instances_.all().size()) read_instance(instances_.all()[next++]);
  }

 private:
  using Instance = Instances::Instance;
  using Part = Instances::Part;

  /// What the slots around a part of a config make of the calls in it.
  struct Around {
    const Region* region = nullptr;
    const manifest::Node* separate_run = nullptr;
  };

  /// A part of a config, with the providing slots that lie around it and below it.
  struct Way {
    Part part;
    manifest::SlotTrail<Region> trail;
  };

  Vertex* vertex_of(const Instance* instance) {
    if (!instance) return nullptr;
    auto& vertices = calls_.vertices_;
    while (vertices.size() <= instance->index + 1) {
      vertices.push_back({.id = vertices.size(), .resource = instances_.all()[vertices.size() - 1].resource});
    }
    return &vertices[instance->index + 1];
  }

  void read_instance(const Instance& instance) {
    Vertex& vertex = *vertex_of(&instance);
    vertex.with_owner = vertex_of(instances_.with_owner_of(instance));
    vertex.comes_from_base = Instances::comes_from_base(instance);
    read_annotations(instance, vertex);
    // No controller reads a template's config: its references count where `self` forwards them.
    if (!instance.implementation->body) return read(start_of(*instance.layers.back()), vertex, {});
    if (!instance.body) return;
    for (const auto* resource : instance.implementation->body->resources)
      instances_.find(*instance.body, resource);
    for (const auto& delegate : instance.implementation->delegates) {
      const bool is_mount = delegate.verb == manifest::Kind::Delegate::Verb::Mount;
      if (is_mount && !manifest::is_mount_that_passes_calls(*instance.implementation)) continue;
      add_edge({.site = delegate.node, .uses = {.call = true}}, vertex,
               instances_.find(*instance.body, delegate.target));
    }
  }

  void read_annotations(const Instance& instance, Vertex& vertex) {
    auto [provisions, requirements, violations] =
        manifest::resolve_zones(*instance.resource->kind, *instance.implementation, *instance.layers.front());
    for (auto& provision : provisions) {
      const Vertex* key = vertex_of(instances_.follow_keys(instance, provision.keys));
      Region& slot = slots_.emplace_back(Region{&vertex, provision.node, std::move(provision), key});
      slot.is_passed_on = instance.body || slot.zone.slot.layer + 1 < instance.layers.size();
      trails_[instance.layers[slot.zone.slot.layer]].add(slot, slot.zone.slot.path);
    }
    for (auto& requirement : requirements) {
      if (!requirement.required.zone) continue;
      const Vertex* key = vertex_of(instances_.follow_keys(instance, requirement.keys));
      const auto position = requirement.node ? requirement.node->position : vertex.resource->position;
      vertex.needs.push_back({std::move(requirement.required), key, position});
    }
    for (const auto& violation : violations) {
      if (!vertex.violates.contains(violation.attribute))
        vertex.violates.set(violation.attribute, violation.reason);
    }
  }

  Way start_of(const Instances::Layer& layer) const {
    const auto found = trails_.find(&layer);
    return {{layer.root, &layer}, found == trails_.end() ? manifest::SlotTrail<Region>{} : found->second};
  }

  /// For `self.a.b`, the way on to the part that it stands for; any other way as it is.
  Way forwarded(Way way) const {
    const auto& [node, layer] = way.part;
    const auto path = node && layer->self ? node->self_path() : std::nullopt;
    if (!path) return way;
    Way source = forwarded(start_of(*layer->self_layer()));
    for (const auto& name : *path) {
      if (!source.part.node) break;
      source = forwarded({{source.part.node->find(name), source.part.layer}, source.trail.into(name)});
    }
    way.trail.append(source.trail);
    return {source.part, std::move(way.trail)};
  }

  void read(Way way, Vertex& vertex, Around around) {
    const manifest::Node& written = *way.part.node;
    const bool is_field = &written != way.part.layer->root;
    auto [part, trail] = forwarded(std::move(way));
    if (!part.node) return;
    if (is_field && holds_separate_run(written)) {
      around = {.separate_run = &written};
      calls_.separate_runs_.insert(part.node);
    }
    if (part.node->is_constant) return;
    for (const Region* slot : trail.entered()) {
      Region& region = calls_.regions_.emplace_back(*slot);
      region.outer = std::exchange(around.region, &region);
    }
    trail = trail.ahead();
    for (const auto* child : part.node->children) {
      read({{child, part.layer}, trail.into(manifest::name_in_path(*child))}, vertex, around);
    }
    if (part.node->is_reference()) read_reference(written, part, vertex, around);
  }

  void read_reference(const manifest::Node& written, Part reference, Vertex& vertex, Around around) {
    auto uses = written.reference.uses;
    if (uses.unknown() && !vertex.resource) uses.call = true;
    if (around.separate_run && (uses.call || around.separate_run == &written)) uses = {.detached = true};
    const bool passes_control = uses.call || uses.detached || uses.trigger_inbound || uses.trigger_consumer;
    if (passes_control || (uses.unknown() && written.field->is_reference)) {
      add_edge({.site = &written, .uses = uses, .region = around.region, .separate_run = around.separate_run},
               vertex, instances_.target_of(reference));
    }
  }

  void add_edge(Edge edge, Vertex& caller, const Instance* target) {
    Vertex* callee = vertex_of(target);
    if (!callee) return;
    edge.caller = &caller;
    edge.callee = callee;
    const Edge* added = &calls_.edges_.emplace_back(edge);
    caller.callees.push_back(added);
    callee->callers.push_back(added);
  }

  const manifest::Graph& graph_;
  CallGraph& calls_;
  Instances instances_;
  /// Each providing slot. A way that enters one makes a region of it.
  std::deque<Region> slots_;
  /// An instance is read before those that see its layers as `self`.
  std::unordered_map<const Instances::Layer*, manifest::SlotTrail<Region>> trails_;
};

CallGraph::CallGraph(const manifest::Graph& graph) {
  if (graph.root) CallGraphBuilder{graph, *this}.build();
}

}  // namespace ebb::check
