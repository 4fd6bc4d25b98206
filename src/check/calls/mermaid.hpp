// The call graph as a Mermaid flowchart, for `ebb check --graph`.
#pragma once

#include <string>

#include "manifest/graph.hpp"

namespace ebb::check {

/// Each zone is a box around what runs in it. A resource that several zones reach is drawn in the one
/// nearest to a start. A solid arrow keeps the caller's context, and a dotted one may not.
std::string to_mermaid(const manifest::Graph& graph);

}  // namespace ebb::check
