#pragma once

#include "manifest/diagnostic.hpp"
#include "manifest/node.hpp"

namespace ebb::check {

/// Reports the faults in the `x-telo-ref` of `schema`, and disagreement among those of its branches.
void check_reference_slot(const manifest::Node& schema, manifest::Diagnostics& diagnostics);

}  // namespace ebb::check
