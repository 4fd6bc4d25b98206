#include <fmt/format.h>

#include "db/postgres.hpp"
#include "modules/sql/clauses.hpp"
#include "modules/sql/controllers.hpp"

namespace ebb::modules::sql {
namespace {

std::string render_name(const Config& name) { return db::quote_identifier(name.text()); }

std::string render_result_column(const Config& column) {
  if (!column.is_map()) return render_name(column);
  if (!column["column"] == !column["expr"]) throw column.invalid("needs either 'column' or 'expr'");
  const std::string value = column["expr"] ? column["expr"].text() : render_name(column["column"]);
  return column["as"] ? fmt::format("{} AS {}", value, render_name(column["as"])) : value;
}

std::string render_ordering(const Config& entry) {
  return render_name(entry["column"]) + (entry["direction"].text() == "desc" ? " DESC" : " ASC");
}

std::string render_each(const Config& list, std::string (*render)(const Config&)) {
  std::vector<std::string> items;
  for (const Config& item : list.items()) items.push_back(render(item));
  return fmt::format("{}", fmt::join(items, ", "));
}

/// ` KEYWORD body`, or nothing for an empty body.
std::string section(std::string_view keyword, const std::string& body) {
  return body.empty() ? "" : fmt::format(" {} {}", keyword, body);
}

std::string render_select_from(const Config& config, Dialect dialect) {
  std::string distinct = config["distinct"].flag() ? "DISTINCT " : "";
  if (const std::string keys = render_each(config["distinctOn"], render_name); !keys.empty()) {
    if (dialect != Dialect::Postgres) throw config["distinctOn"].invalid("needs PostgreSQL");
    distinct = fmt::format("DISTINCT ON ({}) ", keys);
  }
  const std::string columns = render_each(config["columns"], render_result_column);
  return fmt::format("SELECT {}{} FROM {}", distinct, columns.empty() ? "*" : columns,
                     render_name(config["from"]));
}

}  // namespace

SelectionController::SelectionController(ResourceContext& ctx)
    : destination_{ctx},
      select_from_{render_select_from(ctx.config(), destination_.connection().dialect())},
      group_by_{section("GROUP BY", render_each(ctx.config()["groupBy"], render_name))},
      order_by_{section("ORDER BY", render_each(ctx.config()["orderBy"], render_ordering))},
      where_{ctx.config()["where"].formula({"inputs"})},
      having_{ctx.config()["having"].formula({"inputs"})},
      limit_{ctx.config()["limit"].formula({"inputs"})},
      offset_{ctx.config()["offset"].formula({"inputs"})} {}

Value SelectionController::invoke(ResourceContext& ctx, const Value& inputs) {
  Bindings bound{destination_.connection()};
  std::string text = select_from_;
  text += section("WHERE", render_clauses(where_(inputs), bound));
  text += group_by_;
  text += section("HAVING", render_clauses(having_(inputs), bound));
  text += order_by_;

  const Value limit = limit_(inputs);
  const Value offset = offset_(inputs);
  if (!limit.is_null()) {
    text += section("LIMIT", bound.bind(limit));
  } else if (!offset.is_null() && bound.dialect() == Dialect::Sqlite) {
    text += " LIMIT -1";  // SQLite has no OFFSET without LIMIT
  }
  if (!offset.is_null()) text += section("OFFSET", bound.bind(offset));

  const List rows = destination_.execute(ctx, text, bound.parameters()).rows;
  return Map{{"rows", rows}, {"rowCount", rows.size()}};
}

}  // namespace ebb::modules::sql
