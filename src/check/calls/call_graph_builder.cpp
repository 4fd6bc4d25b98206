#include "check/calls/call_graph.hpp"
#include "check/calls/instances.hpp"
#include "check/separate_run.hpp"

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
      const Instances::Layer targets{graph_.root->targets, &root};
      read({targets.config, &targets}, calls_.vertices_.front(), {});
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
    const Part config{instance.effective->config, instance.effective};
    read_root_annotations(*instance.resource->kind, config, vertex);
    if (!instance.implementation->body) return read(config, vertex, {});
    // No controller reads a template's config: its references count where `self` forwards them.
    for (const auto* member : config.node->children) add_field_need({member, config.layer}, vertex);
    if (!instance.body) return;
    for (const auto* resource : instance.implementation->body->resources)
      instances_.find(*instance.body, resource);
    for (const auto& delegate : instance.implementation->delegates) {
      if (delegate.verb == manifest::Kind::Delegate::Verb::Mount) continue;
      add_edge({.site = delegate.node, .uses = {.call = true}}, vertex,
               instances_.find(*instance.body, delegate.target));
    }
  }

  void read_root_annotations(const manifest::Kind& kind, Part config, Vertex& vertex) {
    if (auto required = manifest::required_zone(kind, "")) {
      add_need(std::move(*required), config, vertex.resource->position, vertex);
    }
    for (const auto* declaring = &kind; declaring; declaring = declaring->parent) {
      const auto* annotation = declaring->field->keyword(manifest::kViolatesZone);
      if (!annotation) continue;
      for (const auto& [name, reason] : manifest::read_violated_attributes(*annotation)) {
        if (!vertex.violates.find_key(name)) vertex.violates.set(name, reason);
      }
    }
  }

  void read(Part written, Vertex& vertex, Around around) {
    const Part part = Instances::forwarded(written);
    if (!part.node) return;
    if (written.node != written.layer->config) {
      add_field_need(written, vertex);
      if (holds_separate_run(*written.node)) {
        around = {.separate_run = written.node};
        calls_.separate_runs_.insert(part.node);
      }
      around.region = open_region(written, vertex, around.region);
    }
    if (part.node->is_constant) return;
    for (const auto* child : part.node->children) read({child, part.layer}, vertex, around);
    if (!part.node->is_reference()) return;

    auto uses = written.node->reference.uses;
    if (uses.unknown() && !vertex.resource) uses.call = true;
    if (around.separate_run && (uses.call || around.separate_run == written.node)) uses = {.detached = true};
    const bool passes_control = uses.call || uses.detached || uses.trigger_inbound || uses.trigger_consumer;
    if (passes_control || (uses.unknown() && written.node->field->is_reference)) {
      add_edge(
          {.site = written.node, .uses = uses, .region = around.region, .separate_run = around.separate_run},
          vertex, instances_.target_of(part));
    }
  }

  const Region* open_region(Part slot, const Vertex& provider, const Region* outer) {
    const auto* annotation = slot.node->field->keyword(manifest::kProvidesZone);
    auto zone = annotation ? manifest::read_provided_zone(*annotation) : std::nullopt;
    if (!zone) return outer;
    const Vertex* key = resolve_key(slot, zone->key);
    return &calls_.regions_.emplace_back(Region{&provider, slot.node, std::move(*zone), key, outer});
  }

  /// A key starts at the map that holds the annotated field, or else at the config's root.
  const Vertex* resolve_key(Part annotated, const manifest::KeyPath& key) {
    if (key.empty()) return nullptr;
    const auto* root = annotated.layer->config;
    const auto* holder = annotated.node == root ? root : annotated.node->parent;
    const auto* found = instances_.follow_key({holder, annotated.layer}, key);
    return vertex_of(found ? found : instances_.follow_key({root, annotated.layer}, key));
  }

  void add_field_need(Part field, Vertex& vertex) {
    const auto* annotation = field.node->field->keyword(manifest::kRequiresZone);
    if (!annotation) return;
    const auto* value = Instances::forwarded(field).node;
    if (!value || value->is_default || (value->is_constant && value->value.is_null())) return;
    if (auto required = manifest::read_required_zone(*annotation)) {
      add_need(std::move(*required), field, field.node->position, vertex);
    }
  }

  void add_need(manifest::RequiredZone required, Part annotated, manifest::Position position,
                Vertex& vertex) {
    if (!required.zone) return;
    const Vertex* key = nullptr;
    for (const auto& path : required.keys) {
      if (!key) key = resolve_key(annotated, path);
    }
    vertex.needs.push_back({std::move(required), key, position});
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
};

CallGraph::CallGraph(const manifest::Graph& graph) {
  if (graph.root) CallGraphBuilder{graph, *this}.build();
}

}  // namespace ebb::check
