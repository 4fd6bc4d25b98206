// The port between a journal and the SQL database that holds it.
#pragma once

#include <functional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "ebb/log.hpp"
#include "ebb/value.hpp"
#include "ebb/zone.hpp"

namespace ebb::modules::durable_local {

/// What differs between the databases. Parameters are written $1, $2 and so on.
struct Dialect {
  /// Of the tables' names.
  std::string prefix;
  /// The database's clock, in epoch milliseconds.
  std::string now;
  std::string bytes_type;
  std::string table_options;
  /// The function that gives the larger of two numbers.
  std::string greatest;
  /// End a SELECT that locks its rows: one that waits for them, and one that passes over those in use.
  std::string for_update;
  std::string skip_locked;
  /// A statement that locks the number $1 until the end of its batch.
  std::string lock;
};

struct Query {
  /// It stays at one address for as long as the database is used.
  std::string_view sql;
  List parameters;
};
/// Each row as a list of columns.
using Rows = std::vector<List>;

/// Any thread or fiber may call it.
class Database {
 public:
  virtual ~Database() = default;

  virtual const Dialect& dialect() const = 0;
  /// What messages call it: a path, or a URL without its password.
  virtual std::string name() const = 0;

  /// Reads the format that is stored now. Throws ERR_DURABLE_JOURNAL_FORMAT for one that this Ebb cannot use.
  virtual int format() = 0;
  /// Brings it to kJournalFormat in one transaction. False, and nothing changes, while a process of an older
  /// Ebb is at work on it.
  virtual bool try_upgrade() = 0;

  /// Commits the batch whole, and returns when that is durable. Each statement sees all that was committed
  /// before it began.
  virtual std::vector<Rows> execute(std::span<const Query> batch) = 0;

  /// Says that this process will execute runs. If no other does for certain, it first calls `when_alone`.
  virtual void enrol(const std::function<void()>& /*when_alone*/) {}

  /// True if the zone is a transaction that this journal's entries can be part of.
  virtual bool can_join(const ZoneEntry&) const { return false; }
  /// Returns how many rows it changed. Called only where can_join() has said yes.
  virtual std::int64_t execute_in_transaction(const Query&) { return 0; }

  /// Tells other processes that a run is due.
  virtual void add_announcement(std::vector<Query>&) const {}
  /// Calls `heard` whenever another process does so. Returns when cancelled, or if it cannot.
  virtual void listen(const std::function<void()>& /*heard*/, const Logger&) {}
};

}  // namespace ebb::modules::durable_local
