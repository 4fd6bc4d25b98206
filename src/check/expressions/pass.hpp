// The pass that checks every expression against the names and types in scope where it is written.
#pragma once

#include "manifest/diagnostic.hpp"
#include "manifest/graph.hpp"

namespace ebb::check {

void check_expressions(const manifest::Graph& graph, manifest::Diagnostics& diagnostics);

}  // namespace ebb::check
