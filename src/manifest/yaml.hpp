// From YAML text to Nodes.
#pragma once

#include <optional>
#include <vector>

#include "manifest/workspace.hpp"

namespace ebb::manifest {

/// The documents of `file`, less the blank ones, with aliases and merge keys expanded. Every scalar is still
/// a Literal, and no List or Map is sealed: interpret() does both. Nothing, after a fatal diagnostic.
std::optional<std::vector<Node*>> read_yaml(Workspace& workspace, const SourceFile& file);

}  // namespace ebb::manifest
