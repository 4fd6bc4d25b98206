// The controllers of this module's kinds.
#pragma once

#include <memory>

#include "ebb/controller.hpp"

namespace ebb::modules::queue {

std::unique_ptr<Controller> make_consumer(ResourceContext& ctx);
std::unique_ptr<Controller> make_publisher(ResourceContext& ctx);

}  // namespace ebb::modules::queue
