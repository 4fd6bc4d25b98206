#include "ledger/calls/durable_run.hpp"

#include <fmt/format.h>

#include "ledger/owner/takeover.hpp"
#include "ledger/tree/ids.hpp"

namespace ebb::ledger {

ScopeRef DurableRun::ref(const Core& core, const RunIdentity& identity) {
  const std::string seed =
      fmt::format("{}\n{}\n{}", core.options().name_space, identity.workflow, identity.id);
  const std::string id = derived_tree_id(identity.created_at, seed);
  return {id, id};
}

DurableRun::DurableRun(Core& core, const RunIdentity& identity, IsSuspension is_suspension) {
  const std::string id = ref(core, identity).id;
  hold_ = core.hold(id, core.options().lease + Core::kPatience);
  const bool is_new = !hold_;
  if (is_new) hold_ = core.begin({ScopeKind::Run, fmt::format("{} {}", identity.workflow, identity.id)}, id);

  const Lock lock = hold_->lock();
  Scope& root = hold_->tree().root();
  if (!is_new && std::exchange(root.live, true)) {
    throw EffectError{"EFFECT_SCOPE_BUSY",
                      fmt::format("run '{}' is already running in this process", identity.id)};
  }
  if (root.status() == ScopeStatus::Closed) hold_->record(root, event::Reopened{});
  position_ =
      std::make_shared<Position>(Position{.owned = hold_->shared_from_this(),
                                          .scope = &root,
                                          .run = std::make_shared<IsSuspension>(std::move(is_suspension))});
}

DurableRun::~DurableRun() {
  try {
    suspend();
  } catch (const Error&) {
    // ignored: the tree is lost, and whoever resumes the run takes it from the store
  }
}

InvokeContext DurableRun::enter(const InvokeContext& context) const {
  const InvokeContext inside = context.with_boundary(position_);
  return context.trace() ? inside : in_trace_of(inside, hold_->origin());
}

InvokeContext DurableRun::at_step(const InvokeContext& context, std::string_view path, int attempt) {
  const Position* position = Position::of(context);
  if (!position || !position->run || position->inside_action) return context;
  // The outer key carries the attempts of the steps around this one.
  return context.with_boundary(
      position->nested(*position->scope, fmt::format("{}/{}#{}", position->key, path, attempt), false));
}

void DurableRun::save() {
  Lock lock = hold_->lock();
  hold_->save(lock);
  hold_->throw_if_lost();
}

void DurableRun::suspend() { leave(false); }

void DurableRun::finish() { leave(true); }

void DurableRun::leave(bool finished) {
  if (!hold_) return;
  Lock lock = hold_->lock();
  Scope& root = hold_->tree().root();
  hold_->wait(lock, [&] { return root.pending == 0; });
  root.live = false;
  if (finished) {
    close_scope(*hold_, root);
    abandon_open_scopes(*hold_, {"rollback", "its run ended without it"});
  }
  lock.unlock();
  hold_.release();
}

}  // namespace ebb::ledger
