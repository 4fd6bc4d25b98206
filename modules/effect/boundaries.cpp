#include <fmt/format.h>

#include "kernel/host.hpp"
#include "kernel/journal.hpp"
#include "kernel/keyed.hpp"
#include "ledger/calls/boundary.hpp"
#include "modules/effect/controllers.hpp"
#include "modules/effect/ledger_resource.hpp"
#include "value/text.hpp"

namespace ebb::modules::effect {
namespace {

class ScopedSteps final : public Controller, public kernel::KeyedController {
 public:
  ScopedSteps(ResourceContext& ctx, ledger::ScopeKind kind)
      : core_{LedgerResource::core_of(ctx)},
        path_{kernel::path_of(ctx)},
        scope_{kind, ctx.name(), ctx.config()["order"].text() == "strict", nullptr, path_},
        key_{ctx.config()["key"].formula({"inputs"})},
        key_lifetime_{ctx.config()["keyLifetime"].duration(ScopeKey{}.lifetime)},
        steps_{ctx.config()["steps"].steps({"inputs", "boundary"})},
        outputs_{ctx.config()["outputs"].formula({"inputs", "boundary", "steps"})} {}

  Value invoke(ResourceContext& ctx, const Value& inputs) override {
    return run_steps(ctx, key_for(inputs), inputs);
  }

  Value invoke_with_key(ResourceContext& ctx, const kernel::HandedKey& key, const Value& inputs) override {
    const ScopeKey scope_key{std::string{key.key}, key.source ? *key.source : inputs, key_lifetime_};
    return run_steps(ctx, scope_key, inputs, key.instead_of_running);
  }

 private:
  Value run_steps(ResourceContext& ctx, const std::optional<ScopeKey>& key, const Value& inputs,
                  const Error* instead = nullptr) const {
    ledger::NewScope scope = scope_;
    if (key) scope.key = &*key;
    return ledger::run_boundary(core_, scope, [&](const ledger::Position& position) {
      if (instead) throw Error{*instead};
      const Value boundary = Map{{"ref", to_value(ledger::ref_of(position))}};
      const Value steps = ctx.with_zone(
          "steps", [&](const InvokeContext&, const ZoneEntry&) { return steps_(inputs, boundary); });
      kernel::throw_if_run_is_cancelled();
      // The result is made and checked inside, so that a failure of either rolls back too.
      return ctx.check_output(outputs_ ? outputs_(inputs, boundary, steps) : steps);
    });
  }

  std::optional<ScopeKey> key_for(const Value& inputs) const {
    const Value key = key_ ? key_(inputs) : Value{};
    if (key.is_null()) return std::nullopt;
    if (!key.is_string() && !key.is_int() && !key.is_uint()) {
      throw EffectError{"EFFECT_INVALID",
                        fmt::format("the key of {} must be a string, an integer or null, not a {}",
                                    scope_.label, key.type_name())};
    }
    return ScopeKey{to_text(key), scope_.kind == ledger::ScopeKind::Passive ? Value{} : inputs,
                    key_lifetime_};
  }

  ledger::Core& core_;
  std::string path_;
  ledger::NewScope scope_;
  Formula key_;
  ledger::Millis key_lifetime_;
  StepList steps_;
  Formula outputs_;
};

}  // namespace

void add_boundaries(Registry& registry) {
  registry.add_controller("effect/Boundary", [](ResourceContext& ctx) {
    const bool best_effort = ctx.config()["recovery"].text() == "best-effort";
    return std::make_unique<ScopedSteps>(
        ctx, best_effort ? ledger::ScopeKind::BestEffort : ledger::ScopeKind::Required);
  });
  registry.add_controller("effect/Scope", [](ResourceContext& ctx) {
    return std::make_unique<ScopedSteps>(ctx, ledger::ScopeKind::Passive);
  });
}

}  // namespace ebb::modules::effect
