#include "manifest/globs.hpp"

#include <set>
#include <system_error>

#include <fnmatch.h>

namespace ebb::manifest {
namespace {

using Paths = std::set<std::filesystem::path>;

std::filesystem::directory_iterator entries_of(const std::filesystem::path& folder) {
  std::error_code no_such_folder;
  return {folder.empty() ? "." : folder, no_such_folder};
}

void add_with_subfolders(const std::filesystem::path& folder, Paths& found) {
  if (!found.insert(folder).second) return;
  for (const auto& entry : entries_of(folder)) {
    const auto name = entry.path().filename();
    const bool skipped = name == ".git" || name == ".telo" || name == "node_modules";
    if (!skipped && !entry.is_symlink() && entry.is_directory()) add_with_subfolders(folder / name, found);
  }
}

void add_matches(const std::filesystem::path& folder, const std::string& segment, Paths& found) {
  std::string without_classes;
  for (const char character : segment) {
    if (character == '[') without_classes += '\\';
    without_classes += character;
  }
  for (const auto& entry : entries_of(folder)) {
    const auto name = entry.path().filename();
    if (fnmatch(without_classes.c_str(), name.c_str(), 0) == 0) found.insert(folder / name);
  }
}

std::filesystem::path segments_of(std::string pattern) {
  if (pattern.starts_with("./")) pattern.erase(0, 2);
  if (pattern.starts_with('/')) {
    pattern.erase(0, pattern.find_first_not_of('/'));
  } else if (pattern.find('/') >= pattern.size() - 1) {
    pattern.insert(0, "**/");
  }
  if (pattern.ends_with('/')) pattern += "**";
  if (std::filesystem::path{pattern}.filename() == "**") pattern += "/*";
  return pattern;
}

}  // namespace

bool is_glob(std::string_view pattern) {
  return pattern.find_first_of("*?") != std::string_view::npos || pattern.starts_with('!') ||
         pattern.ends_with('/');
}

std::vector<std::filesystem::path> expand_glob(const std::filesystem::path& folder, std::string pattern) {
  Paths reached{folder};
  for (const auto& segment : segments_of(std::move(pattern))) {
    Paths next;
    for (const auto& path : reached) {
      if (segment == "**") {
        add_with_subfolders(path, next);
      } else if (is_glob(segment.native())) {
        add_matches(path, segment, next);
      } else {
        next.insert(path / segment);
      }
    }
    reached = std::move(next);
  }
  std::vector<std::filesystem::path> files;
  for (const auto& path : reached) {
    std::error_code not_there;
    if (std::filesystem::is_regular_file(path, not_there)) files.push_back(path.lexically_normal());
  }
  return files;
}

}  // namespace ebb::manifest
