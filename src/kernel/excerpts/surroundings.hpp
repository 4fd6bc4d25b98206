// What lies around a running resource, as both the writing and the reviving of an excerpt see it.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "kernel/live_scope.hpp"

namespace ebb::kernel {

/// From a module's scope, through each template and `with:`, to that of `instance`.
std::vector<LiveScope*> scopes_around(const Instance& instance);

/// How many of a CEL chain's `names` spell an input of the module, a resource, or one of an import, that
/// `scope` has: two of `variables.region.code`. Zero if they spell none.
std::size_t length_of_read(const LiveScope& scope, std::span<const std::string> names);

}  // namespace ebb::kernel
