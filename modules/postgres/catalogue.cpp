#include "modules/postgres/catalogue.hpp"

#include "modules/postgres/types.hpp"
#include "value/text.hpp"

namespace ebb::modules::postgres {
namespace {

constexpr std::string_view kColumnsQuery = R"(
    SELECT attname AS name, coalesce(element.typname, own.typname) AS type,
           atttypmod AS modifier, element.oid IS NOT NULL AS is_array, NOT attnotnull AS nullable,
           EXISTS (SELECT FROM pg_constraint WHERE conrelid = attrelid AND contype = 'p' AND conkey = ARRAY[attnum])
             AS is_key,
           EXISTS (SELECT FROM pg_constraint WHERE conrelid = attrelid AND contype = 'u' AND conkey = ARRAY[attnum])
             AS is_unique,
           CASE attidentity WHEN 'a' THEN 'always' WHEN 'd' THEN 'by default' ELSE '' END AS identity,
           coalesce(pg_get_expr(adbin, adrelid), '') AS "default"
    FROM pg_attribute
    JOIN pg_type AS own ON own.oid = atttypid
    LEFT JOIN pg_type AS element ON element.typarray = atttypid
    LEFT JOIN pg_attrdef ON adrelid = attrelid AND adnum = attnum
    WHERE attrelid = to_regclass($1) AND attnum > 0 AND NOT attisdropped ORDER BY attnum)";

constexpr std::string_view kIndexesQuery = R"(
    SELECT relname AS name, indisunique AS is_unique,
           ARRAY(SELECT attname FROM unnest(indkey) WITH ORDINALITY AS key (number, place)
                 JOIN pg_attribute ON attrelid = indrelid AND attnum = number ORDER BY place) AS columns
    FROM pg_index JOIN pg_class ON pg_class.oid = indexrelid WHERE indrelid = to_regclass($1))";

constexpr std::string_view kForeignKeysQuery = R"(
    WITH action (code, name) AS
      (VALUES ('a', 'no action'), ('r', 'restrict'), ('c', 'cascade'), ('n', 'set null'), ('d', 'set default'))
    SELECT conname AS name, relname AS target,
           (SELECT name FROM action WHERE code = confdeltype::text) AS on_delete,
           (SELECT name FROM action WHERE code = confupdtype::text) AS on_update,
           ARRAY(SELECT attname FROM unnest(conkey) WITH ORDINALITY AS key (number, place)
                 JOIN pg_attribute ON attrelid = conrelid AND attnum = number ORDER BY place) AS columns,
           ARRAY(SELECT attname FROM unnest(confkey) WITH ORDINALITY AS key (number, place)
                 JOIN pg_attribute ON attrelid = confrelid AND attnum = number ORDER BY place) AS targets
    FROM pg_constraint JOIN pg_class ON pg_class.oid = confrelid
    WHERE conrelid = to_regclass($1) AND contype = 'f')";

std::vector<std::string> query_names(sql::Transaction& transaction, std::string_view query,
                                     const List& parameters) {
  return sql::names_in(transaction.execute(query, parameters).rows[0]["array"]);
}

}  // namespace

std::optional<sql::Table> read_table(sql::Transaction& transaction, const std::string& table) {
  sql::Table found;
  for (const Value& row : transaction.execute(kColumnsQuery, {table}).rows) {
    found.columns.push_back(
        {.name = to_text(row["name"]),
         .type = catalogue_type(row["type"].as_string(), row["modifier"].as_int(), row["is_array"].as_bool()),
         .nullable = row["nullable"].as_bool(),
         .primary_key = row["is_key"].as_bool(),
         .unique = row["is_unique"].as_bool(),
         .identity = to_text(row["identity"]),
         .default_expression = to_text(row["default"])});
  }
  if (found.columns.empty()) return std::nullopt;
  for (const Value& row : transaction.execute(kIndexesQuery, {table}).rows) {
    found.indexes.push_back(
        {to_text(row["name"]), sql::names_in(row["columns"]), row["is_unique"].as_bool()});
  }
  for (const Value& row : transaction.execute(kForeignKeysQuery, {table}).rows) {
    found.foreign_keys.push_back({to_text(row["name"]), sql::names_in(row["columns"]), to_text(row["target"]),
                                  sql::names_in(row["targets"]), to_text(row["on_delete"]),
                                  to_text(row["on_update"])});
  }
  return found;
}

std::vector<std::string> read_referencing_tables(sql::Transaction& transaction, const std::string& table) {
  constexpr std::string_view kQuery = R"(
      SELECT ARRAY(SELECT relname FROM pg_constraint JOIN pg_class ON pg_class.oid = conrelid
                   WHERE confrelid = to_regclass($1)))";
  return query_names(transaction, kQuery, {table});
}

std::vector<std::string> read_unique_constraints(sql::Transaction& transaction, const std::string& table,
                                                 const std::string& column) {
  constexpr std::string_view kQuery = R"(
      SELECT ARRAY(SELECT conname FROM pg_constraint JOIN pg_attribute ON attrelid = conrelid AND conkey = ARRAY[attnum]
                   WHERE conrelid = to_regclass($1) AND contype = 'u' AND attname = $2))";
  return query_names(transaction, kQuery, {table, column});
}

}  // namespace ebb::modules::postgres
