// What the `source` of an import names.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>

#include "manifest/load.hpp"

namespace ebb::manifest {

/// Either a library of the Catalogue, or a file.
struct ImportSource {
  std::string builtin_name;
  /// The version asked for. May be empty.
  std::string version;
  std::filesystem::path path;
};

/// Throws Error INVALID_IMPORT_SOURCE, or IMPORT_UNRESOLVED for a module that Ebb does not have.
ImportSource resolve_import_source(std::string_view source, const Module& importer,
                                   const Catalogue& catalogue);

/// `path`, or its telo.yaml if it is a folder.
std::filesystem::path manifest_file(const std::filesystem::path& path);

}  // namespace ebb::manifest
