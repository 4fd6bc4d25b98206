// Versions of modules, and the ranges of `requires`.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string_view>

#include "manifest/diagnostic.hpp"
#include "manifest/node.hpp"

namespace ebb::manifest {

using Version = std::array<std::uint64_t, 3>;

/// Reads `1.2.3`, with an optional `v` before it. A `-prerelease` or `+build` suffix does not count.
std::optional<Version> parse_version(std::string_view text);

/// Reports the faults of a module's `requires`. False if the module is written for another Telo.
bool check_requirements(const Module& module, Diagnostics& diagnostics);

}  // namespace ebb::manifest
