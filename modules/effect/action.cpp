#include "ledger/calls/action.hpp"

#include "io/sync.hpp"
#include "kernel/host.hpp"
#include "kernel/instance.hpp"
#include "kernel/journal.hpp"
#include "modules/effect/action_identity.hpp"
#include "modules/effect/change.hpp"
#include "modules/effect/controllers.hpp"
#include "modules/effect/ledger_resource.hpp"
#include "modules/effect/undo_reads.hpp"

namespace ebb::modules::effect {
namespace {

void report_sends(ledger::Definition& definition, ClaimedZones& zones) {
  definition.execute.send = [send = std::move(definition.execute.send), &zones](const ledger::Call& call) {
    zones.note_made(call.receipt.id);
    return send(call);
  };
  if (!definition.recover.send) return;
  definition.recover.send = [send = std::move(definition.recover.send), &zones](const ledger::Call& call) {
    zones.note_undo(call.receipt.id);
    return send(call);
  };
}

ledger::Definition compile_action(ResourceContext& ctx) {
  const Config& config = ctx.config();
  const manifest::Resource& declared = kernel::declaration_of(ctx);
  const auto [id, version] = action_identity(config, declared, ctx.name());
  ledger::Definition definition{.id = id, .version = version};
  if (const Formula resource = config["resource"].formula({"inputs", "captured"})) {
    definition.resource = [resource](const ledger::Call& call) {
      return resource(call.input, call.captured);
    };
    definition.resource_reads_capture = resource.reads("captured");
  }
  definition.capture = compile_capture(config["capture"]);
  definition.execute = compile_change(config["execute"], definition.id,
                                      [&ctx](Value output) { return ctx.check_output(std::move(output)); });
  const Config recover = config["recover"];
  definition.unneeded = recover["unneeded"].text();
  definition.lists_conflicts = recover["onConflict"].text() == "list";
  if (definition.unneeded.empty() || recover["invoke"])
    definition.recover = compile_change(recover, definition.id, std::identity{});
  definition.undo_reads = output_read_by_undo(declared);
  report_sends(definition, LedgerResource::of(ctx).claimed_zones());
  // Each run of a `with:` has its own instance of the same action.
  if (kernel::lasts_one_run(ctx)) {
    definition.declaration = &declared;
    definition.generation = LedgerResource::core_of(ctx).definitions().next_generation();
  }
  return definition;
}

class Action final : public Controller {
 public:
  explicit Action(ResourceContext& ctx)
      : core_{LedgerResource::core_of(ctx)},
        claimed_zones_{LedgerResource::of(ctx).claimed_zones()},
        definition_{compile_action(ctx)} {}

  Chain init(ResourceContext& ctx) override {
    return ctx.effect("define the effect", [this, &ctx] {
      shared_ = {&definition_, [this](const ledger::Definition*) { unused_.set(); }};
      if (kernel::is_from_excerpt(ctx)) {
        core_.definitions().add_fallback(shared_);
      } else {
        core_.definitions().add(shared_);
      }
      return Done{[this, &ctx] {
        core_.definitions().remove(definition_);
        shared_.reset();
        wait_for_undos_in_hand(ctx);
      }};
    });
  }

  Value invoke(ResourceContext&, const Value& inputs) override { return execute(inputs).output; }

  Value invoke_from_step(ResourceContext&, const Value& inputs, Map& fields) override {
    auto [output, receipt] = execute(inputs);
    fields.set("receipt", to_value(receipt));
    return output;
  }

  ReceiptRef queue_until_kept(const Value& inputs) {
    ReceiptRef receipt = ledger::queue_until_kept(core_, shared_, inputs);
    claimed_zones_.note_made(receipt.id);
    kernel::note_call_was_answered();
    return receipt;
  }

 private:
  // They still call this action's targets. After a signal they get all the time that the process has left.
  void wait_for_undos_in_hand(ResourceContext& ctx) {
    if (kernel::Host::of(ctx).options().stop.is_cancelled()) return unused_.wait();
    if (unused_.wait_until(io::after(ctx.grace()))) return;
    ctx.log().warn("an undo outlasted the grace period, and is abandoned");
    kernel::Instance::of(ctx).linger([this] { unused_.wait(); });
  }

  ledger::ActionResult execute(const Value& inputs) {
    ledger::ActionResult result = execute_under_claims(inputs);
    kernel::note_call_was_answered();
    return result;
  }

  /// A durable run's replay gets the receipt without a send, so claims hear of it here too.
  ledger::ActionResult execute_under_claims(const Value& inputs) {
    if (!claimed_zones_.any_open() || !InvokeContext::current().durable_run())
      return ledger::execute(core_, shared_, inputs);
    try {
      ledger::ActionResult result = ledger::execute(core_, shared_, inputs);
      claimed_zones_.note_made(result.receipt.id);
      return result;
    } catch (const OutcomeUnknownError& error) {
      if (const Value& id = error.data()["receipt"]["id"]; id.is_string())
        claimed_zones_.note_made(std::string{id.as_string()});
      throw;
    }
  }

  ledger::Core& core_;
  ClaimedZones& claimed_zones_;
  ledger::Definition definition_;
  io::Event unused_;
  std::shared_ptr<const ledger::Definition> shared_;
};

class AfterKept final : public Controller {
 public:
  explicit AfterKept(ResourceContext& ctx) : action_{ctx.config()["action"].ref()} {}

  Value invoke(ResourceContext&, const Value& inputs) override {
    // The old steps of a durable run may know today's action by another name.
    kernel::Instance& action = kernel::Instance::of(action_).worker();
    const ReceiptRef receipt =
        Ref{action}.as<Action>().queue_until_kept(action.inputs_for_controller(inputs));
    return Map{{"receipt", to_value(receipt)}};
  }

 private:
  Ref action_;
};

}  // namespace

void add_actions(Registry& registry) {
  registry.add_controller<Action>("effect/Action");
  registry.add_controller<AfterKept>("effect/AfterKept");
}

}  // namespace ebb::modules::effect
