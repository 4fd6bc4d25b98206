#include <algorithm>

#include "modules/sql/controllers.hpp"

namespace ebb::modules::sql {

TransactionController::TransactionController(ResourceContext& ctx)
    : database_{ctx.config()["connection"].ref()},
      connection_{database_.as<Connection>()},
      body_{ctx.config()["steps"].ref()},
      inputs_{ctx.config()["inputs"].formula({"inputs"})} {}

Value TransactionController::invoke(ResourceContext& ctx, const Value& inputs) {
  const Value body_inputs = inputs_ ? inputs_(inputs) : Value{Map{}};
  const bool joins = connection_.has_open_transaction(InvokeContext::current());
  // A kind that extends this one has a zone of its own, which others may require.
  const auto is_of_own_kind = [&](const ZoneEntry* zone) { return zone->kind == ctx.self().kind(); };
  if (joins && std::ranges::any_of(ResourceContext::zones_for(database_), is_of_own_kind)) {
    return body_.invoke(body_inputs);
  }
  return ctx.with_zone("steps", [&](const InvokeContext& inside, const ZoneEntry& zone) {
    const auto body = [&] { return body_.invoke(body_inputs, inside); };
    return joins ? connection_.join(zone, body) : connection_.transact(zone, body);
  });
}

}  // namespace ebb::modules::sql
