// How runs come into a process's hands: admission, the queue of a limited workflow, and claims.
//
// A claim is a random text in the run's row, and only the execution that has it can write for the run. Each
// run that this hands out must be passed to release().
//
// A run stays held beyond a claim only if its execution holds it again. One that was cut short may have taken
// it off the attention list, and only a run that is not held is listed anew.
#pragma once

#include <mutex>
#include <optional>
#include <set>

#include "io/sync.hpp"
#include "modules/durable-local/journal/owners.hpp"
#include "modules/durable-local/journal/records.hpp"

namespace ebb::modules::durable_local {

/// A workflow, as its queue sees it.
struct Lane {
  std::string workflow;
  /// How many of its runs may have begun and not ended.
  std::optional<std::int64_t> max_live_runs{};
};

struct Claimed {
  std::vector<RunRecord> runs;
  /// When one of the rest is due, or another owner's lease ends.
  std::optional<kernel::WallTime> next_due{};
};

class Claims {
 public:
  Claims(Tables& tables, Owners& owners);

  // These two return false, and change nothing, if the id is taken.

  /// Records a new run, and gives it a claim.
  bool admit_claimed(RunRecord& run, const std::string& owner);
  /// Records a scheduled or a queued one.
  bool admit(const RunRecord& run);

  /// Takes the run if it is due, or held.
  std::optional<RunRecord> claim(const Lane& lane, std::string_view id, const std::string& owner);
  /// Takes the most overdue runs.
  Claimed claim_due(const Lane& lane, std::size_t limit, const std::string& owner);
  /// Takes held runs that this process has not tried yet. Those that have not begun are merely released.
  std::vector<RunRecord> claim_held(const Lane& lane, std::size_t limit, const std::string& owner);
  /// Lets every process try the held runs of that version once more.
  void forget_tries(std::string_view workflow, std::string_view version);
  /// Takes cancelled runs that are yet to be wound up.
  std::vector<RunRecord> claim_cancelled(std::string_view workflow, std::size_t limit,
                                         const std::string& owner);

  void release(const RunRecord& run);
  /// Makes due the runs that the owner has claimed but does not execute, since a write failed or an answer
  /// was lost.
  void free_strays(const std::string& owner);
  void wait_until_all_are_released() { unreleased_.wait(); }

  /// What marks the held runs that this process has tried.
  const std::string& mark() const { return mark_; }

 private:
  class Attempt;
  void add_turn_taking(Batch& batch, const Lane& lane, std::int64_t now) const;

  Tables& tables_;
  Owners& owners_;
  std::string mark_;
  Sql admit_, queue_scheduled_, start_queued_, start_all_queued_, claim_, claim_due_, next_due_;
  Sql release_unbegun_, claim_held_, forget_tries_, claim_cancelled_, owned_, free_;

  std::mutex mutex_;
  /// A claim and a run. An empty run stands for all those that a statement in flight may give the claim.
  std::set<std::pair<std::string, std::string>> in_hand_;
  io::WaitGroup unreleased_;
};

}  // namespace ebb::modules::durable_local
