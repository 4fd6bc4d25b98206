// What the parts of a journal's store share: its database, its clock and this process's signals.
//
// A journal of an older format is read as it is. The first statement that needs more upgrades it.
#pragma once

#include <atomic>
#include <functional>
#include <span>
#include <string>
#include <vector>

#include "kernel/journal.hpp"
#include "modules/durable-local/journal/database.hpp"
#include "modules/durable-local/journal/signals.hpp"

namespace ebb::modules::durable_local {

/// A statement's text, written once for SQLite and PostgreSQL. fill_in() says what it may hold.
struct Sql {
  std::string text;
  /// Empty unless it also works on format 1.
  std::string in_format_1{};
};

struct Statement {
  const Sql* sql;
  List parameters{};
};
using Batch = std::vector<Statement>;

class Tables {
 public:
  using Clock = std::function<kernel::JournalTime()>;
  Tables(Database& database, Clock clock);

  Sql sql(std::string_view text) const;
  Sql sql_in_any_format(std::string_view text) const;

  /// The rows of each statement. They commit together, and are durable when this returns.
  std::vector<Rows> execute(Batch batch) { return run(std::move(batch), false); }
  /// The same, for a batch that may make a run due.
  std::vector<Rows> execute_and_announce(Batch batch) { return run(std::move(batch), true); }
  Rows execute_one(const Sql& sql, List parameters = {});
  /// Makes batches that lock one of the same keys take turns. Call it first, and once.
  void add_locks(Batch& batch, std::span<const std::string_view> keys) const;

  bool is_current();
  /// Throws ERR_DURABLE_JOURNAL_FORMAT if processes of an older Ebb are still at work after 15 s.
  void upgrade();

  Database& database() const { return database_; }
  Signals& signals() { return signals_; }
  kernel::JournalTime time() const { return clock_(); }
  /// By the journal's clock, as a parameter.
  std::int64_t now() const { return time().now.time_since_epoch().count(); }

 private:
  std::vector<Rows> run(Batch batch, bool announces);

  Database& database_;
  Clock clock_;
  Sql lock_;
  Signals signals_;
  std::atomic<bool> is_current_ = false;
};

}  // namespace ebb::modules::durable_local
