// Who can pass control to whom, as the `use` of each `x-telo-ref` declares it.
//
// A vertex is an instance, as at run time: a library imported twice gives two vertices for a resource, and
// so does a template used twice, each with its own `self`. Building and every walk take linear time.
#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <functional>
#include <string>
#include <unordered_set>
#include <vector>

#include "manifest/resource_zones.hpp"

namespace ebb::check {

/// On a slot, with a reason as its value: the controller calls the target and waits, but on a root context.
inline constexpr std::string_view kFreshContext = "x-ebb-fresh-context";
/// Imports and templates multiply instances. Past this many, the graph leaves the rest out.
inline constexpr std::size_t kMaxInstances = 200'000;

struct Edge;
struct Vertex;

/// A zone that one instance opens around one of its slots.
struct Region {
  const Vertex* provider = nullptr;
  const manifest::Node* slot = nullptr;
  manifest::Provision zone;
  /// Null if uncorrelated.
  const Vertex* key = nullptr;
  /// A slot that the same call has entered before this one.
  const Region* outer = nullptr;
  /// True if no controller is given the slot itself: a template or a `base` passes it on.
  bool is_passed_on = false;
};

/// A zone that one instance must be reached through.
struct Need {
  manifest::RequiredZone required;
  /// Null if uncorrelated.
  const Vertex* key = nullptr;
  /// The field that brings the requirement, or else the resource.
  manifest::Position position;
};

struct Vertex {
  /// Its place in vertices().
  std::size_t id = 0;
  /// Null for the application, whose edges are its boot targets.
  const manifest::Resource* resource = nullptr;
  /// The instance for one run of which it exists: the nearest whose `with:` holds it, or holds its template.
  /// Null if it lasts as long as the application.
  const Vertex* with_owner = nullptr;
  /// True if a `base` declares it in place, or declares what makes it.
  bool comes_from_base = false;
  std::vector<const Edge*> callees;
  std::vector<const Edge*> callers;
  std::vector<Need> needs;
  /// The attributes that its kind cannot honour, with the reasons.
  Map violates;

  /// `Sql.Query 'findUser'`.
  std::string describe() const;
};

/// What becomes of the caller's context, and so of its zones and its boundary.
enum class Transfer : std::uint8_t {
  /// The callee runs in it, every time.
  Kept,
  /// At least some calls start from a root context.
  Cleared,
  /// It cannot be told: a consumer decides, or the slot does not say.
  Unknown
};

/// A reference through which control can pass. A `dependency` or `schema` reference is no edge.
struct Edge {
  const Vertex* caller = nullptr;
  const Vertex* callee = nullptr;
  /// Where the caller's config names the callee: a Reference, a template's delegate, or `self.x`.
  const manifest::Node* site = nullptr;
  manifest::Uses uses;
  /// The innermost zone that the caller opens around it. May be null.
  const Region* region = nullptr;
  /// The slot that makes the callee part of a separate run, and so `uses` detached. May be null.
  const manifest::Node* separate_run = nullptr;

  Transfer transfer() const;
  /// True if at least some calls run in the caller's context.
  bool can_keep_context() const;
};

class CallGraph {
 public:
  explicit CallGraph(const manifest::Graph& graph);
  CallGraph(const CallGraph&) = delete;
  CallGraph& operator=(const CallGraph&) = delete;

  /// At least one for each resource outside a template. Each template is expanded where it is used.
  const std::deque<Vertex>& vertices() const { return vertices_; }
  const std::deque<Edge>& edges() const { return edges_; }
  /// What the root module exports, by name.
  const std::vector<std::pair<std::string, const Vertex*>>& exports() const { return exports_; }
  /// True for a part of a config that runs as a separate run, be it only where a template forwards it.
  bool is_separate_run(const manifest::Node& node) const { return separate_runs_.contains(&node); }
  bool truncated() const { return vertices_.size() >= kMaxInstances; }

 private:
  friend class CallGraphBuilder;
  std::deque<Vertex> vertices_;
  std::deque<Edge> edges_;
  std::deque<Region> regions_;
  std::vector<std::pair<std::string, const Vertex*>> exports_;
  std::unordered_set<const manifest::Node*> separate_runs_;
};

/// All that can run inside the regions that `opens` picks, each with one shortest way there.
class Containment {
 public:
  struct Inside {
    const Vertex* vertex = nullptr;
    const Region* region = nullptr;
    /// The last edge of the way.
    const Edge* edge = nullptr;
    std::size_t hops = 0;
  };

  /// It passes each edge that can keep the context, unless `follows` is given and refuses it.
  Containment(const CallGraph& graph, const std::function<bool(const Region&)>& opens,
              const std::function<bool(const Edge&)>& follows = {});

  /// Nearest first.
  const std::vector<Inside>& contents() const { return contents_; }
  /// Null if `vertex` is not inside.
  const Inside* find(const Vertex& vertex) const;
  /// The hop before `inside` on its way. Null at the first.
  const Inside* caller_of(const Inside& inside) const;
  /// Adds a note for each hop from the region down to `inside`. A long way is cut short.
  void add_path(manifest::Diagnostic& diagnostic, const Inside& inside) const;

 private:
  std::vector<Inside> contents_;
  /// For each vertex, its place in contents_ plus one.
  std::vector<std::size_t> places_;
};

/// How many hops of a path a diagnostic shows.
inline constexpr std::size_t kMaxShownHops = 12;
/// "Run.Sequence 'main' calls Sql.Query 'find'", and the zone that opens on the way.
std::string describe_hop(const Edge& edge);

}  // namespace ebb::check
