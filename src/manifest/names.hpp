// Looking up the kinds and resources that a manifest names, and saying why one is not found.
#pragma once

#include <string>
#include <string_view>

#include "manifest/workspace.hpp"

namespace ebb::manifest {

/// The kind that `name` holds. Null, after a diagnostic.
const Kind* resolve_kind(Workspace& workspace, const Node& name);

/// The import whose module has a kind that `qualified_name` names, but does not export it. May be null.
const Import* import_that_hides(const Module& module, std::string_view qualified_name);

std::vector<std::string> visible_kind_names(const Module& module);

/// Sets the target and the route of `node`, which is a Reference to `name`, or reports that there is none.
/// `subject` starts the message.
void resolve_reference(Workspace& workspace, Node& node, std::string_view name, std::string_view subject);

/// The name that `node` gives a resource of a template, with `{self}` for `self.name`. An expression that
/// reads anything else stands for itself, so it matches only the same expression.
std::string template_name(const Node& node);

}  // namespace ebb::manifest
