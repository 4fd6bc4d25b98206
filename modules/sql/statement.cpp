#include "modules/sql/statement.hpp"

#include <fmt/format.h>

#include "modules/sql/controllers.hpp"

namespace ebb::modules::sql {
namespace {

Connection& connection_of(const Config& config) {
  if (config["connection"]) return config["connection"].ref().as<Connection>();
  if (config["transaction"]) return config["transaction"].ref().as<TransactionController>().connection();
  throw config.invalid("needs a 'connection' or a 'transaction'");
}

}  // namespace

std::string Bindings::bind(Value value) {
  parameters_.push_back(std::move(value));
  return connection_.placeholder(parameters_.size());
}

std::string Bindings::bind_template(const kernel::SqlTemplate& sql) {
  std::string text = sql.texts->front();
  for (std::size_t index = 0; index < sql.values.size(); ++index) {
    text += bind(sql.values[index]);
    text += (*sql.texts)[index + 1];
  }
  return text;
}

Destination::Destination(ResourceContext& ctx)
    : connection_{&connection_of(ctx.config())}, requires_transaction_{ctx.config()["transaction"]} {}

Result Destination::execute(ResourceContext& ctx, std::string_view sql, const List& parameters) const {
  if (!requires_transaction_) return connection_->execute(sql, parameters);
  return connection_->execute_in(ctx.require_zone("transaction"), sql, parameters);
}

Error invalid_input(const ResourceContext& ctx, std::string_view problem) {
  return {"ERR_INVALID_INPUT", fmt::format("{} '{}': {}", ctx.self().kind(), ctx.name(), problem)};
}

}  // namespace ebb::modules::sql
