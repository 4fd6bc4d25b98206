// Finding test manifests.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace ebb::modules::test {

/// The patterns read as in a .gitignore: one without a slash matches at any depth, one that matches a folder
/// takes all inside it, and a leading `!` takes back what earlier ones matched.
struct Selection {
  std::vector<std::string> include{"**/tests/*.yaml"};
  std::vector<std::string> exclude{"**/__fixtures__/**"};
};

/// Sorted.
std::vector<std::filesystem::path> find_tests(const std::filesystem::path& folder,
                                              const Selection& selection);

}  // namespace ebb::modules::test
