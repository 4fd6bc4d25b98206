#include "modules/sql/schema/engine.hpp"

#include <fmt/format.h>

#include "db/postgres.hpp"
#include "value/text.hpp"

namespace ebb::modules::sql {

Error refusal(const ObjectId& object, std::string_view reason) {
  return failure(fmt::format("The declaration of {} cannot be applied safely: {} No table was changed.",
                             object.describe(), reason));
}

std::string quote_text(std::string_view text) {
  std::string quoted = "'";
  for (const char character : text) quoted.append(character == '\'' ? 2 : 1, character);
  quoted += '\'';
  return quoted;
}

std::string quote_names(const std::vector<std::string>& names) {
  std::string quoted;
  for (const std::string& name : names) {
    if (!quoted.empty()) quoted += ", ";
    quoted += db::quote_identifier(name);
  }
  return quoted;
}

std::string render_default(const Column& column, Dialect dialect) {
  if (!column.default_value)
    return column.has_default() ? fmt::format("({})", column.default_expression) : "";
  const Value& value = *column.default_value;
  if (value.is_null()) return "NULL";
  if (value.is_bool() && dialect == Dialect::Sqlite) return value.as_bool() ? "1" : "0";
  if (value.is_bool() || value.is_number()) return to_json(value);
  if (value.is_bytes()) {
    const std::string hex = encode_hex(value.as_bytes());
    return dialect == Dialect::Sqlite ? fmt::format("X'{}'", hex) : fmt::format("decode('{}', 'hex')", hex);
  }
  if (value.is_list() && column.type.is_array) return quote_text(db::array_literal(value.as_list()));
  return quote_text(to_text(value));
}

std::string render_constraints(const Column& column, Dialect dialect) {
  std::string text;
  if (!column.nullable) text += " NOT NULL";
  if (column.unique && !column.primary_key) text += " UNIQUE";
  if (column.has_default()) text += fmt::format(" DEFAULT {}", render_default(column, dialect));
  if (column.primary_key) text += " PRIMARY KEY";
  return text;
}

std::vector<std::string> names_in(const Value& list) {
  std::vector<std::string> names;
  for (const Value& name : list.as_list()) names.push_back(to_text(name));
  return names;
}

}  // namespace ebb::modules::sql
