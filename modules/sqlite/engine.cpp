#include "modules/sqlite/engine.hpp"

#include <fmt/format.h>

#include "db/postgres.hpp"
#include "value/text.hpp"

namespace ebb::modules::sqlite {
namespace {

constexpr std::string_view kColumnsQuery = R"(
    WITH info AS (SELECT * FROM pragma_table_info($1))
    SELECT name, lower(type) AS type, "notnull" AS required, coalesce(dflt_value, '') AS "default",
           pk = 1 AND (SELECT max(pk) FROM info) = 1 AS is_key,
           EXISTS (SELECT 1 FROM pragma_index_list($1) AS list
                   WHERE origin = 'u'
                     AND (SELECT json_group_array(name) FROM pragma_index_info(list.name)) = json_array(info.name))
             AS is_unique,
           EXISTS (SELECT 1 FROM sqlite_master WHERE name = $1 AND sql LIKE '%AUTOINCREMENT%') AS counts
    FROM info)";

constexpr std::string_view kIndexesQuery = R"(
    SELECT name, "unique", (SELECT json_group_array(name) FROM pragma_index_info(list.name)) AS columns
    FROM pragma_index_list($1) AS list WHERE origin = 'c')";

// A key that names no target column refers to the target's primary key.
constexpr std::string_view kForeignKeysQuery = R"(
    SELECT "table", lower(on_delete) AS on_delete, lower(on_update) AS on_update,
           json_group_array("from") AS columns,
           json_group_array(coalesce("to", (SELECT name FROM pragma_table_info("table") WHERE pk = seq + 1)))
             AS targets
    FROM (SELECT * FROM pragma_foreign_key_list($1) ORDER BY id, seq) GROUP BY id)";

std::vector<std::string> parse_names(const Value& json) {
  return sql::names_in(parse_json(json.as_string()));
}

class SqliteEngine final : public sql::Engine {
 public:
  std::string namespace_name() const override { return "main"; }
  void create_namespace(sql::Transaction& /*transaction*/) const override {}
  std::string qualify(std::string_view name) const override { return db::quote_identifier(name); }
  std::string render_type(const sql::ColumnType& type) const override { return type.name; }
  bool fits(const sql::ColumnType& from, const sql::ColumnType& to) const override { return from == to; }
  bool alters_constraints() const override { return false; }

  std::string render_column(const sql::Column& column) const override {
    return fmt::format("{} {}{}{}", db::quote_identifier(column.name), column.type.name,
                       sql::render_constraints(column, sql::Dialect::Sqlite),
                       column.identity.empty() ? "" : " AUTOINCREMENT");
  }

  std::optional<sql::Table> inspect(sql::Transaction& transaction, const std::string& name) const override {
    sql::Table table{name};
    for (const Value& row : transaction.execute(kColumnsQuery, {name}).rows) {
      const bool is_key = row["is_key"].as_int() != 0;
      table.columns.push_back({.name = to_text(row["name"]),
                               .type = {to_text(row["type"])},
                               .nullable = row["required"].as_int() == 0 && !is_key,
                               .primary_key = is_key,
                               .unique = row["is_unique"].as_int() != 0,
                               .identity = is_key && row["counts"].as_int() != 0 ? "always" : "",
                               .default_expression = to_text(row["default"])});
    }
    if (table.columns.empty()) return std::nullopt;
    for (const Value& row : transaction.execute(kIndexesQuery, {name}).rows) {
      table.indexes.push_back(
          {to_text(row["name"]), parse_names(row["columns"]), row["unique"].as_int() != 0});
    }
    for (const Value& row : transaction.execute(kForeignKeysQuery, {name}).rows) {
      table.foreign_keys.push_back({"", parse_names(row["columns"]), to_text(row["table"]),
                                    parse_names(row["targets"]), to_text(row["on_delete"]),
                                    to_text(row["on_update"])});
    }
    return table;
  }

  std::vector<std::string> tables_referencing(sql::Transaction& transaction,
                                              const std::string& table) const override {
    constexpr std::string_view kQuery = R"(
        SELECT json_group_array(other.name) AS names
        FROM sqlite_master AS other, pragma_foreign_key_list(other.name) AS key
        WHERE other.type = 'table' AND key."table" = $1 COLLATE NOCASE)";
    return parse_names(transaction.execute(kQuery, {table}).rows[0]["names"]);
  }

  void alter_column(sql::Transaction& /*transaction*/, const std::string& table, const sql::Column& live,
                    const sql::Column& declared, bool edited) const override {
    const std::string change = describe_change(live, declared, edited);
    if (change.empty()) return;
    throw sql::refusal(
        {"column", table, declared.name},
        fmt::format("SQLite has no ALTER COLUMN, so it cannot change {} in place. Rebuild the table in a "
                    "'beforeMigrations' entry.",
                    change));
  }

 private:
  /// Empty if the column is as declared.
  static std::string describe_change(const sql::Column& live, const sql::Column& declared, bool edited) {
    if (live.type != declared.type)
      return fmt::format("the column's type from {} to {}", live.type.name, declared.type.name);
    if (live.primary_key != declared.primary_key) return "the primary key";
    if (live.nullable != declared.nullable) return "the nullability (NOT NULL)";
    if (live.unique != declared.unique && !declared.primary_key) return "whether it is unique";
    if (live.has_default() != declared.has_default()) return "the default";
    if (!edited) return "";
    if (live.identity != declared.identity) return "the identity";
    // SQLite keeps a default's text as it was written, less the parentheses around an expression.
    const std::string wanted = declared.default_value ? sql::render_default(declared, sql::Dialect::Sqlite)
                                                      : std::string{trim(declared.default_expression)};
    return live.default_expression == wanted ? "" : "the default";
  }
};

}  // namespace

std::unique_ptr<const sql::Engine> make_engine() { return std::make_unique<SqliteEngine>(); }

std::string check_column(const sql::Column& column) {
  if (column.identity.empty() || (column.primary_key && column.type.name == "integer")) return "";
  return "has an identity, which in SQLite needs the type integer and primaryKey";
}

}  // namespace ebb::modules::sqlite
