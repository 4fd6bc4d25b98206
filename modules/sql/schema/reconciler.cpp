#include "modules/sql/schema/reconciler.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "db/postgres.hpp"

namespace ebb::modules::sql {
namespace {

class Reconciler {
 public:
  Reconciler(Transaction& transaction, const Engine& engine, const Declaration& previous)
      : transaction_{transaction}, engine_{engine}, previous_{previous} {}

  void settle_columns_and_indexes(const Table& table) {
    const std::optional<Table> live = engine_.inspect(transaction_, table.name);
    if (live) {
      for (const Column& column : table.columns) settle_column(*live, column);
    } else {
      create_table(table);
    }
    for (const Index& index : table.indexes) {
      settle_index(table.name, live ? find_named(live->indexes, index.name) : nullptr, index);
    }
  }

  void settle_foreign_keys(const Table& table) {
    if (table.foreign_keys.empty()) return;
    std::vector<ForeignKey> live = engine_.inspect(transaction_, table.name).value().foreign_keys;
    for (const ForeignKey& key : table.foreign_keys) {
      if (engine_.alters_constraints()) {
        settle_named_key(table.name, find_named(live, key.name), key);
        continue;
      }
      const auto match =
          std::ranges::find_if(live, [&](const ForeignKey& other) { return key.constrains_like(other); });
      if (match == live.end()) {
        throw refusal(
            {"foreignKey", table.name, key.name},
            "this database cannot add or change a foreign key of an existing table. Rebuild the table "
            "in a 'beforeMigrations' entry.");
      }
      live.erase(match);
    }
  }

 private:
  void alter_table(const std::string& table, const std::string& change) {
    transaction_.run_script(fmt::format("ALTER TABLE {} {}", engine_.qualify(table), change));
  }

  /// True if the last start declared the object, and with another value for one of these members.
  bool was_edited(const ObjectId& id, const std::string& definition,
                  std::initializer_list<const char*> members) const {
    const Value* previous = previous_.find(id.key());
    if (previous == nullptr) return false;
    const Value before = parse_json(previous->as_string());
    const Value now = parse_json(definition);
    return std::ranges::any_of(members, [&](const char* member) { return before[member] != now[member]; });
  }

  void create_table(const Table& table) {
    std::vector<std::string> parts;
    parts.reserve(table.columns.size() + table.foreign_keys.size());
    for (const Column& column : table.columns) parts.push_back(engine_.render_column(column));
    if (!engine_.alters_constraints()) {
      for (const ForeignKey& key : table.foreign_keys) parts.push_back(render_foreign_key(key));
    }
    transaction_.run_script(
        fmt::format("CREATE TABLE {} ({})", engine_.qualify(table.name), fmt::join(parts, ", ")));
  }

  void settle_column(const Table& live, const Column& column) {
    const ObjectId id{"column", live.name, column.name};
    if (const Column* existing = find_named(live.columns, column.name)) {
      const bool edited = was_edited(id, define(column), {"default", "defaultExpression", "identity"});
      return engine_.alter_column(transaction_, live.name, *existing, column, edited);
    }
    const Column* source = find_named(live.columns, column.renamed_from);
    refuse_unsafe_addition(id, column, source);
    alter_table(live.name, "ADD COLUMN " + engine_.render_column(column));
    if (source == nullptr) return;
    transaction_.run_script(fmt::format("UPDATE {} SET {} = {}", engine_.qualify(live.name),
                                        db::quote_identifier(column.name),
                                        db::quote_identifier(source->name)));
  }

  void refuse_unsafe_addition(const ObjectId& id, const Column& column, const Column* source) const {
    if (source != nullptr && !engine_.fits(source->type, column.type)) {
      throw refusal(
          id, fmt::format("it is renamed from '{}', whose type {} cannot be copied into {}. Rename and "
                          "change the type in separate releases, or convert the data in a migration.",
                          source->name, engine_.render_type(source->type), engine_.render_type(column.type)));
    }
    if ((column.primary_key || column.unique) && !engine_.alters_constraints()) {
      throw refusal(id,
                    "this database cannot add a primary key or a unique column to an existing table. Declare "
                    "a unique index instead, or rebuild the table in a 'beforeMigrations' entry.");
    }
    if (!column.nullable && !column.has_default() && column.identity.empty()) {
      throw refusal(id,
                    "a new column that is NOT NULL with no default has no value for the existing rows. Give "
                    "it a default, or make it nullable.");
    }
  }

  void settle_index(const std::string& table, const Index* live, const Index& index) {
    if (live != nullptr) {
      const bool edited = was_edited({"index", table, index.name}, define(index), {"options"});
      if (!edited && live->columns == index.columns && live->unique == index.unique) return;
      transaction_.run_script("DROP INDEX " + engine_.qualify(index.name));
    }
    transaction_.run_script(fmt::format(
        "CREATE {}INDEX {} ON {}{} ({}){}", index.unique ? "UNIQUE " : "", db::quote_identifier(index.name),
        engine_.qualify(table), index.method.empty() ? "" : " USING " + index.method,
        quote_names(index.columns), index.where.empty() ? "" : " WHERE " + index.where));
  }

  void settle_named_key(const std::string& table, const ForeignKey* live, const ForeignKey& key) {
    if (live != nullptr && key.constrains_like(*live)) return;
    if (live != nullptr) alter_table(table, "DROP CONSTRAINT " + db::quote_identifier(key.name));
    alter_table(table, "ADD " + render_foreign_key(key));
  }

  std::string render_foreign_key(const ForeignKey& key) const {
    return fmt::format("CONSTRAINT {} FOREIGN KEY ({}) REFERENCES {} ({}){}{}",
                       db::quote_identifier(key.name), quote_names(key.columns),
                       engine_.qualify(key.target_table), quote_names(key.target_columns),
                       key.on_delete.empty() ? "" : " ON DELETE " + key.on_delete,
                       key.on_update.empty() ? "" : " ON UPDATE " + key.on_update);
  }

  Transaction& transaction_;
  const Engine& engine_;
  const Declaration& previous_;
};

}  // namespace

void reconcile(Transaction& transaction, const Engine& engine, const std::vector<Table>& tables,
               const Declaration& previous) {
  Reconciler reconciler{transaction, engine, previous};
  for (const Table& table : tables) reconciler.settle_columns_and_indexes(table);
  // Last, so that a key finds its target and that one's unique index, wherever they are declared.
  for (const Table& table : tables) reconciler.settle_foreign_keys(table);
}

}  // namespace ebb::modules::sql
