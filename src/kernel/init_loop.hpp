// Initialises a scope's resources in passes, until all are ready or a pass achieves nothing.
#pragma once

#include <memory>
#include <span>

namespace ebb::kernel {

class Instance;
class Roster;

/// See LiveScope::initialise().
void initialise_all(std::span<const std::unique_ptr<Instance>> instances, Roster& roster);

}  // namespace ebb::kernel
