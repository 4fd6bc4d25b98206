#include "tests/simulation/world.hpp"

#include "ledger/tree/ids.hpp"

namespace ebb::simulation {
namespace {

constexpr Millis kPartnerLatency{30};
constexpr Millis kCallTimeout{60};
/// No request lands later than this after it was sent, which is what `verify.after` declares.
constexpr Millis kSlowestRequest{500};

enum class Mishap : std::uint8_t { None, Unreachable, RequestLost, AnswerLost, LandsAfterTimeout };

[[noreturn]] void time_out(Machine& machine) {
  machine.sleep(kCallTimeout);
  machine.survive();
  throw Error{"TIMEOUT", "the partner did not answer", {.in_doubt = true}};
}

}  // namespace

std::string describe(const Order& order) {
  return fmt::format("{} {} ({})", order.partner->effect_id, order.number, order.receipt.id);
}

Order& World::new_order(const Partner& partner) {
  return orders_.emplace_back(Order{.number = static_cast<int>(orders_.size()),
                                    .partner = &partner,
                                    .is_declined = stage_.chance(4),
                                    .undo_is_refused = stage_.chance(2)});
}

std::shared_ptr<const ledger::Definition> World::define(const Partner& partner, Machine& machine) {
  ledger::Definition definition{.id = std::string{partner.effect_id},
                                .execute = change(Side::Do, partner.execution, machine)};
  if (partner.undo) definition.recover = change(Side::Undo, *partner.undo, machine);
  return std::make_shared<const ledger::Definition>(std::move(definition));
}

ledger::Change World::change(Side side, Safeguard safeguard, Machine& machine) {
  ledger::Change change{
      .send = [this, side, &machine](const ledger::Call& call) { return send(side, machine, call); },
      .refused = [](const ledger::Call&, const Error& error) { return error.code() == "DECLINED"; }};
  if (safeguard == Safeguard::Idempotent) change.idempotent = "the partner goes by the key";
  if (safeguard == Safeguard::Verified) {
    change.verify = [this, side, &machine](const ledger::Call& call) { return verify(side, machine, call); };
    change.verify_after = kSlowestRequest;
  }
  if (stage_.chance(40)) {
    change.retry = [](int failures, const Error&) {
      return failures < 3 ? std::optional{Millis{40}} : std::nullopt;
    };
  }
  return change;
}

Value World::send(Side side, Machine& machine, const ledger::Call& call) {
  Order& order = orders_.at(call.input.as_uint());
  check_call(side, order, call);
  reach_the_wire(machine, order);

  Mishap mishap =
      stage_.fault(machine.weather().partner_fault) ? static_cast<Mishap>(1 + stage_.below(4)) : Mishap::None;
  // An author may call a send idempotent only if a slow copy of it cannot bring an undone change back.
  const bool must_be_prompt =
      side == Side::Do && order.partner->execution == Safeguard::Idempotent && !order.partner->remembers_keys;
  if (must_be_prompt && mishap == Mishap::LandsAfterTimeout) mishap = Mishap::AnswerLost;
  stage_.note(side == Side::Do ? "send" : "send undo", "{}: {} {}, mishap {}", machine.name(),
              order.partner->effect_id, order.receipt.id, static_cast<int>(mishap));

  if (mishap == Mishap::Unreachable) throw Error{"UNREACHABLE", "the partner refused the connection"};
  if (mishap == Mishap::RequestLost) time_out(machine);
  if (side == Side::Do ? order.is_declined : order.undo_is_refused)
    throw Error{"DECLINED", "the partner declines"};
  if (mishap == Mishap::LandsAfterTimeout) {
    ++order.on_the_way;
    stage_.after(stage_.up_to(kSlowestRequest - Millis{1}), [this, side, &order] {
      --order.on_the_way;
      land(side, order);
    });
    time_out(machine);
  }
  land(side, order);
  if (mishap == Mishap::AnswerLost) time_out(machine);
  machine.sleep(stage_.up_to(kPartnerLatency));
  machine.survive();
  return order.number;
}

void World::check_call(Side side, Order& order, const ledger::Call& call) {
  order.receipt = call.receipt;
  std::string& key = order.keys[static_cast<std::size_t>(side)];
  if (key.empty()) key = call.idempotency_key;
  if (key != call.idempotency_key || order.keys[0] == order.keys[1]) {
    stage_.broken(describe(order) + " was sent with the wrong key");
  }
  if (side == Side::Undo && call.output != order.number) {
    stage_.broken(describe(order) + " was to be undone without its output");
  }
}

void World::reach_the_wire(Machine& machine, Order& order) {
  if (machine.is_dead()) machine.survive();
  const std::string owner = owner_of(order);
  ++order.on_the_way;
  const std::shared_ptr<void> arrival{nullptr, [&](void*) { --order.on_the_way; }};
  const Millis lease_checked = stage_.uptime();
  if (stage_.fault(machine.weather().freeze_at_the_wire)) machine.freeze();
  machine.survive();

  const bool was_owner = machine.owners.contains(owner);
  if (was_owner && stage_.uptime() > lease_checked && owner_of(order) != owner) {
    stage_.note("send by a former owner", "{}: {}", machine.name(), order.receipt.id);
    order.sent_by_former_owner = true;
    machine.unreported_sends.insert(order.receipt.id);
  }
  if (!was_owner && !owner.empty())
    stage_.broken(describe(order) + " was sent by a process that had been fenced");
}

void World::land(Side side, Order& order) {
  const Partner& partner = *order.partner;
  stage_.note(side == Side::Do ? "made" : "undone", "{} {}", partner.effect_id, order.receipt.id);
  const bool is_repeat = side == Side::Do ? order.was_made : !order.stands;
  const Safeguard safeguard = side == Side::Do ? partner.execution : *partner.undo;
  if (is_repeat && safeguard != Safeguard::Idempotent && !order.sent_by_former_owner) {
    stage_.broken(describe(order) +
                  (side == Side::Do ? " was made twice" : " was undone while it did not stand"));
  }
  if (side == Side::Undo) {
    order.stands = false;
  } else if (!std::exchange(order.was_made, true) || !partner.remembers_keys) {
    order.stands = true;
  }
}

ledger::Finding World::verify(Side side, Machine& machine, const ledger::Call& call) {
  const Order& order = orders_.at(call.input.as_uint());
  machine.survive();
  if (stage_.fault(machine.weather().partner_fault)) time_out(machine);
  const bool happened = order.stands == (side == Side::Do);
  stage_.note("verify", "{}: {} {}", machine.name(), call.receipt.id,
              happened ? "happened" : "has not happened");
  machine.sleep(stage_.up_to(kPartnerLatency));
  machine.survive();
  return {happened ? Outcome::Succeeded : Outcome::Failed, order.number};
}

std::string World::owner_of(const Order& order) const {
  const std::optional<ledger::StoredTree> stored = store_.load(ledger::parse_id(order.receipt.id).tree);
  return stored ? stored->head.owner : "";
}

}  // namespace ebb::simulation
