#include "modules/sql-repository/table_rows.hpp"

#include <algorithm>
#include <optional>
#include <vector>

#include <fmt/format.h>

#include "db/postgres.hpp"
#include "value/text.hpp"

namespace ebb::modules::sql_repository {
namespace {

/// Both databases take any character beyond ASCII for a letter.
bool is_name_character(unsigned char character) {
  return std::isalnum(character) || character == '_' || character == '$' || character >= 0x80;
}

/// Takes one name, bare or in double quotes, off the front of `text`, and quotes it. Nothing if there is
/// none.
std::optional<std::string> take_name(std::string_view& text, sql::Dialect dialect) {
  if (text.starts_with('"')) {
    const std::size_t closing = text.find('"', 1);
    if (closing == std::string_view::npos || closing == 1) return std::nullopt;
    const std::string_view name = text.substr(1, closing - 1);
    text.remove_prefix(closing + 1);
    return db::quote_identifier(name);
  }
  const std::string_view name{text.begin(), std::ranges::find_if_not(text, is_name_character)};
  if (name.empty()) return std::nullopt;
  text.remove_prefix(name.size());
  // PostgreSQL reads a bare name in lower case, and a quoted one as it is.
  return dialect == sql::Dialect::Postgres ? db::quote_identifier(to_lower_ascii(name))
                                           : db::quote_identifier(name);
}

std::string result_columns(const Map& columns) {
  std::vector<std::string> terms;
  for (const auto& [name, column] : columns) {
    terms.push_back(fmt::format("{} AS {}", db::quote_identifier(column.as_string()),
                                db::quote_identifier(name.as_string())));
  }
  return terms.empty() ? "*" : fmt::format("{}", fmt::join(terms, ", "));
}

}  // namespace

std::string table_named_by(const Config& field, sql::Dialect dialect) {
  const std::string written = field.text();
  std::string_view rest = written;
  std::string table;
  while (const std::optional<std::string> part = take_name(rest, dialect)) {
    table += *part;
    if (rest.empty()) return table;
    if (!rest.starts_with('.')) break;
    rest.remove_prefix(1);
    table += '.';
  }
  throw field.invalid("is not the name of a table. Put double quotes around one with spaces or punctuation.");
}

TableRows::TableRows(sql::Connection& connection, std::string table, Map columns)
    : connection_{connection},
      table_{std::move(table)},
      columns_{std::move(columns)},
      select_from_{fmt::format("SELECT {} FROM {}", result_columns(columns_), table_)} {}

List TableRows::select(const Map& filters) const {
  sql::Bindings bound{connection_};
  const std::string text = select_from_ + where(filters, bound);
  return connection_.execute(text, bound.parameters()).rows;
}

std::int64_t TableRows::insert(const Map& data) const {
  if (data.empty()) return connection_.execute(fmt::format("INSERT INTO {} DEFAULT VALUES", table_)).count;
  sql::Bindings bound{connection_};
  std::vector<std::string> names;
  std::vector<std::string> values;
  for (const auto& [name, value] : data) {
    names.push_back(column(name));
    values.push_back(bound.bind(value));
  }
  const std::string text =
      fmt::format("INSERT INTO {} ({}) VALUES ({})", table_, fmt::join(names, ", "), fmt::join(values, ", "));
  return connection_.execute(text, bound.parameters()).count;
}

std::int64_t TableRows::update(const Map& data, const Map& filters) const {
  sql::Bindings bound{connection_};
  std::vector<std::string> settings;
  for (const auto& [name, value] : data) settings.push_back(column(name) + " = " + bound.bind(value));
  const std::string text =
      fmt::format("UPDATE {} SET {}{}", table_, fmt::join(settings, ", "), where(filters, bound));
  return connection_.execute(text, bound.parameters()).count;
}

std::int64_t TableRows::remove(const Map& filters) const {
  sql::Bindings bound{connection_};
  const std::string text = fmt::format("DELETE FROM {}{}", table_, where(filters, bound));
  return connection_.execute(text, bound.parameters()).count;
}

std::string TableRows::column(const Value& name) const {
  if (const Value* exact = columns_.find_key(name)) return db::quote_identifier(exact->as_string());
  if (columns_.empty() && name.is_string()) {
    std::string_view rest = name.as_string();
    const std::optional<std::string> quoted = take_name(rest, connection_.dialect());
    if (quoted && rest.empty()) return *quoted;
  }
  throw Error{"ERR_INVALID_INPUT",
              fmt::format("{} is not the name of a column of {}", to_json(name), table_)};
}

std::string TableRows::where(const Map& filters, sql::Bindings& bound) const {
  // PostgreSQL would refuse an integer that is too large for its column, where it should match no row. Only
  // with known columns has the caller's schema made sure that an integer meets a column of numbers.
  const bool widens_integers = !columns_.empty() && bound.dialect() == sql::Dialect::Postgres;
  std::string text;
  for (const auto& [name, value] : filters) {
    text += fmt::format(" {} {} = {}", text.empty() ? "WHERE" : "AND", column(name), bound.bind(value));
    if (widens_integers && value.is_int()) text += "::bigint";
  }
  return text;
}

}  // namespace ebb::modules::sql_repository
