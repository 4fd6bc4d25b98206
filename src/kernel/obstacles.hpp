// What keeps a sound manifest from running with this program, on this machine.
#pragma once

#include "ebb/runtime.hpp"
#include "kernel/modules.hpp"

namespace ebb::kernel {

/// Reports each resource that has no controller, and each controller whose file or runtime is missing. The
/// graph has no errors.
void report_obstacles(manifest::Loaded& loaded, const Modules& modules, const RunOptions& options,
                      manifest::Severity severity);

}  // namespace ebb::kernel
