#pragma once

#include "kernel/modules.hpp"

namespace ebb {

/// Every folder of modules/: its module.yaml, its controllers and its check passes.
kernel::Modules builtin_modules();

}  // namespace ebb
