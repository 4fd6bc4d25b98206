// From the documents of one module, whose imports are loaded, to its kinds, resources and exports.
#pragma once

#include <vector>

#include "manifest/binder.hpp"
#include "manifest/workspace.hpp"

namespace ebb::manifest {

/// The documents of a module's files, other than its own and its imports'.
struct ModuleDocuments {
  std::vector<Node*> kinds;
  std::vector<Node*> resources;
  /// Those that an excerpt only names.
  std::vector<Resource> named;
};

/// Completes `module` and adds it to the graph.
void link_module(Workspace& workspace, Binder& binder, Module& module, const ModuleDocuments& documents);

}  // namespace ebb::manifest
