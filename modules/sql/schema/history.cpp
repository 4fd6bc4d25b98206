#include "modules/sql/schema/history.hpp"

#include <fmt/format.h>

#include "value/text.hpp"

namespace ebb::modules::sql {

History::History(Connection& connection, const Engine& engine, const std::string& ledger)
    : engine_{engine},
      dialect_{connection.dialect()},
      prefix_{ledger.empty() ? "telo_schema" : "telo_schema_" + ledger},
      versions_{engine.qualify(prefix_ + "_versions")},
      tombstones_{engine.qualify(prefix_ + "_tombstones")},
      migrations_{
          connection,
          {.table = engine.qualify(prefix_ + "_migrations"),
           .key_column = "key",
           .time_column = "applied_at",
           .lock = fmt::format("hashtext({})", quote_text("telo.schema." + engine.namespace_name()))}} {}

bool History::create_tables(Transaction& transaction) const {
  // Looking first lets a user who may not create tables start an application that is up to date.
  if (engine_.inspect(transaction, prefix_ + "_tombstones")) return false;
  engine_.create_namespace(transaction);
  transaction.run_script(fmt::format(R"(
      CREATE TABLE IF NOT EXISTS {} (key TEXT PRIMARY KEY, applied_at TEXT NOT NULL);
      CREATE TABLE IF NOT EXISTS {} (
        sequence INTEGER PRIMARY KEY, version TEXT NOT NULL, digest TEXT NOT NULL,
        first_seen_at TEXT NOT NULL, declaration TEXT NOT NULL);
      CREATE TABLE {} (
        object_key TEXT PRIMARY KEY, kind TEXT NOT NULL, table_name TEXT NOT NULL, name TEXT,
        definition TEXT NOT NULL, missing_since_version TEXT NOT NULL,
        missing_since_sequence INTEGER NOT NULL, missing_since_at TEXT NOT NULL))",
                                     engine_.qualify(prefix_ + "_migrations"), versions_, tombstones_));
  return true;
}

std::vector<Release> History::releases(Transaction& transaction) const {
  const std::string sql =
      fmt::format("SELECT sequence, version, first_seen_at FROM {} ORDER BY sequence", versions_);
  std::vector<Release> releases;
  for (const Value& row : transaction.execute(sql, {}).rows) {
    releases.push_back({row["sequence"].as_int(), to_text(row["version"]), to_text(row["first_seen_at"])});
  }
  return releases;
}

Declaration History::last_declaration(Transaction& transaction) const {
  const List rows =
      transaction
          .execute(fmt::format("SELECT declaration FROM {} ORDER BY sequence DESC LIMIT 1", versions_), {})
          .rows;
  return rows.empty() ? Declaration{} : parse_json(rows[0]["declaration"].as_string()).as_map();
}

Release History::record_release(Transaction& transaction, const std::string& version,
                                const Declaration& declaration) const {
  const std::vector<Release> earlier = releases(transaction);
  Release release = earlier.empty() ? Release{} : earlier.back();
  if (earlier.empty() || release.version != version) {
    release = {release.sequence + 1, version, database_time(transaction, dialect_)};
  }
  transaction.execute(
      fmt::format(R"(
      INSERT INTO {} AS recorded (sequence, version, digest, first_seen_at, declaration)
      VALUES ($1, $2, $3, $4, $5)
      ON CONFLICT (sequence) DO UPDATE SET digest = excluded.digest, declaration = excluded.declaration
      WHERE recorded.digest <> excluded.digest)",
                  versions_),
      {release.sequence, version, digest_of(declaration), release.first_seen_at, to_json(declaration)});
  return release;
}

std::vector<Tombstone> History::tombstones(Transaction& transaction) const {
  std::vector<Tombstone> tombstones;
  for (const Value& row :
       transaction.execute(fmt::format("SELECT * FROM {} ORDER BY object_key", tombstones_), {}).rows) {
    ObjectId id{to_text(row["kind"]), to_text(row["table_name"]),
                row["name"].is_null() ? "" : to_text(row["name"])};
    tombstones.push_back({std::move(id), parse_json(row["definition"].as_string()),
                          to_text(row["missing_since_version"]), row["missing_since_sequence"].as_int(),
                          to_text(row["missing_since_at"])});
  }
  return tombstones;
}

bool History::add_tombstone(Transaction& transaction, const ObjectId& id, const Value& definition,
                            const Release& release) const {
  const std::string sql = fmt::format(R"(
      INSERT INTO {} (object_key, kind, table_name, name, definition,
                      missing_since_version, missing_since_sequence, missing_since_at)
      VALUES ($1, $2, $3, $4, $5, $6, $7, $8) ON CONFLICT DO NOTHING)",
                                      tombstones_);
  const List row{id.key(),   id.kind,         id.table,         id.name.empty() ? Value{} : Value{id.name},
                 definition, release.version, release.sequence, database_time(transaction, dialect_)};
  return transaction.execute(sql, row).count > 0;
}

bool History::remove_tombstone(Transaction& transaction, const ObjectId& id) const {
  return transaction.execute(fmt::format("DELETE FROM {} WHERE object_key = $1", tombstones_), {id.key()})
             .count > 0;
}

}  // namespace ebb::modules::sql
