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
  explicit ChangeOfMind(const void* thrower) : Error{"CHANGE_OF_MIND", "the body failed"}, frame{thrower} {}
  const void* frame;
};

}  // namespace

std::optional<ScopeRef> Saga::run(Process& process) {
  try {
    if (stage_.chance(8)) {
      act(process, outermost_);
      return std::nullopt;
    }
    outermost_.kind = any_kind();
    boundary(process, outermost_);
    stage_.note("saga returned", "{}", scope_->id);
    if (!rolled_back_itself_) expectations_.kept_trees.insert(scope_->id);
  } catch (const Error& error) {
    stage_.note("saga threw", "{} {}", scope_ ? scope_->id : "", error.code());
  }
  return scope_;
}

void Saga::roll_back(Process& process, const ScopeRef& scope) {
  expectations_.kept_trees.erase(scope.id);
  try {
    const RollbackResult result = ledger::rollback(process.core(), scope, {.reason = "second thoughts"});
    stage_.note("later rollback", "{} {}", scope.id, to_string(result.status));
    doom(outermost_);
  } catch (const Error& error) {
    stage_.note("later rollback threw", "{} {}", scope.id, error.code());
  }
}

void Saga::boundary(Process& process, Frame& frame) {
  const bool is_automatic = frame.kind != ScopeKind::Passive;
  bool body_threw = false;
  const auto guarded_body = [&](const ledger::Position& position) {
    if (!frame.parent) scope_ = ledger::ref_of(position);
    body_threw = true;
    body(process, frame, position);
    body_threw = false;
    return Value{};
  };
  try {
    ledger::run_boundary(process.core(), {frame.kind}, guarded_body);
  } catch (const Error& error) {
    if (is_automatic && body_threw) doom(frame);
    if (process.machine().is_dead()) throw;  // it only unwinds, and has no caller left to tell
    const auto* own = dynamic_cast<const ChangeOfMind*>(&error);
    for (const Order* order : frame.orders) {
      if (is_automatic && own && own->frame == &frame && order->stands) {
        stage_.broken(describe(*order) + " stood when its caller was told that all was undone");
      }
    }
    throw;
  }
}

void Saga::body(Process& process, Frame& frame, const ledger::Position& position) {
  for (int steps = 1 + stage_.below(3); steps > 0; --steps) {
    try {
      stage_.chance(12) ? two_steps_at_once(process, frame) : step(process, frame);
    } catch (const Error&) {
      if (!stage_.chance(25)) throw;
    }
    if (stage_.chance(10)) process.machine().sleep(stage_.up_to(kLease));
  }
  if (stage_.chance(5)) {
    rolled_back_itself_ = rolled_back_itself_ || !frame.parent;
    ledger::rollback_own(position, {});
    doom(frame);
  }
  if (stage_.chance(30)) throw ChangeOfMind{&frame};
}

void Saga::two_steps_at_once(Process& process, Frame& frame) {
  io::Task other = io::spawn([&, context = InvokeContext::current()] {
    const ContextScope inside{context};
    try {
      step(process, frame);
    } catch (const Error& error) {
      stage_.note("side step threw", "{}", error.code());
    }
  });
  step(process, frame);
}

void Saga::step(Process& process, Frame& frame) {
  if (frame.depth == kDeepestScope || !stage_.chance(20)) return act(process, frame);
  Frame nested{&frame, any_kind(), frame.depth + 1};
  boundary(process, nested);
}

void Saga::act(Process& process, Frame& frame) {
  const int partner =
      stage_.below(frame.kind == ScopeKind::Required ? kReversiblePartners : kPartners.size());
  const Order& order = world_.new_order(kPartners[partner]);
  for (Frame* around = &frame; around; around = around->parent) around->orders.push_back(&order);
  ledger::execute(process.core(), process.action(partner), order.number);
  expectations_.succeeded.insert(order.number);
}

ScopeKind Saga::any_kind() {
  if (stage_.chance(65)) return ScopeKind::Required;
  return stage_.chance(60) ? ScopeKind::BestEffort : ScopeKind::Passive;
}

void Saga::doom(const Frame& frame) {
  for (const Order* order : frame.orders) expectations_.doomed.insert(order->number);
}

}  // namespace ebb::simulation
