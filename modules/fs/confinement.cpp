#include "modules/fs/confinement.hpp"

#include <algorithm>
#include <cstdlib>

#include <fmt/format.h>

#include "ebb/text.hpp"

namespace ebb::modules::fs {
namespace {

bool holds(const std::filesystem::path& directory, const Location& location) {
  return std::ranges::mismatch(directory, location.path).in1 == directory.end();
}

}  // namespace

Confinement::Confinement(const WorkingDirectory& cwd, const List& directories) : cwd_{cwd} {
  for (const Value& directory : directories) directories_.push_back(cwd.locate(directory).path);
}

Location Confinement::resolve(std::string_view path) const {
  Location location = locate(path);
  location.written = path;
  require_inside(location);
  std::error_code failure;
  location.path = weakly_canonical(location.path, failure);
  if (failure) throw location.system_error("capture", failure.value());
  require_inside(location);
  require_its_directory(location);
  if (repair_utf8(location.path.native()) != location.path.native())
    throw location.error("ERR_INVALID_INPUT", "capture", "it leads to a name that is not UTF-8");
  return location;
}

Location Confinement::locate(std::string_view path) const {
  Location from_cwd = cwd_.locate(path);
  if (path.starts_with('/')) return from_cwd;
  if (path == "~" || path.starts_with("~/")) {
    const char* home = std::getenv("HOME");
    if (!home) throw from_cwd.error("ERR_INVALID_INPUT", "capture", "HOME is not set");
    return cwd_.locate(fmt::format("{}{}", home, path.substr(1)));
  }
  for (const std::filesystem::path& directory : directories_) {
    Location location = cwd_.locate((directory / path).native());
    if (!admits(location)) continue;
    // Programs differ in which of the two they would change.
    if (admits(from_cwd) && from_cwd.path != location.path) {
      throw from_cwd.error("ERR_INVALID_INPUT", "capture",
                           fmt::format("it may mean {} or {}; give an absolute path", location.path.native(),
                                       repair_utf8(from_cwd.path.native())));
    }
    return location;
  }
  return from_cwd;
}

bool Confinement::admits(const Location& location) const {
  return std::ranges::any_of(directories_, [&](const auto& directory) { return holds(directory, location); });
}

void Confinement::require_inside(const Location& location) const {
  if (!admits(location))
    throw location.error("ERR_PATH_OUTSIDE", "capture", "it leads outside the allowed directories");
}

// Otherwise what is missing, and would be removed again, could begin outside.
void Confinement::require_its_directory(const Location& location) const {
  std::error_code ignored;
  for (const std::filesystem::path& directory : directories_) {
    if (holds(directory, location) && is_directory(directory, ignored)) return;
  }
  throw location.error("ERR_FILE_SYSTEM", "capture", "its allowed directory is not on this machine (ENOENT)",
                       Map{{"errno", "ENOENT"}});
}

}  // namespace ebb::modules::fs
