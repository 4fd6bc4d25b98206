// The versions of a workflow of the running manifest. Each kept one is revived once, when it is first wanted.
#pragma once

#include <map>
#include <memory>

#include "io/sync.hpp"
#include "modules/durable-local/deploys/kept_steps.hpp"
#include "modules/durable-local/deploys/versions.hpp"
#include "modules/durable-local/journal/store.hpp"

namespace ebb::modules::durable_local {

class ManifestVersions final : public Versions {
 public:
  ManifestVersions(ResourceContext& workflow, Store& store);

  const TodaysVersion& today() override;
  const Version& kept(const std::string& id) override;
  OtherVersion describe(const std::string& id) override;
  /// Unwinds what kept() has revived. No run may be executing.
  void close();

 private:
  /// The cause may pass, as when a database that the steps declare inline is down.
  static constexpr std::chrono::seconds kBetweenAttempts{5};

  struct Revived {
    std::unique_ptr<RevivedSteps> steps{};
    Version version{};
    /// Why there are no `steps`.
    std::string unavailable{};
    io::Deadline try_again_at = io::after(kBetweenAttempts);
  };

  Revived revive(const std::string& id);
  std::function<Value(const RunRecord&)> compile(const Config& config) const;

  ResourceContext& workflow_;
  Store& store_;
  io::Clock::time_point started_at_ = io::Clock::now();
  std::once_flag described_;
  TodaysVersion today_;
  io::Mutex describing_;
  std::map<std::string, OtherVersion> others_;
  io::Mutex reviving_;
  std::map<std::string, Revived> revived_;
};

}  // namespace ebb::modules::durable_local
