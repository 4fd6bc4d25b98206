#include "modules/sql/schema/schema_controller.hpp"

#include <fmt/format.h>

#include "modules/sql/schema/reconciler.hpp"
#include "value/text.hpp"

namespace ebb::modules::sql {
namespace {

/// What `previous` has and `current` lacks. A table stands for all its parts.
Declaration removed_objects(const Declaration& previous, const Declaration& current) {
  Declaration removed;
  for (const Map::Entry& entry : previous) {
    const ObjectId id = ObjectId::of(entry);
    const bool goes_with_its_table =
        id.kind != "table" && !current.contains(ObjectId{"table", id.table}.key());
    if (!current.contains(id.key()) && !goes_with_its_table) removed.set(entry.key, entry.value);
  }
  return removed;
}

/// Adds each column that was renamed from to `removed`, and returns the renames whose old column is gone.
List retire_renamed_columns(Transaction& transaction, const Engine& engine, const std::vector<Table>& tables,
                            const Declaration& previous, Declaration& removed) {
  List inert;
  for (const Table& table : tables) {
    for (const Column& column : table.columns) {
      if (column.renamed_from.empty()) continue;
      const Table live = engine.inspect(transaction, table.name).value_or(Table{});
      if (const Column* old = find_named(live.columns, column.renamed_from)) {
        const std::string key = ObjectId{"column", table.name, old->name}.key();
        if (!removed.contains(key)) removed.set(key, define(*old));
      } else if (previous.contains(ObjectId{"table", table.name}.key())) {
        inert.push_back(
            fmt::format("column {}.{} (renamedFrom {})", table.name, column.name, column.renamed_from));
      }
    }
  }
  return inert;
}

}  // namespace

SchemaController::SchemaController(ResourceContext& ctx, std::unique_ptr<const Engine> engine)
    : connection_{ctx.config()["connection"].ref().as<Connection>()},
      engine_{std::move(engine)},
      history_{connection_, *engine_, ctx.config()["ledger"].text()},
      before_{read_migrations(ctx.config()["beforeMigrations"])},
      after_{read_migrations(ctx.config()["migrations"])},
      version_{trim(ctx.config()["version"].text())} {
  const Config& config = ctx.config();
  for (const Config& table : config["tables"].items()) tables_.push_back(table.ref());
  if (const Config policy = config["reclaim"]) {
    policy_ = ReclaimPolicy{policy["afterVersions"].integer(), policy["afterDuration"].duration()};
  }
}

Chain SchemaController::init(ResourceContext& ctx) {
  return ctx.effect("keep the claims of its runs",
                    [this, &ctx] { return Done{[this, &ctx] { connection_.release_claims(ctx.self()); }}; });
}

Chain SchemaController::run(ResourceContext& ctx) {
  refuse_contradictions(ctx);
  const std::vector<Table> tables = claim_tables(ctx.self());
  const MigrationLog& migrations = history_.migrations();
  create_history(ctx);

  List applied;
  migrations.apply(before_, ctx.log(), applied);
  List revived;
  migrations.exclusively([&](Transaction& transaction) {
    revive(transaction, tables, revived);
    reconcile(transaction, *engine_, tables, history_.last_declaration(transaction));
  });
  migrations.apply(after_, ctx.log(), applied);

  // Only a release that got this far counts towards a drop.
  Map status;
  migrations.exclusively([&](Transaction& transaction) {
    revive(transaction, tables, revived);  // again, since another version may have started meanwhile
    status = record_release(transaction, tables);
  });
  for (const Value& object : status.find("tombstoned")->as_list()) {
    ctx.log().info("Schema object tombstoned", {{"sql.schema.object", object}});
  }
  const Reclamation reclamation = reclaim(history_, *engine_, connection_.dialect(), policy_, ctx.log());
  status.set("migrationsApplied", applied);
  status.set("revived", revived);
  status.set("reclaimed", reclamation.reclaimed);
  status.set("pendingReclamation", reclamation.pending);
  ctx.set_status(status);
  return {};
}

void SchemaController::refuse_contradictions(const ResourceContext& ctx) const {
  if (policy_ && version_.empty()) {
    throw failure(fmt::format(
        "The schema '{}' has 'reclaim' but an empty 'version', so it has no releases to count.", ctx.name()));
  }
  for (const auto& [key, statements] : before_) {
    if (!after_.contains(key)) continue;
    throw failure(
        fmt::format("The schema '{}' has the key '{}' in both 'beforeMigrations' and 'migrations'. "
                    "Only one could ever run: rename the other.",
                    ctx.name(), key));
  }
}

std::vector<Table> SchemaController::claim_tables(const ResourceHandle& owner) {
  connection_.claim("ledger " + engine_->qualify(history_.prefix()), owner,
                    "Each would take the other's tables for removed. Give one its own 'ledger:'.");
  std::vector<Table> tables;
  for (const Ref& ref : tables_) {
    Table table = ref.as<TableController>().table();
    if (find_named(tables, table.name) != nullptr) {
      throw failure(fmt::format("The schema '{}' lists the table '{}' twice.", owner.name(), table.name));
    }
    connection_.claim("table " + engine_->qualify(table.name), owner, "Declare it in only one of them.");
    tables.push_back(std::move(table));
  }
  return tables;
}

void SchemaController::create_history(ResourceContext& ctx) const {
  // A Schema that has replaced Sql.Migrations takes over what that one ran.
  const bool succeeds_sql_migrations = !ctx.config()["ledger"] && !declares_sql_migrations(ctx);
  history_.migrations().exclusively([&](Transaction& transaction) {
    if (!history_.create_tables(transaction) || !succeeds_sql_migrations) return;
    for (const std::string& key : keys_of_sql_migrations(transaction, connection_.dialect())) {
      if (!declares_migration(key)) continue;
      history_.migrations().record(transaction, key);
      ctx.log().info("Migration already applied by Sql.Migrations", {{"sql.migration.name", key}});
    }
  });
}

bool SchemaController::declares_migration(const std::string& key) const {
  return before_.contains(key) || after_.contains(key);
}

void SchemaController::revive(Transaction& transaction, const std::vector<Table>& tables,
                              List& revived) const {
  const Declaration declaration = declare(tables);
  for (const Tombstone& tombstone : history_.tombstones(transaction)) {
    if (!declaration.contains(tombstone.id.key())) continue;
    history_.remove_tombstone(transaction, tombstone.id);
    revived.push_back(tombstone.id.describe());
  }
}

Map SchemaController::record_release(Transaction& transaction, const std::vector<Table>& tables) const {
  const Declaration declaration = declare(tables);
  const Declaration previous = history_.last_declaration(transaction);
  Declaration removed = removed_objects(previous, declaration);
  const List inert_renames = retire_renamed_columns(transaction, *engine_, tables, previous, removed);
  const Release release = history_.record_release(transaction, version_, declaration);

  List tombstoned;
  for (const Map::Entry& entry : removed) {
    const ObjectId id = ObjectId::of(entry);
    if (history_.add_tombstone(transaction, id, entry.value, release)) tombstoned.push_back(id.describe());
  }
  List orphaned;
  for (const std::string& key : history_.migrations().keys(transaction)) {
    if (!declares_migration(key)) orphaned.push_back(key);
  }
  return {{"version", release.version},   {"digest", digest_of(declaration)},
          {"sequence", release.sequence}, {"orphanedMigrations", orphaned},
          {"tombstoned", tombstoned},     {"inertRenames", inert_renames}};
}

}  // namespace ebb::modules::sql
