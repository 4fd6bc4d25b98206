#include "manifest/import_source.hpp"

#include <fmt/format.h>

#include "manifest/version.hpp"

namespace ebb::manifest {
namespace {

constexpr std::string_view kStandardLibrary = "oci://ghcr.io/telorun/";

/// `reference` is `NAME[@VERSION][#sha256-...]`. The digest is of Telo's build, so ours cannot match it.
ImportSource resolve_builtin(std::string_view reference, const Catalogue& catalogue) {
  reference = reference.substr(0, reference.find('#'));
  const auto at = reference.find('@');
  ImportSource source{.builtin_name = std::string{reference.substr(0, at)}};
  if (at != std::string_view::npos) source.version = reference.substr(at + 1);
  if (source.version == "latest") source.version.clear();
  if (!source.version.empty() && !parse_version(source.version)) {
    throw Error{"INVALID_IMPORT_SOURCE", fmt::format("'{}' is not a version such as 1.2.3", source.version)};
  }
  if (catalogue.contains(source.builtin_name)) return source;

  std::vector<std::string> names;
  for (const auto& [name, text] : catalogue) names.push_back(name);
  const auto match = closest_match(source.builtin_name, names);
  const auto way_out =
      match ? fmt::format("did you mean '{}'?", *match) : fmt::format("it has {}", fmt::join(names, ", "));
  throw Error{"IMPORT_UNRESOLVED", fmt::format("Ebb has no module '{}'; {}", source.builtin_name, way_out)};
}

}  // namespace

ImportSource resolve_import_source(std::string_view source, const Module& importer,
                                   const Catalogue& catalogue) {
  if (source.starts_with("ebb:")) return resolve_builtin(source.substr(4), catalogue);
  if (source.starts_with(kStandardLibrary)) {
    return resolve_builtin(source.substr(kStandardLibrary.size()), catalogue);
  }
  if (source.starts_with("file://")) source.remove_prefix(7);
  const bool is_path = source.starts_with('.') || source.starts_with('/');
  if (is_path && !importer.is_builtin()) {
    const auto folder = std::filesystem::path{importer.file->path}.parent_path();
    return {.path = manifest_file((folder / source).lexically_normal())};
  }
  if (is_path) {
    throw Error{"INVALID_IMPORT_SOURCE", "a registered library has no folder; import another as 'ebb:NAME'"};
  }
  const bool is_registry_reference = source.find('/') != source.npos && source.find('@') != source.npos;
  if (source.find("://") != source.npos || is_registry_reference) {
    throw Error{
        "IMPORT_UNRESOLVED",
        fmt::format("Ebb fetches nothing, and '{}' is not one of its modules; copy the library beside "
                    "the manifest and import it by its path",
                    source)};
  }
  throw Error{"INVALID_IMPORT_SOURCE",
              fmt::format("'{}' is not a module reference; write a path that starts with './' or '../', "
                          "'ebb:NAME' or '{}NAME@VERSION'",
                          source, kStandardLibrary)};
}

std::filesystem::path manifest_file(const std::filesystem::path& path) {
  std::error_code reported_on_reading;
  return std::filesystem::is_directory(path, reported_on_reading) ? (path / "telo.yaml").lexically_normal()
                                                                  : path;
}

}  // namespace ebb::manifest
