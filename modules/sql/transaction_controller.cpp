#include "modules/sql/controllers.hpp"

namespace ebb::modules::sql {

TransactionController::TransactionController(ResourceContext& ctx)
    : connection_{ctx.config()["connection"].ref().as<Connection>()},
      body_{ctx.config()["steps"].ref()},
      inputs_{ctx.config()["inputs"].formula({"inputs"})} {}

Value TransactionController::invoke(ResourceContext& ctx, const Value& inputs) {
  const Value body_inputs = inputs_ ? inputs_(inputs) : Value{Map{}};
  if (connection_.has_open_transaction(InvokeContext::current())) return body_.invoke(body_inputs);
  return ctx.with_zone("steps", [&](const InvokeContext& inside, const ZoneEntry& zone) {
    return connection_.transact(zone, [&] { return body_.invoke(body_inputs, inside); });
  });
}

}  // namespace ebb::modules::sql
