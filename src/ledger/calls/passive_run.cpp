#include "ledger/calls/passive_run.hpp"

#include <algorithm>
#include <ranges>

#include <fmt/format.h>

#include "ledger/calls/action.hpp"
#include "ledger/calls/send.hpp"

namespace ebb::ledger {
namespace {

Position* position_in(const Core& core) {
  Position* position = Position::of(InvokeContext::current());
  return position && &position->owned->core() == &core ? position : nullptr;
}

/// `outer` may be null.
std::shared_ptr<Position> governed_as(const Position* outer, const Position& own) {
  std::shared_ptr<Position> governed = own.nested(*own.scope, own.key, false);
  if (outer) governed->governor = &outer->governing_scope();
  return governed;
}

void close_when_idle(OwnedTree& owned, Lock& lock, Scope& scope) {
  owned.wait(lock, [&] { return scope.pending == 0 && !scope.running_pass; });
  close_scope(owned, scope);
}

/// Those of the position's scope and the scopes inside it. Needs the lock.
auto receipts_since(const Position& position, std::int64_t earlier) {
  const auto is_inside = [&](const Receipt& receipt) { return receipt.scope().is_within(*position.scope); };
  return position.owned->tree().receipts() | std::views::drop(earlier) | std::views::filter(is_inside);
}

}  // namespace

const Scope* nearest_boundary(const Position& position) {
  const Scope* around = position.scope;
  while (around && !around->identity().is_automatic()) around = around->parent();
  return around;
}

Value run_passively(Core& core, std::string_view label, const Body& body) {
  const Position* outer = position_in(core);
  return run_boundary(core, {ScopeKind::Passive, label}, [&](const Position& own) {
    const std::shared_ptr<Position> governed = governed_as(outer, own);
    const ContextScope inside{InvokeContext::current().with_boundary(governed)};
    return body(*governed);
  });
}

LastingRun::LastingRun(Core& core, std::string_view label) : label_{label} {
  if (const Position* outer = position_in(core)) {
    run_boundary(core, {ScopeKind::Passive, label}, [&](const Position& own) {
      position_ = governed_as(outer, own);
      return Value{};
    });
  } else {
    hold_ = core.begin({ScopeKind::Passive, label});
    position_ = std::make_shared<Position>(Position{hold_->shared_from_this(), &hold_->tree().root()});
  }
}

LastingRun::~LastingRun() {
  try {
    close();
  } catch (const Error&) {
    // ignored: the tree is lost, so it is already on its way to the worker
  }
}

void LastingRun::require_readers_boundary_around() const {
  const Position* reader = Position::of(InvokeContext::current());
  const Scope* boundary = reader ? nearest_boundary(*reader) : nullptr;
  if (!boundary || position_->scope->is_within(*boundary)) return;
  throw EffectError{
      "EFFECT_INVALID",
      fmt::format("{} was started outside boundary '{}' and is read inside it, so that boundary "
                  "could not undo its changes; start it inside",
                  label_, boundary->identity().label)};
}

Value LastingRun::enter(const Body& body) {
  require_readers_boundary_around();
  return position_->scope->parent() ? enter_nested(body) : run_inside(body);
}

Value LastingRun::enter_nested(const Body& body) {
  OwnedTree& owned = *position_->owned;
  Scope& scope = *position_->scope;
  Lock lock = owned.lock();
  position_->nested(*scope.parent(), "", false)->require_open("the next call of " + label_);
  const Pending pending{owned, *scope.parent()};
  if (scope.status() == ScopeStatus::Closed) owned.record(scope, event::Reopened{});
  scope.live = true;

  Value result;
  std::exception_ptr failure;
  try {
    const Unlocked unlocked{lock};
    result = run_inside(body);
  } catch (...) {
    failure = std::current_exception();
  }
  close_when_idle(owned, lock, scope);
  if (failure) std::rethrow_exception(failure);
  return result;
}

Value LastingRun::run_inside(const Body& body) {
  const Position* reader = Position::of(InvokeContext::current());
  const bool is_in_readers_tree = reader && reader->owned == position_->owned;
  const std::int64_t earlier = count_receipts(*position_);
  const auto report_to_the_send_around = [&] {
    if (!effects_standing(*position_, earlier).empty()) report_inner_change(is_in_readers_tree);
  };

  const ContextScope inside{InvokeContext::current().with_boundary(position_)};
  try {
    Value result = body(*position_);
    report_to_the_send_around();
    return result;
  } catch (...) {
    report_to_the_send_around();
    throw;
  }
}

void LastingRun::close() {
  if (!hold_) return;
  Lock lock = hold_->lock();
  close_when_idle(*hold_, lock, *position_->scope);
  lock.unlock();
  hold_.release();
}

std::int64_t count_receipts(const Position& position) {
  const Lock lock = position.owned->lock();
  return std::ssize(position.owned->tree().receipts());
}

std::vector<std::string> effects_standing(const Position& position, std::int64_t earlier) {
  const Lock lock = position.owned->lock();
  std::vector<std::string> effects;
  for (const Receipt& receipt : receipts_since(position, earlier)) {
    const std::string& effect = receipt.identity().effect_id;
    if (may_stand(own_facts(receipt)) && std::ranges::find(effects, effect) == effects.end())
      effects.push_back(effect);
  }
  return effects;
}

void require_known_outcomes(const Position& position, std::int64_t earlier) {
  const Lock lock = position.owned->lock();
  for (const Receipt& receipt : receipts_since(position, earlier))
    require_known_outcome(position.owned->tree(), receipt);
}

}  // namespace ebb::ledger
