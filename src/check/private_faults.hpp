#pragma once

#include "manifest/diagnostic.hpp"
#include "manifest/graph.hpp"

namespace ebb::check {

/// Telo does not check the resources that an imported library keeps to itself, so an application that runs
/// there can have faults in them. This drops those that can only show in a call. A check of the library
/// itself still reports them.
void drop_private_call_faults(const manifest::Graph& graph, manifest::Diagnostics& diagnostics);

}  // namespace ebb::check
