#include "tests/simulation/driver.hpp"

#include <algorithm>

#include "context/sending.hpp"
#include "tests/simulation/conduct.hpp"

namespace ebb::simulation {
namespace {

constexpr Millis kPartnerLatency{30};
constexpr Millis kCallTimeout{60};
/// No request lands later than this after it was sent, which is what `verify.after` declares.
constexpr Millis kSlowestRequest{500};
constexpr Millis kLongestRetryAfter{3000};

enum class Mishap : std::uint8_t {
  None,
  Unreachable,
  Throttled,
  Failure,
  // These end in doubt.
  RequestLost,
  AnswerLost,
  LandsAfterTimeout
};
constexpr std::array<std::string_view, 7> kMishapNames{"no mishap",
                                                       "unreachable",
                                                       "throttled",
                                                       "fails",
                                                       "request lost",
                                                       "answer lost",
                                                       "lands after its timeout"};

/// An author may call a send idempotent only if a slow copy of it cannot overwrite what came after it.
bool must_be_prompt(const Partner& partner, Side side) {
  return partner.safeguard(side) == Safeguard::Idempotent && partner.memory == Memory::Nothing &&
         (side == Side::Do || partner.writes != Writes::NoRegister);
}

Sending& current_sending() { return *InvokeContext::current().sending(); }

bool is_workers_call() { return !current_sending().caller.cancellation().can_be_cancelled(); }

}  // namespace

InvokeContext context_of_a_caller() {
  static const CancellationSource never;
  return InvokeContext::root().with_cancellation(never.token());
}

std::shared_ptr<const ledger::Definition> Driver::define(const Partner& partner) {
  ledger::Definition definition{.id = std::string{partner.effect_id},
                                .execute = change(partner, Side::Do),
                                .lists_conflicts = partner.writes == Writes::SharedRegister};
  if (partner.undo) definition.recover = change(partner, Side::Undo);
  if (partner.needs_no_undo) definition.unneeded = "it lapses by itself";
  if (partner.writes != Writes::NoRegister) {
    definition.resource = [this](const ledger::Call& call) -> Value {
      return Map{{"type", "register"}, {"id", world_.order(call.input.as_uint()).target->id}};
    };
    definition.capture = [this](const ledger::Call& call) {
      return capture(world_.order(call.input.as_uint()));
    };
  }
  return std::make_shared<const ledger::Definition>(std::move(definition));
}

ledger::Change Driver::change(const Partner& partner, Side side) {
  ledger::Change change{
      .send = [this, side](
                  const ledger::Call& call) { return send(world_.order(call.input.as_uint()), side, call); },
      .refused = [](const ledger::Call&, const Error& error) { return error.code() == "DECLINED"; }};
  if (partner.safeguard(side) == Safeguard::Idempotent) change.idempotent = "a repeat changes nothing more";
  if (partner.safeguard(side) == Safeguard::Verified) {
    change.verify = [this, side](const ledger::Call& call) {
      return verify(world_.order(call.input.as_uint()), side);
    };
    change.verify_after = kSlowestRequest;
  }
  // A `retry` does not search for conflicts again, and the oracle takes each undo to follow its own search.
  const bool may_retry = side == Side::Do || partner.writes != Writes::SharedRegister;
  if (may_retry && stage_.chance(40)) {
    change.retry = [](int failures, const Error&) {
      return failures < 3 ? std::optional{Millis{40}} : std::nullopt;
    };
  }
  return change;
}

Value Driver::capture(Order& order) {
  travel();
  if (stage_.fault(machine_.weather().partner_fault / 4)) time_out();
  const int value = world_.capture(order);
  travel();
  return value;
}

Value Driver::send(Order& order, Side side, const ledger::Call& call) {
  machine_.throw_if_dead();
  order.receipt = call.receipt.id;
  order.tree = call.scope.run_id;
  check_arguments(stage_, order, side, call);
  if (order.is_queued) check_queued_send(stage_, order, side);
  if (side == Side::Undo) check_order_of_undo(stage_, world_, order);
  // A caller's request for an undo is a new try, whatever the partner has asked.
  if (side == Side::Do || is_workers_call()) check_retry_after(stage_, order);
  order.left_alone_until = {};

  const auto search = std::ranges::upper_bound(machine_.searches, order.last_sent);
  const Request request{side, call.attempt, order.captured,
                        search == machine_.searches.end() ? stage_.tick() : *search};
  ++order.sends;
  order.last_sent = stage_.tick();
  const std::shared_ptr<void> at_the_end{nullptr, [&](void*) { order.send_ended = stage_.tick(); }};

  const std::string owner = owner_of(order);
  if (!owner.empty() && !machine_.owners.contains(owner))
    stage_.broken(order.name() + " was sent by a process that had been fenced");
  reach_the_wire(order, side, owner);
  exchange(order, request, owner);
  travel();
  return order.number;
}

void Driver::reach_the_wire(Order& order, Side side, const std::string& owner) {
  ++order.on_the_way;
  const std::shared_ptr<void> arrival{nullptr, [&](void*) { --order.on_the_way; }};
  if (stage_.fault(machine_.weather().queue_at_the_wire)) machine_.sleep(stage_.up_to(kLongestFreeze));
  if (stage_.fault(machine_.weather().freeze_at_the_wire)) machine_.freeze();
  machine_.survive();

  // Some drivers watch their cancellation, some ask before the wire, and some do neither.
  const bool asks = stage_.chance(25);
  if (asks ? !current_sending().may_send()
           : stage_.chance(40) && InvokeContext::current().cancellation().is_cancelled()) {
    stage_.note("send cancelled", "{}: {}", machine_.name(), order.name());
    throw Error{std::string{kCancelledCode}, "the send was cancelled before the wire"};
  }
  if (owner_of(order) == owner) return;
  if (asks) stage_.broken(order.name() + " was allowed to be sent after its tree was taken");
  stage_.note("send by a former owner", "{}: {}", machine_.name(), order.name());
  order.late_sends.push_back({&machine_, owner, side, stage_.tick()});
}

void Driver::exchange(Order& order, const Request& request, const std::string& owner) {
  Mishap mishap = Mishap::None;
  if (stage_.fault(machine_.weather().partner_fault))
    mishap = static_cast<Mishap>(1 + stage_.below(kMishapNames.size() - 1));
  if (mishap == Mishap::LandsAfterTimeout && must_be_prompt(*order.partner, request.side))
    mishap = Mishap::AnswerLost;
  stage_.note(request.side == Side::Do ? "send" : "send undo", "{}: {} under number {}, {}", machine_.name(),
              order.name(), request.key_number, kMishapNames.at(static_cast<std::size_t>(mishap)));

  if (request.side == Side::Undo && mishap >= Mishap::RequestLost) order.had_undo_in_doubt = true;
  if (mishap == Mishap::Unreachable) throw Error{"UNREACHABLE", "the partner refused the connection"};
  if (mishap == Mishap::Throttled) throttle(order, owner);
  if (mishap == Mishap::RequestLost) time_out();
  if (request.side == Side::Do ? order.is_declined : order.undo_is_refused)
    throw Error{"DECLINED", "the partner declines"};
  if (mishap == Mishap::LandsAfterTimeout) {
    ++order.on_the_way;
    stage_.after(stage_.up_to(kSlowestRequest - Millis{1}), [this, request, &order] {
      --order.on_the_way;
      world_.receive(order, request, false);
    });
    time_out();
  }
  const bool succeeded = world_.receive(order, request, mishap == Mishap::Failure);
  if (mishap == Mishap::AnswerLost) time_out();
  if (!succeeded) throw Error{"FAILED", "the partner failed, and changed nothing"};
}

ledger::Finding Driver::verify(Order& order, Side side) {
  machine_.throw_if_dead();
  const std::string owner = owner_of(order);
  // A former owner may still ask, since that changes nothing.
  if (current_sending().may_send()) check_retry_after(stage_, order);
  machine_.survive();
  if (stage_.fault(machine_.weather().partner_fault)) {
    if (stage_.chance(30) && current_sending().may_send()) throttle(order, owner);
    time_out();
  }
  const bool happened = order.stands == (side == Side::Do);
  stage_.note("verify", "{}: {} {}", machine_.name(), order.name(),
              happened ? "happened" : "has not happened");
  travel();
  return {happened ? Outcome::Succeeded : Outcome::Failed, order.number};
}

void Driver::travel() {
  machine_.sleep(stage_.up_to(kPartnerLatency));
  machine_.survive();
}

void Driver::time_out() {
  machine_.sleep(kCallTimeout);
  machine_.survive();
  throw Error{"TIMEOUT", "the partner did not answer", {.in_doubt = true}};
}

void Driver::throttle(Order& order, const std::string& owner) {
  const Millis pause = stage_.up_to(kLongestRetryAfter);
  stage_.note("Retry-After", "{} until {} ms", order.name(), (stage_.uptime() + pause).count());
  if (owner_of(order) == owner) order.left_alone_until = stage_.uptime() + pause;
  const std::exception_ptr error = std::make_exception_ptr(Error{"THROTTLED", "too many requests"});
  current_sending().evidence.add_failure(error, Mark::None, pause);
  std::rethrow_exception(error);
}

std::string Driver::owner_of(const Order& order) const {
  const std::optional<ledger::StoredTree> stored = store_.load(order.tree);
  return stored ? stored->head.owner : "";
}

}  // namespace ebb::simulation
