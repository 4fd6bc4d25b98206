// The releases of one application, each loaded from its manifest and ready to run the steps of the others.
#pragma once

#include <deque>
#include <map>
#include <optional>
#include <set>

#include "io/sync.hpp"
#include "modules/durable-local/deploys/manifest_versions.hpp"
#include "tests/run_simulation/memory_database.hpp"
#include "tests/run_simulation/plan.hpp"

namespace ebb::simulation::runs {

class Release {
 public:
  /// `archive` is where it finds the steps of other releases.
  Release(int number, Plan plan, engine::Store& archive);
  ~Release();

  int number() const { return number_; }
  const Plan& plan() const { return plan_; }
  /// As a journal names it.
  const std::string& workflow() const { return workflow_; }
  engine::Versions& versions() { return versions_.value(); }

 private:
  int number_;
  Plan plan_;
  std::string workflow_;
  std::optional<engine::ManifestVersions> versions_;
  io::Event retired_;
  io::Task kernel_;
};

class Product {
 public:
  /// It waits for threads, so call it before the stage runs.
  explicit Product(std::uint64_t seed);

  std::deque<Release>& releases() { return releases_; }
  /// What the releases that have the step make of it.
  const std::vector<const Step*>& forms_of(std::string_view name) const { return forms_.find(name)->second; }
  /// For what does not change between releases.
  const Step& step_at(std::string_view place) const;
  /// All the places that a step of the kind has in the run, in any release.
  std::set<std::string> places_of(Step::Kind kind, const std::string& run) const;
  /// A line for each release.
  std::string describe() const;

 private:
  void add_forms(const Steps& steps);

  MemoryDatabase database_;
  engine::Store archive_{database_, [] { return kernel::JournalTime{}; }};
  std::deque<Release> releases_;
  std::map<std::string, std::vector<const Step*>, std::less<>> forms_;
};

/// Where the step's own steps are: at its place, or at one for each item or turn.
std::vector<std::string> inner_places(const Step& step, const std::string& place);

}  // namespace ebb::simulation::runs
