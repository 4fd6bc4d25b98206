// One execution of a run: from its start or resumption in this process to its next wait or its end.
//
// Nothing is called before all that was recorded ahead of it is durable. An execution that cannot go on (it
// lost its claim, the journal is down, the process is stopping, the run must be held) unwinds as a
// suspension, so that no `catch` and no boundary takes it for a failure of the work.
#pragma once

#include <map>
#include <optional>
#include <set>

#include "io/sync.hpp"
#include "ledger/calls/durable_run.hpp"
#include "modules/durable-local/deploys/changed_steps.hpp"
#include "modules/durable-local/deploys/versions.hpp"
#include "modules/durable-local/journal/store.hpp"
#include "modules/durable-local/replay/parking.hpp"
#include "modules/durable-local/replay/suspects.hpp"
#include "modules/durable-local/replay/transcript.hpp"

namespace ebb::modules::durable_local {

/// In a held run's state, as `hold`: it is held for its receipts, whatever its steps.
inline constexpr std::string_view kHeldForReceipts = "receipts";

/// Where this process executes a journal's runs.
struct Site {
  Store& store;
  /// It covers the journal, and the ledger if there is one.
  ledger::Lease& lease;
  /// Null in an application that does not import Effect.
  ledger::Core* ledger;
  Logger log;
};

struct ClaimedRun {
  RunRecord record;
  std::shared_ptr<ledger::Owner> owner;
  /// It was admitted with this claim, so it has no history.
  bool is_new = false;
};

/// Executes the run on the steps that suit it, and releases it. `versions` is null for a workflow that is not
/// in the manifest. Returns the status that it left the run in, as users see it.
std::string_view execute(const Site& site, const ClaimedRun& run, Versions* versions) noexcept;

bool has_called_an_action(const History& history);
ledger::RunIdentity ledger_identity(const RunRecord& run);

/// All its fibers share one loop.
class Execution final : public kernel::Journal {
 public:
  Execution(const Site& site, const ClaimedRun& run, Loaded loaded);

  /// Replays and goes on with the steps that suit the run, or holds it, and records how that ended.
  StatusChange execute(Versions* versions);
  const RunRecord& run() const { return run_; }

  Value decide(const kernel::JournalPlace& place, const std::string& path, const Work& compute,
               std::string_view callee) override;
  Value step(const kernel::JournalPlace& place, std::string_view target, const Work& execute) override;
  std::optional<Value> recorded(const std::string& path) override;
  bool note(const std::string& path, const Value& value, std::span<const kernel::Passed> passed) override;
  std::uint64_t visits() const override { return transcript_.visits(); }
  bool has_entries_inside(const std::string& path) const override;
  bool has_unreached_inside(const std::string& path) const override;
  bool has_progress(const kernel::JournalPlace& place) const override;
  bool is_under_way(const kernel::JournalPlace& place) const override;
  bool resumes_an_action() const override { return resumes_an_action_; }

  bool collapses(const kernel::JournalPlace& place) override;
  InvokeContext enter_step(const kernel::JournalPlace& place) override;
  void flush() override;

  void require_leave_to_park(std::string_view resource) const override;
  [[noreturn]] void park(kernel::Wait wait) override;
  void watch_waits(const std::string& path, const CancellationToken& stop) override;
  bool wake(const std::string& path) override;
  void abandon_waits(const std::string& path) override { parking_.close(path, transcript_.unwritten()); }

  void throw_if_halted() override;
  bool is_cancelled() const override { return is_cancelled_; }
  const CancellationToken& shutdown() const override { return shutdown_; }
  kernel::JournalTime time() const override { return store_.time(); }

 private:
  const History& history() const { return transcript_.history(); }

  // execution.cpp: how it begins, writes and ends.
  bool is_another_applications() const;
  void enter_ledger();
  /// Of the trace in which the run began. Empty unless spans are exported and the ledger knows it.
  std::string stored_trace_id() const;
  void vouch_for_lost_receipts();
  std::optional<std::string> missing_receipts() const;
  void take_up_overrides(const Version& version);
  void adopt(const Choice& choice);
  void note_changed_steps(const ChangedSteps& changed);
  StatusChange give_up(Versions& versions, const std::string& version);
  StatusChange go_on(const Choice& choice);
  StatusChange run_body(const Version& version);
  StatusChange ended(std::string_view status, std::string_view field, Value outcome) const;
  StatusChange held(std::string reason, std::string_view cause = "steps");
  void leave(const StatusChange& change);
  void write(const StatusChange* change);
  void check_claim(ClaimState claim);
  [[noreturn]] void halt(StatusChange change);
  [[noreturn]] void halt_to_be_resumed(const Error& cause);
  [[noreturn]] void halt_for_misfit(std::string_view why);
  /// Halts, without throwing, if the error is among the suspects.
  bool halts_for(const Error& error);

  // replay.cpp: what happens in between.
  std::optional<Value> read_entry(const std::string& path);
  Value outcome_of(const Value& entry);
  void require_no_strays(std::string_view branch, std::string_view reached);
  Value call_and_record(const kernel::JournalPlace& place, std::string_view target, const Work& execute);
  void forget_refused_inputs(const kernel::JournalPlace& place);
  void record(const std::string& path, Value bytes);
  void record_failure(const std::string& path, Map entry, const Error& error);
  void forget_steps_here();
  bool is_in_joined_transaction() const;
  bool begins_per_step_region(std::string_view path);
  bool was_begun_step_by_step(const std::string& path);

  const Site& site_;
  Store& store_;
  const ClaimedRun& claimed_;
  const RunRecord& run_;
  CancellationToken shutdown_ = InvokeContext::current().cancellation();
  std::optional<ledger::DurableRun> effects_;
  /// How many receipts the journal knows of.
  std::int64_t receipts_;
  bool resumes_an_action_ = false;

  Transcript transcript_;
  Parking parking_;
  bool is_overridden_ = false;
  Suspects suspects_;
  bool has_earlier_steps_ = false;
  /// How often retries have repeated each finished call.
  std::map<std::string, int> repeats_;
  std::set<std::string, std::less<>> per_step_regions_;
  /// Kept, since one call may run several bodies at its place.
  std::set<std::string> begun_step_by_step_;
  io::Deadline next_look_for_deliveries_{};

  io::Mutex write_mutex_;
  bool has_written_ = false;
  bool write_failed_ = false;
  bool is_cancelled_;
  std::optional<StatusChange> halted_;
  std::string misfit_;
};

}  // namespace ebb::modules::durable_local
