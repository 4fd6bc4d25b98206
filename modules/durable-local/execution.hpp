// One execution of a run: from its start or resumption in this process to its next wait or its end.
//
// Nothing is called before all that was recorded ahead of it is durable. An execution that cannot go on (it
// lost its claim, the journal is down, the process is stopping, the manifest has changed) unwinds as a
// suspension, so that no `catch` and no boundary takes it for a failure of the work.
#pragma once

#include <map>
#include <optional>
#include <set>
#include <vector>

#include "io/sync.hpp"
#include "ledger/calls/durable_run.hpp"
#include "modules/durable-local/store.hpp"

namespace ebb::modules::durable_local {

/// The path of the note that Local.Resume leaves begins with this.
inline constexpr std::string_view kOverridePath = "override/";
inline constexpr std::string_view kManifestChanged = "ERR_DURABLE_MANIFEST_CHANGED";
inline constexpr std::string_view kEntryMismatch = "ERR_JOURNAL_ENTRY_MISMATCH";

/// All its fibers share one loop.
class Execution final : public kernel::Journal {
 public:
  /// `run` is claimed. `ledger` is null in an application that does not import Effect.
  Execution(Store& store, const RunRecord& run, ledger::Core* ledger, Logger log);

  /// Replays and goes on with `body`, then records how the execution ended. `is_new` saves a read.
  void execute(bool is_new, const Work& body);

  Value decide(const kernel::JournalPlace& place, const std::string& path, const Work& compute) override;
  Value step(const kernel::JournalPlace& place, std::string_view target, const Work& execute) override;
  std::optional<Value> recorded(const std::string& path) override;
  bool collapses(const kernel::JournalPlace& place) override;
  InvokeContext enter_step(const kernel::JournalPlace& place) override;
  void flush() override;
  [[noreturn]] void park(kernel::Wait wait) override;
  void abandon_waits(const std::string& path) override;
  void throw_if_halted() override;
  kernel::JournalTime time() const override { return store_.time(); }

 private:
  void load();
  StatusChange run_body(const Work& body);
  StatusChange ended(std::string_view status, std::string_view field, Value outcome) const;
  StatusChange parked() const;
  void leave(const StatusChange& change);

  std::optional<Value> take_entry(const std::string& path);
  bool forget_entries_under(const std::string& path);
  const kernel::Wait* wait_under(std::string_view path) const;
  void close_step(const std::string& path);
  void require_no_strays(std::string_view branch, std::string_view reached);
  Value call_and_record(const kernel::JournalPlace& place, std::string_view target, const Work& execute);
  void record(Entry entry);
  void record_failure(const std::string& path, Map entry, const Error& error);
  bool is_in_joined_transaction() const;
  bool begins_per_step_region(std::string_view path);
  void write(const StatusChange* change);
  void check_claim(ClaimState claim);

  [[noreturn]] void halt(StatusChange change);
  [[noreturn]] void interrupt(const Error& cause);
  [[noreturn]] void fail(std::string_view code, std::string message);

  Store& store_;
  const RunRecord& run_;
  ledger::Core* ledger_;
  Logger log_;
  CancellationToken shutdown_ = InvokeContext::current().cancellation();
  std::optional<ledger::DurableRun> effects_;

  /// What earlier executions recorded and this one has not reached yet.
  std::map<std::string, Value, std::less<>> unreached_;
  bool overridden_ = false;
  std::map<std::string, Value> collapsed_regions_;
  std::set<std::string, std::less<>> per_step_regions_;

  io::Mutex write_mutex_;
  bool write_failed_ = false;
  Progress unwritten_;
  std::vector<kernel::Wait> waits_;
  std::optional<StatusChange> halted_;
};

ledger::RunIdentity ledger_identity(const RunRecord& run);

}  // namespace ebb::modules::durable_local
