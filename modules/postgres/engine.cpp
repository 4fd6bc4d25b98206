#include "modules/postgres/engine.hpp"

#include <fmt/format.h>

#include "db/postgres.hpp"
#include "modules/postgres/catalogue.hpp"
#include "modules/postgres/types.hpp"

namespace ebb::modules::postgres {
namespace {

/// The changes that make one live column into its declaration.
class ColumnChange {
 public:
  ColumnChange(sql::Transaction& transaction, sql::ObjectId id, std::string qualified_table,
               const sql::Column& live, const sql::Column& declared)
      : transaction_{transaction},
        id_{std::move(id)},
        table_{std::move(qualified_table)},
        column_{db::quote_identifier(declared.name)},
        live_{live},
        declared_{declared} {}

  void apply(bool edited) const {
    if (live_.primary_key != declared_.primary_key) {
      throw sql::refusal(id_, "the primary key would change. Change it in a 'beforeMigrations' entry.");
    }
    if (live_.identity != declared_.identity) {
      throw sql::refusal(id_,
                         "its identity would change. Change it in a 'beforeMigrations' entry, which can also "
                         "set the next number.");
    }
    if (format_type(live_.type) != format_type(declared_.type)) change_type();
    if (edited || live_.has_default() != declared_.has_default()) change_default();
    if (live_.nullable != declared_.nullable) change_nullability();
    if (live_.unique != declared_.unique && !declared_.primary_key) change_uniqueness();
  }

 private:
  void alter_table(const std::string& change) const {
    transaction_.run_script(fmt::format("ALTER TABLE {} {}", table_, change));
  }
  void alter_column(const std::string& change) const {
    alter_table(fmt::format("ALTER {} {}", column_, change));
  }

  void change_type() const {
    if (!type_fits(live_.type, declared_.type)) {
      throw sql::refusal(id_,
                         fmt::format("going from {} to {} is a narrowing that could lose data. Convert the "
                                     "column in a 'beforeMigrations' entry.",
                                     format_type(live_.type), format_type(declared_.type)));
    }
    alter_column("TYPE " + format_type(declared_.type));
  }

  void change_default() const {
    const std::string expression = sql::render_default(declared_, sql::Dialect::Postgres);
    alter_column(expression.empty() ? "DROP DEFAULT" : "SET DEFAULT " + expression);
  }

  void change_nullability() const {
    if (declared_.nullable) return alter_column("DROP NOT NULL");
    const std::string any_null = fmt::format("SELECT FROM {} WHERE {} IS NULL LIMIT 1", table_, column_);
    if (transaction_.execute(any_null, {}).count > 0) {
      throw sql::refusal(
          id_, "it would become NOT NULL, but holds NULLs. Fill them in a 'beforeMigrations' entry.");
    }
    alter_column("SET NOT NULL");
  }

  void change_uniqueness() const {
    if (declared_.unique) return alter_table(fmt::format("ADD UNIQUE ({})", column_));
    for (const std::string& name : read_unique_constraints(transaction_, table_, declared_.name)) {
      alter_table("DROP CONSTRAINT " + db::quote_identifier(name));
    }
  }

  sql::Transaction& transaction_;
  sql::ObjectId id_;
  std::string table_;
  std::string column_;
  const sql::Column& live_;
  const sql::Column& declared_;
};

class PostgresEngine final : public sql::Engine {
 public:
  explicit PostgresEngine(std::string namespace_name) : namespace_{std::move(namespace_name)} {}

  std::string namespace_name() const override { return namespace_; }
  std::string render_type(const sql::ColumnType& type) const override { return format_type(type); }
  bool fits(const sql::ColumnType& from, const sql::ColumnType& to) const override {
    return type_fits(from, to);
  }
  bool alters_constraints() const override { return true; }

  void create_namespace(sql::Transaction& transaction) const override {
    // IF NOT EXISTS would demand the right to create one even where it exists.
    if (transaction.execute("SELECT FROM pg_namespace WHERE nspname = $1", {namespace_}).count > 0) return;
    transaction.run_script("CREATE SCHEMA " + db::quote_identifier(namespace_));
  }

  std::string qualify(std::string_view name) const override {
    return fmt::format("{}.{}", db::quote_identifier(namespace_), db::quote_identifier(name));
  }

  std::optional<sql::Table> inspect(sql::Transaction& transaction, const std::string& name) const override {
    std::optional<sql::Table> table = read_table(transaction, qualify(name));
    if (table) table->name = name;
    return table;
  }

  std::vector<std::string> tables_referencing(sql::Transaction& transaction,
                                              const std::string& table) const override {
    return read_referencing_tables(transaction, qualify(table));
  }

  std::string render_column(const sql::Column& column) const override {
    return fmt::format(
        "{} {}{}{}", db::quote_identifier(column.name), format_type(column.type),
        column.identity.empty() ? "" : fmt::format(" GENERATED {} AS IDENTITY", column.identity),
        sql::render_constraints(column, sql::Dialect::Postgres));
  }

  void alter_column(sql::Transaction& transaction, const std::string& table, const sql::Column& live,
                    const sql::Column& declared, bool edited) const override {
    ColumnChange{transaction, {"column", table, declared.name}, qualify(table), live, declared}.apply(edited);
  }

 private:
  std::string namespace_;
};

}  // namespace

std::unique_ptr<const sql::Engine> make_engine(const Config& namespace_field) {
  return std::make_unique<PostgresEngine>(namespace_field.text("public"));
}

}  // namespace ebb::modules::postgres
