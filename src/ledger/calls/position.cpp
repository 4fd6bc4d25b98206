#include "ledger/calls/position.hpp"

#include <fmt/format.h>

#include "context/span.hpp"
#include "ledger/tree/ids.hpp"

namespace ebb::ledger {

std::shared_ptr<Position> Position::nested(Scope& inner, std::string inner_key, bool in_action) const {
  return std::make_shared<Position>(Position{.owned = owned,
                                             .scope = &inner,
                                             .inside_action = in_action,
                                             .run = run,
                                             .key = std::move(inner_key),
                                             .governor = &inner == scope ? governor : nullptr});
}

std::string Position::next_name(char prefix, std::string_view label) {
  if (!run) return prefix + std::to_string(owned->tree().next_name());
  const int occurrence = ++occurrences[std::string{label}];
  return derived_name(prefix, fmt::format("{}\n{}\n{}\n{}", scope->identity().name, key, label, occurrence));
}

void Position::require_open(std::string_view what) const {
  owned->throw_if_lost();
  for (const Scope* around = scope; around; around = around->parent()) {
    if (around->live && around->status() == ScopeStatus::Open) continue;
    throw EffectError{"EFFECT_SCOPE_TERMINAL",
                      fmt::format("{} cannot start, because scope {} {}; start it in a new boundary", what,
                                  owned->tree().id_of(around->identity().name),
                                  around->is_rolled_back() ? "is rolled back" : "has ended")};
  }
}

InvokeContext in_trace_of(const InvokeContext& context, const Origin& origin) {
  const std::optional<Trace> trace = telemetry::top_of_stored_trace(origin.trace_id);
  return trace ? context.with_trace(*trace) : context;
}

void close_scope(OwnedTree& owned, Scope& scope) {
  scope.live = false;
  owned.record(scope, event::BodyEnded{});
}

}  // namespace ebb::ledger
