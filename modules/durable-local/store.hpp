// A journal: runs, their entries and their waits, in three tables of a SQL database.
//
// Each operation is one batch of statements that commits together, and is durable when it returns. A run
// has at most one holder, and only its holder's entries and changes of status are accepted.
#pragma once

#include <mutex>
#include <set>
#include <span>
#include <vector>

#include "ebb/controller.hpp"
#include "io/sync.hpp"
#include "modules/durable-local/clock.hpp"
#include "modules/durable-local/records.hpp"
#include "modules/durable-local/signals.hpp"
#include "modules/durable-local/statements.hpp"

namespace ebb::modules::durable_local {

struct Statement {
  std::string_view sql;
  List parameters;
};

/// How an execution leaves its run.
struct StatusChange {
  std::string_view status;
  Value state{};
  /// For a parked run. One that is left running is due at once.
  std::optional<kernel::WallTime> due_at{};
};

/// What an execution has done since its last write.
struct Progress {
  std::vector<Entry> entries;
  /// The paths inside which nothing is awaited any more, but for `waits`.
  std::vector<std::string> abandoned;
  std::vector<kernel::Wait> waits;

  bool empty() const { return entries.empty() && abandoned.empty() && waits.empty(); }
};

enum class ClaimState : std::uint8_t { Held, Cancelled, Lost };

class Store : public Controller {
 public:
  /// Records a new run, claimed if it has a holder. Returns false, and changes nothing, if the id is taken.
  bool admit(const RunRecord& run);
  std::optional<RunRecord> find(std::string_view id);
  /// Takes runs that are due: one by its id, or the most overdue of a workflow. Each must be passed to
  /// release().
  std::optional<RunRecord> claim(std::string_view id);
  std::vector<RunRecord> claim_due(std::string_view workflow, std::size_t limit);
  /// Stops renewing the claim.
  void release(const RunRecord& run);
  /// How long until a run of the workflow is due, if any will be.
  std::optional<std::chrono::milliseconds> time_until_due(std::string_view workflow);

  std::vector<Entry> entries(std::string_view id);
  /// Records the progress and, if given, ends the execution.
  ClaimState commit(const RunRecord& run, const Progress& progress, const StatusChange* change);

  /// Returns the id of the run that was waiting for it.
  std::optional<std::string> deliver(std::string_view token, const Value& payload);
  /// False if the run has ended, or does not exist.
  bool cancel(std::string_view id, const Value& error);
  /// Makes a parked, scheduled or held run due now, with `note` among its entries.
  void force(std::string_view id, const Entry& note);

  /// True if the zone is a transaction that this journal's entries can be part of.
  virtual bool can_join(const ZoneEntry&) const { return false; }
  /// Appends inside the current context's transaction.
  ClaimState append_in_transaction(const RunRecord& run, const Entry& entry);
  /// Raises signals().due whenever another process makes a run due. Returns when cancelled, or if it cannot.
  virtual void listen(const Logger&) {}

  kernel::JournalTime time() const { return clock_.time(); }
  Signals& signals() { return signals_; }

 protected:
  Store(ResourceContext& ctx, const Dialect& dialect);

  /// The rows of each statement, as lists of columns.
  using Rows = std::vector<List>;
  virtual std::vector<Rows> execute(std::span<const Statement> batch) = 0;
  /// Returns how many rows it changed. Called only where can_join() has said yes.
  virtual std::int64_t execute_in_transaction(const Statement&) { return 0; }
  /// Tells other processes that a run is due.
  virtual void add_announcement(std::vector<Statement>&) const {}

  /// What init() returns: the chain that opens the database, and then follows its clock and renews this
  /// process's claims. Unwinding it waits until they are all released, so no execution outlives its journal.
  Chain renewing_claims(Chain opened, ResourceContext& ctx);
  /// The statements that make the tables.
  const std::string& schema() const { return sql_.schema; }
  /// Makes every claimed run due. Only for one who knows that no holder is alive.
  void expire_all_claims();

 private:
  Rows execute_one(const Statement& statement) { return std::move(execute({&statement, 1}).front()); }
  std::vector<Rows> execute_and_announce(std::vector<Statement> batch);
  std::vector<RunRecord> take(const Rows& rows);
  void keep_claim(const RunRecord& run);
  void renew_claims(const Logger& log);
  void read_clock();
  void follow_clock(const Logger& log);
  // As parameters, by the journal's clock.
  std::int64_t now() const;
  std::int64_t end_of_claim() const { return now() + lease_.count(); }

  Statements sql_;
  std::chrono::milliseconds lease_;
  JournalClock clock_;
  Signals signals_;
  std::mutex claims_mutex_;
  /// The run and its holder.
  std::set<std::pair<std::string, std::string>> claims_;
  io::WaitGroup unreleased_;
};

}  // namespace ebb::modules::durable_local
