// Migrations: scripts that run once in the life of a database, however many processes start.
#pragma once

#include <functional>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "modules/sql/connection.hpp"

namespace ebb::modules::sql {

/// The statements of each, in the order in which they run.
using Migrations = std::map<std::string, std::vector<std::string>>;
Migrations read_migrations(const Config& field);

/// The database's clock, as ISO text in UTC with milliseconds.
std::string database_time(Transaction& transaction, Dialect dialect);

/// A table that lists the migrations which have run.
class MigrationLog {
 public:
  struct Layout {
    /// Each is quoted.
    std::string table;
    std::string key_column;
    std::string time_column;
    /// The name of the lock that PostgreSQL takes, as an SQL expression. SQLite's write lock is enough.
    std::string lock;
  };
  MigrationLog(Connection& connection, Layout layout) : connection_{connection}, layout_{std::move(layout)} {}

  /// Runs `body` in a transaction during which no other process changes this log.
  void exclusively(const std::function<void(Transaction&)>& body) const;
  std::set<std::string> keys(Transaction& transaction) const;
  void record(Transaction& transaction, const std::string& key) const;

  /// Runs each migration that has not run, in a transaction that also records it. Adds its key to `ran`.
  void apply(const Migrations& migrations, const Logger& log, List& ran) const;

 private:
  bool apply_one(const std::string& key, const std::vector<std::string>& statements) const;

  Connection& connection_;
  Layout layout_;
};

/// The keys that Sql.Migrations has recorded in this database. None if it never ran there.
std::set<std::string> keys_of_sql_migrations(Transaction& transaction, Dialect dialect);
bool declares_sql_migrations(ResourceContext& ctx);

/// Sql.Migrations.
class MigrationsController final : public Controller {
 public:
  explicit MigrationsController(ResourceContext& ctx);
  Chain run(ResourceContext& ctx) override;

 private:
  MigrationLog log_;
  Migrations migrations_;
};

}  // namespace ebb::modules::sql
