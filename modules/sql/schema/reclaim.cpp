#include "modules/sql/schema/reclaim.hpp"

#include <algorithm>
#include <set>

#include <fmt/format.h>

#include "db/postgres.hpp"

namespace ebb::modules::sql {
namespace {

std::int64_t milliseconds_since(const std::string& time, Transaction& transaction, Dialect dialect) {
  const char* sql =
      dialect == Dialect::Postgres
          ? "SELECT (extract(epoch FROM clock_timestamp() - $1::timestamptz) * 1000)::bigint AS ms"
          : "SELECT CAST((julianday() - julianday($1)) * 86400000 AS INTEGER) AS ms";
  return std::max<std::int64_t>(transaction.execute(sql, {time}).rows[0]["ms"].as_int(), 0);
}

/// How many new versions have started without an object, and since when.
struct Absence {
  std::int64_t versions;
  std::string since;
};

/// A version from before the removal may use the object, so its return starts the absence again.
Absence absence_of(const Tombstone& tombstone, const std::vector<Release>& releases) {
  std::set<std::string_view> older;
  std::set<std::string_view> newer;
  std::string since = tombstone.missing_since_at;
  for (const Release& release : releases) {
    if (release.sequence <= tombstone.missing_since_sequence) {
      older.insert(release.version);
    } else if (older.contains(release.version)) {
      newer.clear();
      since = release.first_seen_at;
    } else {
      newer.insert(release.version);
    }
  }
  return {std::ssize(newer), since};
}

void drop_object(Transaction& transaction, const Engine& engine, const ObjectId& id) {
  const std::optional<Table> live = engine.inspect(transaction, id.table);
  if (!live) return;
  const std::string table = engine.qualify(id.table);
  const std::string name = db::quote_identifier(id.name);
  if (id.kind == "table") {
    // SQLite would delete the rows first, and with them those of any table that cascades from this one.
    for (const std::string& other : engine.tables_referencing(transaction, id.table)) {
      if (other != id.table)
        throw failure(fmt::format("the table '{}' still has a foreign key to it", other));
    }
    transaction.run_script("DROP TABLE " + table);
  } else if (id.kind == "column" && find_named(live->columns, id.name) != nullptr) {
    transaction.run_script(fmt::format("ALTER TABLE {} DROP COLUMN {}", table, name));
  } else if (id.kind == "index" && find_named(live->indexes, id.name) != nullptr) {
    transaction.run_script("DROP INDEX " + engine.qualify(id.name));
  } else if (id.kind == "foreignKey" && find_named(live->foreign_keys, id.name) != nullptr) {
    transaction.run_script(fmt::format("ALTER TABLE {} DROP CONSTRAINT {}", table, name));
  }
}

class Reclaimer {
 public:
  Reclaimer(const History& history, const Engine& engine, Dialect dialect,
            const std::optional<ReclaimPolicy>& policy)
      : history_{history}, engine_{engine}, dialect_{dialect}, policy_{policy} {}

  enum class Fate : std::uint8_t { Dropped, Kept, SettledElsewhere };
  struct Outcome {
    Fate fate = Fate::SettledElsewhere;
    Map report;
  };

  /// Reads the tombstone anew under the lock, since another process may have declared the object again.
  Outcome settle(const ObjectId& id) const {
    Outcome outcome;
    try {
      history_.migrations().exclusively([&](Transaction& transaction) {
        const std::vector<Tombstone> all = history_.tombstones(transaction);
        const auto tombstone =
            std::ranges::find(all, id.key(), [](const Tombstone& each) { return each.id.key(); });
        if (tombstone == all.end()) return;
        outcome = {Fate::Kept, assess(transaction, *tombstone)};
        if (!outcome.report.find("eligible")->as_bool() || outcome.report.contains("unreclaimable")) return;
        drop_object(transaction, engine_, id);
        history_.remove_tombstone(transaction, id);
        outcome.fate = Fate::Dropped;
      });
    } catch (const Error& error) {
      if (outcome.report.empty() || error.code() == kCancelledCode) throw;
      outcome.fate = Fate::Kept;
      outcome.report.set("unreclaimable", error.message());
    }
    return outcome;
  }

 private:
  Map assess(Transaction& transaction, const Tombstone& tombstone) const {
    Map report{{"object", tombstone.id.describe()},
               {"missingSinceVersion", tombstone.missing_since_version},
               {"versionsRemaining", nullptr},
               {"msRemaining", nullptr},
               {"eligible", false}};
    if (!policy_) return report;
    if (is_key_that_cannot_be_dropped(transaction, tombstone)) {
      report.set("unreclaimable", "This database has no DROP CONSTRAINT. Rebuild the table in a migration.");
      return report;
    }
    const Absence absence = absence_of(tombstone, history_.releases(transaction));
    const std::int64_t versions = std::max<std::int64_t>(policy_->after_versions - absence.versions, 0);
    const std::int64_t time = std::max<std::int64_t>(
        policy_->after_duration.count() - milliseconds_since(absence.since, transaction, dialect_), 0);
    report.set("versionsRemaining", versions);
    report.set("msRemaining", time);
    report.set("eligible", versions == 0 && time == 0);
    return report;
  }

  bool is_key_that_cannot_be_dropped(Transaction& transaction, const Tombstone& tombstone) const {
    if (tombstone.id.kind != "foreignKey" || engine_.alters_constraints()) return false;
    const Table live = engine_.inspect(transaction, tombstone.id.table).value_or(Table{});
    return std::ranges::any_of(live.foreign_keys, [&](const ForeignKey& key) {
      return key.columns == names_in(tombstone.definition["columns"]);
    });
  }

  const History& history_;
  const Engine& engine_;
  Dialect dialect_;
  const std::optional<ReclaimPolicy>& policy_;
};

}  // namespace

Reclamation reclaim(const History& history, const Engine& engine, Dialect dialect,
                    const std::optional<ReclaimPolicy>& policy, const Logger& log) {
  std::vector<Tombstone> tombstones;
  history.migrations().exclusively(
      [&](Transaction& transaction) { tombstones = history.tombstones(transaction); });

  const Reclaimer reclaimer{history, engine, dialect, policy};
  Reclamation result;
  // What depends on another object goes before it.
  for (const std::string_view kind : {"foreignKey", "index", "column", "table"}) {
    for (const Tombstone& tombstone : tombstones) {
      if (tombstone.id.kind != kind) continue;
      const auto [fate, report] = reclaimer.settle(tombstone.id);
      const std::string object = tombstone.id.describe();
      if (fate == Reclaimer::Fate::Kept) result.pending.push_back(report);
      if (fate == Reclaimer::Fate::Dropped) {
        log.info("Schema object reclaimed", {{"sql.schema.object", object}});
        result.reclaimed.push_back(object);
      } else if (const Value* reason = report.find("unreclaimable")) {
        log.warn("Schema object cannot be dropped", {{"sql.schema.object", object}, {"reason", *reason}});
      }
    }
  }
  return result;
}

}  // namespace ebb::modules::sql
