// The releases that a schema has seen, and the objects that they removed. The tables are Telo's, described
// in docs/sql.md.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "modules/sql/schema/engine.hpp"
#include "modules/sql/schema/migrations.hpp"

namespace ebb::modules::sql {

struct Release {
  std::int64_t sequence = 0;
  std::string version;
  /// By the database's clock, as is every time here.
  std::string first_seen_at;
};

/// An object that is no longer declared and has not been dropped.
struct Tombstone {
  ObjectId id;
  Value definition;
  std::string missing_since_version;
  std::int64_t missing_since_sequence = 0;
  std::string missing_since_at;
};

/// Use it only inside `migrations().exclusively()`.
class History {
 public:
  /// `ledger` may be empty.
  History(Connection& connection, const Engine& engine, const std::string& ledger);

  const MigrationLog& migrations() const { return migrations_; }
  /// What the names of its tables start with.
  const std::string& prefix() const { return prefix_; }
  /// False if they were there already.
  bool create_tables(Transaction& transaction) const;

  /// Oldest first.
  std::vector<Release> releases(Transaction& transaction) const;
  Declaration last_declaration(Transaction& transaction) const;
  /// Adds a release, or updates the last one if it has the same version.
  Release record_release(Transaction& transaction, const std::string& version,
                         const Declaration& declaration) const;

  std::vector<Tombstone> tombstones(Transaction& transaction) const;
  /// False if the object has one already.
  bool add_tombstone(Transaction& transaction, const ObjectId& id, const Value& definition,
                     const Release& release) const;
  /// False if it had none.
  bool remove_tombstone(Transaction& transaction, const ObjectId& id) const;

 private:
  const Engine& engine_;
  Dialect dialect_;
  std::string prefix_;
  std::string versions_;
  std::string tombstones_;
  MigrationLog migrations_;
};

}  // namespace ebb::modules::sql
