// The static checks: each pass reads the graph and reports what it finds. None runs anything.
#pragma once

#include <filesystem>
#include <functional>
#include <span>

#include "manifest/load.hpp"

namespace ebb::check {

/// A pass also runs on a graph with errors, unless one is fatal. It may skip built-in modules.
using Pass = std::function<void(const manifest::Graph&, manifest::Diagnostics&)>;

/// Runs the built-in passes and then those that modules add, and sorts the diagnostics.
/// Warnings are kept only for the files of the root module.
void run_passes(manifest::Loaded& loaded, std::span<const Pass> extra_passes = {});

/// Loads `path` and runs the passes.
manifest::Loaded check(const std::filesystem::path& path, const manifest::Catalogue& catalogue,
                       std::span<const Pass> extra_passes = {});

}  // namespace ebb::check
