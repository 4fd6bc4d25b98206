// One workflow's runs in this process: admitting them, claiming them and executing them.
#pragma once

#include <atomic>
#include <optional>
#include <vector>

#include "modules/durable-local/replay/execution.hpp"

namespace ebb::modules::durable_local {

/// Any fiber may call it. Each ClaimedRun that it gives must be passed to execute() or release().
class Runner {
 public:
  Runner(Site site, Lane lane, Versions& versions);

  const Site& site() const { return site_; }
  const std::string& workflow() const { return lane_.workflow; }

  /// A run that is yet to be admitted.
  RunRecord draft(std::string id, kernel::WallTime created_at, Value inputs);

  struct Admission {
    /// False if the id is taken.
    bool is_admitted = false;
    /// None for a run that is scheduled, or must wait its turn.
    std::optional<ClaimedRun> claimed{};
  };
  Admission admit(RunRecord run);

  /// Takes the run if it is due, held, or was left by a process that is gone.
  std::optional<ClaimedRun> claim(std::string_view id);

  struct Due {
    std::vector<ClaimedRun> runs;
    /// How long there is nothing more to take, if that is known.
    std::optional<std::chrono::milliseconds> pause;
  };
  Due claim_due(std::size_t limit);
  /// Takes held runs that this process has not tried yet.
  std::vector<ClaimedRun> claim_held(std::size_t limit);

  void execute(const ClaimedRun& run) noexcept;
  void release(const ClaimedRun& run) const { site_.store.claims().release(run.record); }

 private:
  /// The owner under which to claim. Today's steps are in the journal by then.
  std::shared_ptr<ledger::Owner> owner();

  Site site_;
  Lane lane_;
  Versions& versions_;
  std::atomic<bool> has_kept_steps_ = false;
};

}  // namespace ebb::modules::durable_local
