// From the host's environment and .env files to a module's `variables`, `secrets` and `ports`.
#pragma once

#include <filesystem>
#include <functional>
#include <map>
#include <string>
#include <string_view>

#include "ebb/value.hpp"
#include "manifest/graph.hpp"

namespace ebb::manifest {

using Environment = std::map<std::string, std::string, std::less<>>;

Environment process_environment();

/// Reads the text of a .env file. `path` is for messages. Throws ERR_INVALID_ENV_FILE.
Environment parse_env_file(std::string_view text, std::string_view path);

/// `host`, plus what it lacks from the .env and .env.local files of a manifest in `directory`.
/// Throws ERR_INVALID_ENV_FILE or ERR_FILE_UNREADABLE.
Environment with_env_files(Environment host, const std::filesystem::path& directory);

/// What CEL sees under these three names.
struct ModuleInputs {
  Map variables;
  Map secrets;
  Map ports;
};

// Both throw one ERR_MANIFEST_VALIDATION_FAILED that lists every fault, and shows no secret.

/// Reads, converts and validates each entry of an application.
ModuleInputs bind_environment(const Module& application, const Environment& environment);
/// Completes the evaluated `variables` and `secrets` of an import with defaults. Throws if one is missing.
ModuleInputs bind_import(const Import& import, Map variables, Map secrets);

}  // namespace ebb::manifest
