// Runs test manifests, each as an application of its own. Test.Suite and `ebb test` both do it here.
#pragma once

#include <chrono>
#include <filesystem>
#include <string>
#include <vector>

#include "ebb/runtime.hpp"

namespace ebb::modules::test {

struct Plan {
  std::vector<std::filesystem::path> manifests;
  /// Tests inside this folder are named by their path from it.
  std::filesystem::path base;
  /// Only tests whose name holds this are run.
  std::string filter;
  std::size_t concurrency = 3;
  /// A test is stopped, and fails, after this. Zero is no limit.
  std::chrono::milliseconds timeout{};
};

/// Prints a line as each test ends, then the tally. A test's own output is printed only if it fails, or is
/// the only test. A file that several paths lead to runs once. Each test gets `options`, whose `output` and
/// `errors` must be set. Throws ERR_TESTS_FAILED, or ERR_NO_TESTS.
void run_tests(const kernel::Modules& modules, const Plan& plan, const RunOptions& options);

}  // namespace ebb::modules::test
