#include "ledger/calls/durable_run.hpp"

#include <algorithm>
#include <ranges>

#include <fmt/format.h>

#include "ledger/owner/takeover.hpp"
#include "ledger/tree/ids.hpp"
#include "ledger/tree/storable.hpp"

namespace ebb::ledger {
namespace {

constexpr const char* kCancelRunAction = "cancel_run";

std::optional<std::string> cancellation_in(const Tree& tree) {
  const std::vector<AuditLine>& audit = tree.root().progress().audit;
  const auto line = std::ranges::find(audit, kCancelRunAction, &AuditLine::action);
  return line == audit.end() ? std::nullopt : std::optional{line->reason};
}

void relist_run(Core& core, const std::string& tree, RunListing listing, std::string_view reason) {
  Hold hold = core.hold_in_any_namespace(tree);
  if (!hold || hold->origin().kind != ScopeKind::Run) return;
  Lock lock = hold->lock();
  set_run_listing(*hold, listing, reason);
  lock.unlock();
  hold.release();
}

}  // namespace

ScopeRef DurableRun::ref(const Core& core, const RunIdentity& identity) {
  const std::string seed =
      fmt::format("{}\n{}\n{}", core.options().name_space, identity.workflow, identity.id);
  const std::string id = derived_tree_id(identity.created_at, seed);
  return {id, id};
}

DurableRun::DurableRun(Core& core, const RunIdentity& identity, RunHooks hooks) {
  const std::string id = ref(core, identity).id;
  hold_ = core.hold(id, core.options().lease + Core::kPatience, hooks.owner);
  const bool is_new = !hold_;
  if (is_new) {
    hooks.before_new_tree();
    hold_ =
        core.begin({ScopeKind::Run, fmt::format("{} {}", identity.workflow, identity.id)}, id, hooks.owner);
  }

  Lock lock = hold_->lock();
  Scope& root = hold_->tree().root();
  // A claim that stands now outlasts the reopening: whoever takes the run next must wait for the tree.
  if (root.status() == ScopeStatus::Closed) {
    const Unlocked unlocked{lock};
    hooks.confirm_claim();
  }
  if (!is_new && std::exchange(root.live, true)) {
    throw EffectError{"EFFECT_SCOPE_BUSY",
                      fmt::format("run '{}' is already running in this process", identity.id)};
  }
  ++hold_->run_entries;
  if (root.status() == ScopeStatus::Closed) hold_->record(root, event::Reopened{});
  if (hold_->tree().run().journal != hooks.journal) {
    // A new tree is not worth a write of its own.
    const event::JournalNamed named{hooks.journal};
    is_new ? hold_->tree().apply(root, named, {}) : hold_->record(root, named);
  }
  position_ = std::make_shared<Position>(Position{.owned = hold_->shared_from_this(),
                                                  .scope = &root,
                                                  .run = std::make_shared<RunHooks>(std::move(hooks))});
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

std::int64_t DurableRun::receipts() const {
  OwnedTree& owned = *position_->owned;
  const Lock lock = owned.lock();
  // A sibling branch's write must not vouch for a step that is still in hand.
  const auto is_in_hand = [&](const Receipt* receipt) {
    return receipt->busy == Receipt::Busy::WithItsCaller && receipt->number() < owned.saved_receipts();
  };
  return owned.saved_receipts() - std::ranges::count_if(owned.tree().unsettled(), is_in_hand);
}

std::optional<std::string> DurableRun::cancellation() const {
  const Lock lock = hold_->lock();
  return cancellation_in(hold_->tree());
}

std::vector<const Receipt*> DurableRun::in_hand(std::int64_t journaled) const {
  const Lock lock = position_->owned->lock();
  const Tree& tree = position_->owned->tree();
  std::vector<const Receipt*> found;
  for (const Receipt* receipt : tree.unsettled()) {
    const Outcome outcome = receipt->progress().execution.outcome;
    const bool has_no_outcome = outcome == Outcome::Running || outcome == Outcome::Unknown;
    if (has_no_outcome && !receipt->progress().queued) found.push_back(receipt);
  }
  for (const Receipt& receipt : tree.receipts() | std::views::reverse) {
    if (receipt.number() < journaled) break;
    found.push_back(&receipt);
  }
  return found;
}

std::optional<std::string> DurableRun::missing_handler(std::int64_t journaled) const {
  for (const Receipt* receipt : in_hand(journaled)) {
    if (!position_->owned->core().definitions().find(*receipt)) return handler_key(receipt->identity());
  }
  return std::nullopt;
}

void DurableRun::go_on() {
  const Lock lock = hold_->lock();
  set_run_listing(*hold_, RunListing::None);
}

void DurableRun::hold(std::string_view reason) {
  {
    const Lock lock = hold_->lock();
    set_run_listing(*hold_, RunListing::Held, reason);
  }
  suspend();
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
  if (finished) end_run(*hold_);
  lock.unlock();
  hold_.release();
}

bool has_receipts(Core& core, const std::string& tree) {
  const std::optional<StoredTree> stored = tree.empty() ? std::nullopt : core.store().load(tree);
  if (!stored) return false;
  Tree read{tree};
  read.read(*stored);
  return !read.receipts().empty();
}

void list_held_run(Core& core, const std::string& tree, std::string_view reason) {
  relist_run(core, tree, RunListing::Held, reason);
}

void unlist_held_run(Core& core, const std::string& tree) { relist_run(core, tree, RunListing::None, {}); }

void set_run_listing(OwnedTree& owned, RunListing listing, std::string_view reason) {
  const event::RunListed listed{listing, storable_text(reason)};
  const RunProgress& run = owned.tree().run();
  if (run.listing == listed.listing && run.reason == listed.reason) return;
  owned.record(owned.tree().root(), listed);
  owned.reassess();
}

void record_cancellation(OwnedTree& owned, std::string_view reason) {
  if (cancellation_in(owned.tree())) return;
  owned.record(owned.tree().root(), event::Audited{kCancelRunAction, storable_text(reason)});
}

void end_run(OwnedTree& owned) {
  close_scope(owned, owned.tree().root());
  abandon_open_scopes(owned, {"rollback", "its run ended without it"});
  set_run_listing(owned, RunListing::None);
}

}  // namespace ebb::ledger
