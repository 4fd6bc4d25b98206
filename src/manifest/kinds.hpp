// Makes Kinds of a module's Telo.Definition and Telo.Abstract documents.
#pragma once

#include <vector>

#include "manifest/binder.hpp"
#include "manifest/workspace.hpp"

namespace ebb::manifest {

/// Adds the kinds to `module`, under all their spellings, and links each to its parent and its capability.
/// The kinds of its imports must be visible in it by now.
void declare_kinds(Workspace& workspace, Module& module, const std::vector<Node*>& documents);

/// Binds a kind's template, mappings and schemas. The module's resources must be declared by now.
void bind_kind(Workspace& workspace, Binder& binder, Kind& kind);

}  // namespace ebb::manifest
