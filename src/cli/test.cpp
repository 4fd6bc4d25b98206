#include <cstdio>
#include <memory>

#include <fmt/core.h>

#include "cli/commands.hpp"
#include "cli/interruption.hpp"
#include "io/loop_group.hpp"
#include "modules/test/discovery.hpp"
#include "modules/test/runner.hpp"
#include "runtime/builtin_modules.hpp"
#include "value/text.hpp"

namespace ebb::cli {
namespace {

struct TestArguments {
  std::vector<std::string> paths;
  std::string timeout = "5m";
  std::string ledger = "memory";
  modules::test::Plan plan;
};

/// The manifests of the folders named `tests`, from this one down. If there are none, the folder's own.
std::vector<std::filesystem::path> tests_of_folder(const std::filesystem::path& folder) {
  auto tests = modules::test::find_tests(folder, {});
  if (tests.empty() || std::filesystem::canonical(folder).filename() == "tests") {
    const auto own =
        modules::test::find_tests(folder, {.include = {"/*.yaml", "!/telo.yaml"}, .exclude = {}});
    tests.insert(tests.begin(), own.begin(), own.end());
  }
  if (tests.empty()) {
    throw Error{
        "ERR_NO_TESTS",
        fmt::format("no tests found in {}: put them in a folder named tests, as *.yaml", folder.native())};
  }
  return tests;
}

RunOptions::Writer writer_to(std::FILE* file) {
  return [file](std::string_view text) {
    std::fwrite(text.data(), 1, text.size(), file);
    std::fflush(file);
  };
}

int run_test_command(TestArguments& arguments) {
  modules::test::Plan& plan = arguments.plan;
  try {
    plan.timeout = parse_duration(arguments.timeout);
  } catch (const Error& error) {
    throw Error{"ERR_USAGE", fmt::format("--timeout: {}", error.message())};
  }
  plan.base = std::filesystem::current_path();
  for (const std::string& path : arguments.paths) {
    if (std::filesystem::is_directory(path)) {
      for (auto& manifest : tests_of_folder(path)) plan.manifests.push_back(std::move(manifest));
    } else {
      plan.manifests.emplace_back(path);
    }
  }
  const Interruption interruption;
  const RunOptions options{.environment = {{"EBB_LEDGER", arguments.ledger}},
                           .stop = interruption.token(),
                           .output = writer_to(stdout),
                           .errors = writer_to(stderr)};
  const kernel::Modules builtin = builtin_modules();
  io::run([&] { modules::test::run_tests(builtin, plan, options); });
  return kDone;
}

}  // namespace

void add_test(Command& ebb) {
  auto arguments = std::make_shared<TestArguments>();
  ebb.subcommand("test", "Run test manifests, each as an application of its own")
      .required("PATH", arguments->paths, "Manifests, or folders to search for tests/*.yaml")
      .optional("-f,--filter", arguments->plan.filter, "Run only the tests whose path holds this")
      .count("--concurrency", arguments->plan.concurrency, "How many tests run at once (default: 3)")
      .optional("--timeout", arguments->timeout, "When a test is stopped and fails (default: 5m)")
      .optional("--ledger", arguments->ledger, "A file, a postgres:// URL or 'memory' (default: memory)")
      .action([arguments] { return run_test_command(*arguments); });
}

}  // namespace ebb::cli
