// Runs manifests of the kinds in tests/support/probe.yaml, whose behaviour a test scripts by name.
#pragma once

#include <filesystem>
#include <map>
#include <mutex>
#include <vector>

#include <gtest/gtest.h>

#include "ebb/runtime.hpp"

namespace ebb::testing {

/// Each part may be empty.
struct Script {
  std::function<void(ResourceContext&)> create;
  std::function<Chain(ResourceContext&)> init;
  std::function<Chain(ResourceContext&)> run;
  std::function<Value(ResourceContext&, const Value& inputs)> invoke;
  int teardown_priority = 0;
};

std::string probe_library();
/// A port that was free a moment ago.
std::string free_port();

class Probe : public ::testing::Test {
 protected:
  using Lines = std::vector<std::string>;

  Probe();
  ~Probe() override;

  /// Writes an application that imports `Probe` and `Run`. `rest` goes on from inside its `imports`.
  std::string write_application(const std::string& rest) const;
  void run(const std::string& rest, std::function<void(Application&)> on_ready = {});
  /// One YAML document: `resource("Probe.Part", "a", "needs: !ref b")`.
  static std::string resource(const std::string& kind, const std::string& name,
                              const std::string& fields = "");

  /// Any thread may add to the journal.
  void note(const std::string& line);
  /// A step's body that notes "+name", with an inverse that notes "-name".
  std::function<Done<>()> allocate(const std::string& name);
  /// The same, but the inverse also throws "name is stuck".
  std::function<Done<>()> allocate_for_good(const std::string& name);
  /// An init() or run() that is one such step.
  std::function<Chain(ResourceContext&)> allocating(const std::string& name);

  std::map<std::string, Script> scripts;
  /// What `ebb:probe` is.
  std::string library = probe_library();
  CancellationSource stop;
  RunOptions options;
  Lines journal;
  /// The application's log records.
  std::vector<Value> log;
  std::filesystem::path folder;

 private:
  std::mutex mutex_;
};

}  // namespace ebb::testing
