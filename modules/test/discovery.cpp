#include "modules/test/discovery.hpp"

#include <algorithm>
#include <iterator>
#include <set>

#include "manifest/globs.hpp"

namespace ebb::modules::test {
namespace {

namespace fs = std::filesystem;

std::vector<fs::path> files_matching(const fs::path& folder, const std::string& pattern) {
  std::vector<fs::path> files = manifest::expand_glob(folder, pattern);
  if (!pattern.ends_with("**") && !pattern.ends_with('/')) {
    std::ranges::move(manifest::expand_glob(folder, pattern + "/"), std::back_inserter(files));
  }
  return files;
}

std::set<fs::path> files_matching(const fs::path& folder, const std::vector<std::string>& patterns) {
  std::set<fs::path> matched;
  for (const std::string& pattern : patterns) {
    if (pattern.starts_with('!')) {
      for (const fs::path& file : files_matching(folder, pattern.substr(1))) matched.erase(file);
    } else {
      for (fs::path& file : files_matching(folder, pattern)) matched.insert(std::move(file));
    }
  }
  return matched;
}

}  // namespace

std::vector<fs::path> find_tests(const fs::path& folder, const Selection& selection) {
  std::vector<fs::path> tests;
  std::ranges::set_difference(files_matching(folder, selection.include),
                              files_matching(folder, selection.exclude), std::back_inserter(tests));
  return tests;
}

}  // namespace ebb::modules::test
