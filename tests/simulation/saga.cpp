#include "tests/simulation/saga.hpp"

#include "ledger/calls/action.hpp"
#include "ledger/calls/boundary.hpp"
#include "ledger/calls/rollback.hpp"

namespace ebb::simulation {
namespace {

using ledger::ScopeKind;

constexpr int kDeepestScope = 2;

/// A body's own failure. A boundary passes it on only if all was undone.
struct ChangeOfMind : Error {
  explicit ChangeOfMind(const Boundary& in) : Error{"CHANGE_OF_MIND", "the body failed"}, boundary{&in} {}
  const Boundary* boundary;
};

}  // namespace

std::optional<ScopeRef> Saga::run(Process& process) {
  const ContextScope as_a_caller{context_of_a_caller()};
  try {
    if (stage_.chance(8)) {
      act(process, outermost_);
      return std::nullopt;
    }
    outermost_ = any_boundary(nullptr);
    enter(process, outermost_);
  } catch (const Error& error) {
    stage_.note("saga threw", "{} {}", outermost_.id, error.code());
  }
  return scope_;
}

void Saga::roll_back(Process& process, const ScopeRef& scope) {
  const ContextScope as_a_caller{context_of_a_caller()};
  outermost_.rollback_was_asked = true;
  try {
    const RollbackResult result = ledger::rollback(process.core(), scope, {.reason = "second thoughts"});
    stage_.note("later rollback", "{} {}", scope.id, to_string(result.status));
    outermost_.rollback_returned = true;
  } catch (const Error& error) {
    stage_.note("later rollback threw", "{} {}", scope.id, error.code());
  }
}

void Saga::enter(Process& process, Boundary& boundary) {
  const auto watched_body = [&](const ledger::Position& position) {
    if (!boundary.parent) scope_ = ledger::ref_of(position);
    boundary.id = ledger::ref_of(position).id;
    stage_.note("scope", "{}: {} {}{} in {}", process.machine().name(), boundary.id, to_string(boundary.kind),
                boundary.strict_order ? " strict" : "", boundary.parent ? boundary.parent->id : "none");
    try {
      body(process, boundary, position);
    } catch (const Error& error) {
      stage_.note("body threw", "{} {}", boundary.id, error.code());
      boundary.body_threw = true;
      throw;
    }
    boundary.body_returned = true;
    return Value{};
  };
  try {
    ledger::run_boundary(process.core(), {.kind = boundary.kind, .strict_order = boundary.strict_order},
                         watched_body);
  } catch (const ChangeOfMind& error) {
    // A dead process only unwinds, and has no caller left to tell.
    if (error.boundary == &boundary && boundary.is_automatic() && !process.machine().is_dead())
      check_all_is_undone(boundary);
    throw;
  }
  stage_.note("boundary returned", "{}", boundary.id);
  boundary.returned = true;
}

void Saga::body(Process& process, Boundary& boundary, const ledger::Position& position) {
  for (int steps = 1 + stage_.below(3); steps > 0; --steps) {
    try {
      stage_.chance(12) ? two_steps_at_once(process, boundary) : step(process, boundary);
    } catch (const Error&) {
      if (!stage_.chance(25)) throw;
    }
    if (stage_.chance(10)) process.machine().sleep(stage_.up_to(kLease));
  }
  if (stage_.chance(5)) {
    stage_.note("own rollback", "{}", boundary.id);
    boundary.rollback_was_asked = true;
    ledger::rollback_own(position, {});
    boundary.rollback_returned = true;
  }
  if (stage_.chance(30)) throw ChangeOfMind{boundary};
}

void Saga::two_steps_at_once(Process& process, Boundary& boundary) {
  io::Task other = io::spawn([&, context = InvokeContext::current()] {
    const ContextScope inside{context};
    try {
      step(process, boundary);
    } catch (const Error& error) {
      stage_.note("side step threw", "{}", error.code());
    }
  });
  step(process, boundary);
}

void Saga::step(Process& process, Boundary& boundary) {
  if (boundary.depth() == kDeepestScope || !stage_.chance(20)) return act(process, boundary);
  enter(process, world_.new_boundary(any_boundary(&boundary)));
}

void Saga::act(Process& process, const Boundary& boundary) {
  if (stage_.chance(15)) return queue(process, boundary);
  const Partner& partner = any_partner(boundary);
  Order& order = world_.new_order(partner, boundary, register_for(partner));
  stage_.note("action", "{} {} in {}", partner.effect_id, order.number, boundary.id);
  const std::shared_ptr<void> at_the_end{nullptr, [&](void*) { order.answered = stage_.tick(); }};
  ledger::execute(process.core(), process.action(partner), order.number);
  order.succeeded = true;
}

void Saga::queue(Process& process, const Boundary& boundary) {
  const Partner& partner = kPartners.at(stage_.below(kPartners.size()));
  if (partner.writes != Writes::NoRegister) return queue(process, boundary);
  Order& order = world_.new_order(partner, boundary, nullptr);
  order.is_queued = true;
  stage_.note("queue", "{} {} in {}", partner.effect_id, order.number, boundary.id);
  ledger::queue_until_kept(process.core(), process.action(partner), order.number);
  order.succeeded = true;
}

void Saga::check_all_is_undone(const Boundary& boundary) const {
  for (const Order& order : world_.orders()) {
    if (order.boundary->is_within(boundary) && order.stands && !order.partner->needs_no_undo)
      stage_.broken(order.name() + " stood when its caller was told that all was undone");
  }
}

Boundary Saga::any_boundary(const Boundary* parent) {
  ScopeKind kind = ScopeKind::Required;
  if (!stage_.chance(65)) kind = stage_.chance(60) ? ScopeKind::BestEffort : ScopeKind::Passive;
  return {.parent = parent, .kind = kind, .strict_order = stage_.chance(20)};
}

const Partner& Saga::any_partner(const Boundary& boundary) {
  const bool wants_register = favours_registers_ && stage_.chance(80);
  for (;;) {
    const Partner& partner = kPartners.at(stage_.below(kPartners.size()));
    if (boundary.kind == ScopeKind::Required && partner.is_irreversible()) continue;
    if (!wants_register || partner.writes != Writes::NoRegister) return partner;
  }
}

Register* Saga::register_for(const Partner& partner) {
  if (partner.writes == Writes::NoRegister) return nullptr;
  if (partner.writes == Writes::SharedRegister) return &world_.shared_register();
  return stage_.chance(80) ? registers_.front() : registers_.back();
}

}  // namespace ebb::simulation
