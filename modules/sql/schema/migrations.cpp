#include "modules/sql/schema/migrations.hpp"

#include <fmt/format.h>

namespace ebb::modules::sql {

Migrations read_migrations(const Config& field) {
  Migrations migrations;
  for (const Config& entry : field.items()) {
    std::vector<std::string>& statements = migrations[entry.key()];
    if (entry["statement"]) statements.push_back(entry["statement"].text());
    for (const Config& statement : entry["statements"].items()) statements.push_back(statement.text());
  }
  return migrations;
}

std::string database_time(Transaction& transaction, Dialect dialect) {
  const char* sql =
      dialect == Dialect::Postgres
          ? R"(SELECT to_char(clock_timestamp() AT TIME ZONE 'UTC', 'YYYY-MM-DD"T"HH24:MI:SS.MS"Z"') AS time)"
          : "SELECT strftime('%Y-%m-%dT%H:%M:%fZ') AS time";
  return std::string{transaction.execute(sql, {}).rows[0]["time"].as_string()};
}

void MigrationLog::exclusively(const std::function<void(Transaction&)>& body) const {
  connection_.transact([&](Transaction& transaction) {
    if (connection_.dialect() == Dialect::Postgres) {
      // A stricter level would keep the snapshot from before the wait, and miss what the last holder did.
      transaction.run_script(fmt::format(
          "SET TRANSACTION ISOLATION LEVEL READ COMMITTED; SELECT pg_advisory_xact_lock({})", layout_.lock));
    }
    body(transaction);
  });
}

std::set<std::string> MigrationLog::keys(Transaction& transaction) const {
  const std::string sql = fmt::format("SELECT {} AS key FROM {}", layout_.key_column, layout_.table);
  std::set<std::string> keys;
  for (const Value& row : transaction.execute(sql, {}).rows) keys.emplace(row["key"].as_string());
  return keys;
}

void MigrationLog::record(Transaction& transaction, const std::string& key) const {
  transaction.execute(fmt::format("INSERT INTO {} ({}, {}) VALUES ($1, $2)", layout_.table,
                                  layout_.key_column, layout_.time_column),
                      {key, database_time(transaction, connection_.dialect())});
}

void MigrationLog::apply(const Migrations& migrations, const Logger& log, List& ran) const {
  if (migrations.empty()) return;
  std::set<std::string> done;
  exclusively([&](Transaction& transaction) { done = keys(transaction); });
  for (const auto& [key, statements] : migrations) {
    if (done.contains(key) || !apply_one(key, statements)) continue;
    log.info("Migration applied", {{"sql.migration.name", key}});
    ran.push_back(key);
  }
}

bool MigrationLog::apply_one(const std::string& key, const std::vector<std::string>& statements) const {
  const std::string look_up =
      fmt::format("SELECT 1 FROM {} WHERE {} = $1", layout_.table, layout_.key_column);
  bool is_due = false;
  try {
    exclusively([&](Transaction& transaction) {
      is_due = transaction.execute(look_up, {key}).rows.empty();
      if (!is_due) return;
      // Recorded first, so that a statement which commits by hand cannot keep its changes without the record.
      record(transaction, key);
      for (const std::string& statement : statements) transaction.run_script(statement);
    });
  } catch (const Error& error) {
    throw Error{error.code(),
                fmt::format("The migration '{}' failed: {}", key, error.message()),
                {.data = error.data()}};
  }
  return is_due;
}

}  // namespace ebb::modules::sql
