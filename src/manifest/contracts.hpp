// Resolves `inputType`, `outputType` and Telo.JsonSchema to Contracts.
#pragma once

#include <span>

#include "manifest/workspace.hpp"

namespace ebb::manifest {

/// Sets the contracts of `kinds` and `resources`, which are of one module, once they are bound.
void resolve_contracts(Workspace& workspace, std::span<const Kind* const> kinds,
                       std::span<const Resource* const> resources);

}  // namespace ebb::manifest
