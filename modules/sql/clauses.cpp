#include "modules/sql/clauses.hpp"

#include <algorithm>
#include <charconv>
#include <vector>

#include <fmt/format.h>

#include "db/postgres.hpp"
#include "value/text.hpp"

namespace ebb::modules::sql {
namespace {

constexpr std::pair<std::string_view, std::string_view> kComparisons[] = {
    {"eq", "="}, {"ne", "<>"},  {"lt", "<"},      {"lte", "<="},
    {"gt", ">"}, {"gte", ">="}, {"like", "LIKE"}, {"ilike", "ILIKE"}};

Error bad_clause(std::string_view problem) { return failure(fmt::format("Sql.Selection: {}", problem)); }

std::string render_clause(const Value& clause, Bindings& bound);

std::string render_group(const Value& clauses, std::string_view joint, Bindings& bound) {
  std::vector<std::string> conditions;
  for (const Value& clause : clauses.as_list()) {
    std::string condition = render_clause(clause, bound);
    if (!condition.empty()) conditions.push_back(std::move(condition));
  }
  return conditions.empty() ? "" : fmt::format("({})", fmt::join(conditions, joint));
}

std::string render_membership(const std::string& column, const Value& values, Bindings& bound) {
  if (!values.is_list()) throw bad_clause(fmt::format("the value of 'in' on {} must be a list.", column));
  if (bound.dialect() == Dialect::Postgres) return fmt::format("{} = ANY({})", column, bound.bind(values));
  std::vector<std::string> placeholders;
  for (const Value& value : values.as_list()) placeholders.push_back(bound.bind(value));
  return fmt::format("{} IN ({})", column, fmt::join(placeholders, ", "));
}

std::string render_comparison(const Value& clause, Bindings& bound) {
  const std::string column = db::quote_identifier(clause["column"].as_string());
  const std::string op = to_text(clause["op"]);
  if (op == "is_null") return column + " IS NULL";
  if (op == "is_not_null") return column + " IS NOT NULL";
  if (op == "in") return render_membership(column, clause["value"], bound);

  const auto* comparison = std::ranges::find(kComparisons, op, [](const auto& entry) { return entry.first; });
  if (comparison == std::end(kComparisons)) throw bad_clause(fmt::format("unknown operator '{}'.", op));
  if (op == "ilike" && bound.dialect() != Dialect::Postgres) {
    throw bad_clause("'ilike' needs PostgreSQL. On SQLite, 'like' ignores the case of ASCII letters.");
  }
  if (clause.as_map().contains("ref") == clause.as_map().contains("value")) {
    throw bad_clause(fmt::format("'{}' on {} needs either a 'value' or a 'ref'.", op, column));
  }
  const std::string other =
      clause["ref"].is_null() ? bound.bind(clause["value"]) : db::quote_identifier(clause["ref"].as_string());
  return fmt::format("{} {} {}", column, comparison->second, other);
}

/// Turns the fragment's own `$1`, `$2`... into placeholders of the whole statement.
std::string renumber_fragment(std::string_view sql, const List& bindings, Bindings& bound) {
  std::vector<std::string> placeholders(bindings.size());
  std::string text;
  while (!sql.empty()) {
    std::size_t number = 0;
    const char* number_end = std::from_chars(sql.data() + 1, sql.data() + sql.size(), number).ptr;
    if (sql.front() == '$' && number > 0) {
      if (number > bindings.size()) throw bad_clause(fmt::format("a clause's ${} has no binding.", number));
      // PostgreSQL infers one type from all the uses of a placeholder. SQLite's cannot be used twice.
      std::string& placeholder = placeholders[number - 1];
      if (placeholder.empty() || placeholder == "?") placeholder = bound.bind(bindings[number - 1]);
      text += placeholder;
      sql.remove_prefix(number_end - sql.data());
    } else {
      const bool is_quoted = sql.front() == '\'' || sql.front() == '"';
      const std::size_t length = is_quoted ? std::min(sql.find(sql.front(), 1), sql.size() - 1) + 1 : 1;
      text += sql.substr(0, length);
      sql.remove_prefix(length);
    }
  }
  // A fragment with no `$1` may use SQLite's own placeholders.
  if (std::ranges::all_of(placeholders, &std::string::empty)) {
    for (const Value& value : bindings) std::ignore = bound.bind(value);
  }
  return text;
}

std::string render_fragment(const Value& clause, Bindings& bound) {
  const List bindings = clause["bindings"].is_null() ? List{} : clause["bindings"].as_list();
  const auto* sql_template = clause["sql"].object_if<kernel::SqlTemplate>();
  if (sql_template == nullptr) return renumber_fragment(clause["sql"].as_string(), bindings, bound);
  if (!bindings.empty()) throw bad_clause("a `!sql` template cannot be combined with `bindings`.");
  return bound.bind_template(*sql_template);
}

std::string render_clause(const Value& clause, Bindings& bound) {
  const auto has = [&](std::string_view key) { return clause.as_map().contains(key); };
  if (std::ranges::count_if(std::array{"column", "sql", "and", "or", "not"}, has) != 1) {
    throw bad_clause("a clause needs exactly one of 'column', 'sql', 'and', 'or' and 'not'.");
  }
  if (clause["when"] == Value{false}) return "";
  if (has("column")) return render_comparison(clause, bound);
  if (has("sql")) return fmt::format("({})", render_fragment(clause, bound));
  if (has("and")) return render_group(clause["and"], " AND ", bound);
  if (has("or")) return render_group(clause["or"], " OR ", bound);
  const std::string negated = render_clause(clause["not"], bound);
  return negated.empty() ? "" : fmt::format("NOT ({})", negated);
}

}  // namespace

std::string render_clauses(const Value& clauses, Bindings& bound) {
  return clauses.is_null() ? "" : render_group(clauses, " AND ", bound);
}

}  // namespace ebb::modules::sql
