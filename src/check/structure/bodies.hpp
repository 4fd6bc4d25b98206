// The parts of a graph that the structural passes walk.
#pragma once

#include <string>
#include <vector>

#include "manifest/diagnostic.hpp"
#include "manifest/graph.hpp"

namespace ebb::check {

/// A tree of bound nodes: a resource's config, a kind's mapping, or a part of a module's document.
struct Body {
  const manifest::Node* root = nullptr;
  /// Null unless it is a config.
  const manifest::Resource* resource = nullptr;
  /// How a message about it starts: `Sql.Query 'findUser'`.
  std::string subject;
};

/// Those that a user wrote and that Ebb can read.
std::vector<const manifest::Module*> checked_modules(const manifest::Graph& graph);
std::vector<const manifest::Kind*> checked_kinds(const manifest::Graph& graph);
std::vector<Body> checked_bodies(const manifest::Graph& graph);

std::string describe(const manifest::Module& module);
std::string describe(const manifest::Kind& kind);

/// True if `node` is in a list of steps, however deep.
bool is_inside_steps(const manifest::Node& node);

/// True for a resource in a `with:`, in a template or inline in a step, or inside one that is.
bool is_nested(const manifest::Resource* resource);

/// For a fault that only shows when a call is made. Telo does not look for those in nested resources, so
/// applications that run there can have them: it is a warning if `nested`, and an error otherwise.
manifest::Diagnostic& report_call_fault(manifest::Diagnostics& diagnostics, bool nested, std::string code,
                                        manifest::Position position, std::string message);

/// What to underline: the key of a list, a map or an empty value, and otherwise the node itself.
manifest::Position heading_of(const manifest::Node& node);

}  // namespace ebb::check
