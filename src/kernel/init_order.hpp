// What a resource needs before it, read from its declaration.
#pragma once

#include <vector>

#include "manifest/graph.hpp"

namespace ebb::kernel {

/// The resources of its own scope that must be ready before `resource` is created.
std::vector<const manifest::Resource*> prerequisites_of(const manifest::Resource& resource);

/// The indices of a scope's resources, each after those that it refers to, as far as cycles allow.
/// Unwinding in the reverse order then never takes a resource from under one that calls it.
std::vector<std::size_t> init_order(const manifest::Scope& scope);

}  // namespace ebb::kernel
