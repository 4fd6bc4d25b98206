#include "modules/sql/controllers.hpp"

namespace ebb::modules::sql {

StatementController::StatementController(ResourceContext& ctx, Counts counts)
    : destination_{ctx}, declared_{ctx.config()["inputs"].formula({"inputs"})}, counts_{counts} {}

Value StatementController::invoke(ResourceContext& ctx, const Value& inputs) {
  const bool uses_declared = declared_ && inputs["sql"].is_null();
  const Value statement = uses_declared ? declared_(inputs) : inputs;
  const Value& bindings = statement["bindings"].is_null() ? inputs["bindings"] : statement["bindings"];
  Result result = run_statement(ctx, statement["sql"], bindings);
  const Value count = counts_ == Counts::ChangedRows ? Value{result.count} : Value{result.rows.size()};
  return Map{{"rows", std::move(result.rows)}, {"rowCount", count}};
}

Result StatementController::run_statement(ResourceContext& ctx, const Value& sql,
                                          const Value& bindings) const {
  if (!bindings.is_null() && !bindings.is_list()) throw invalid_input(ctx, "'bindings' must be a list.");
  const List values = bindings.is_list() ? bindings.as_list() : List{};
  if (sql.is_string()) return destination_.execute(ctx, sql.as_string(), values);

  const auto* sql_template = sql.object_if<kernel::SqlTemplate>();
  if (sql_template == nullptr) throw invalid_input(ctx, "the input 'sql' must be a statement's text.");
  if (!values.empty()) {
    throw invalid_input(ctx,
                        "a `!sql` template binds its own values, so it cannot be combined with `bindings`.");
  }
  Bindings bound{destination_.connection()};
  const std::string text = bound.bind_template(*sql_template);
  return destination_.execute(ctx, text, bound.parameters());
}

}  // namespace ebb::modules::sql
