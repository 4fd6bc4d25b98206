// Choosing files by patterns, as `include` and Test.Suite do.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

namespace ebb::manifest {

/// False for the plain path of one file.
bool is_glob(std::string_view pattern);

/// The files that `pattern` matches from `folder`, sorted. It reads as in a .gitignore, but only `*`, `?`
/// and `**` are special: one with no slash inside matches at any depth, and one that ends in a slash takes
/// all that a folder holds. `**` does not enter .git, .telo, node_modules or a link.
std::vector<std::filesystem::path> expand_glob(const std::filesystem::path& folder, std::string pattern);

}  // namespace ebb::manifest
