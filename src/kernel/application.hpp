// The two halves of run_application(), for a host that has work to do between them.
#pragma once

#include <filesystem>

#include "ebb/runtime.hpp"
#include "kernel/modules.hpp"
#include "manifest/environment.hpp"

namespace ebb::kernel {

/// Throws ERR_MANIFEST_VALIDATION_FAILED unless the manifest is an application that can run.
manifest::Loaded load_application(const Modules& modules, const std::filesystem::path& path,
                                  const RunOptions& options);
void run_loaded(const Modules& modules, const manifest::Graph& graph, const RunOptions& options);

/// From the options, the process and the .env files.
manifest::Environment environment_for(const manifest::Module& application, const RunOptions& options);

}  // namespace ebb::kernel
