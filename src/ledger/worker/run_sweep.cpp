#include "ledger/worker/run_sweep.hpp"

#include <algorithm>

#include "io/fiber.hpp"
#include "ledger/calls/durable_run.hpp"

namespace ebb::ledger {
namespace {

constexpr std::size_t kHeadsInAPage = 500;
constexpr Millis kBetweenSweeps = std::chrono::minutes{15};
constexpr std::string_view kRunIsMissing =
    "its durable run is missing: the journal was deleted or replaced, or is not in this manifest. Bring the "
    "journal back, or end the scope with `ebb effects rollback` or `ebb effects dismiss`";

enum class RunIs : std::uint8_t { Live, Held, Ended, Missing, Elsewhere };

RunIs judge_run(const Whereabouts& found, const Head& head) {
  if (const auto run = found.runs.find(head.id); run != found.runs.end()) {
    if (!run->second.is_live) return RunIs::Ended;
    return run->second.held.empty() ? RunIs::Live : RunIs::Held;
  }
  // A tree of format 1 names no journal, so any may have its run.
  const std::string& journal = head.summary.journal;
  const bool may_be_elsewhere =
      journal.empty() ? !found.journals_elsewhere.empty() : found.journals_elsewhere.contains(journal);
  return may_be_elsewhere ? RunIs::Elsewhere : RunIs::Missing;
}

bool needs_a_change(const Head& head, RunIs run) {
  if (head.summary.status != ScopeStatus::Open)
    return run == RunIs::Ended && (head.summary.attention & kRunHeld) != 0;
  if (run == RunIs::Held) return (head.summary.attention & kRunHeld) == 0;
  const bool is_listed = (head.summary.attention & kRunMissing) != 0;
  return run == RunIs::Ended || run == (is_listed ? RunIs::Live : RunIs::Missing);
}

bool has_something_at_stake(const Tree& tree) {
  const auto is_open_boundary = [](const Scope& scope) {
    return scope.identity().is_automatic() && scope.status() == ScopeStatus::Open;
  };
  return std::ranges::any_of(tree.scopes(), is_open_boundary) ||
         std::ranges::any_of(tree.receipts(), may_stand, own_facts);
}

void follow_run(OwnedTree& owned, const Whereabouts& found, const Head& head) {
  const RunIs run = judge_run(found, head);
  if (owned.tree().root().status() != ScopeStatus::Open) {
    if (run == RunIs::Ended) set_run_listing(owned, RunListing::None);
  } else if (run == RunIs::Held) {
    set_run_listing(owned, RunListing::Held, found.runs.at(head.id).held);
  } else if (run == RunIs::Live && owned.tree().run().listing == RunListing::Missing) {
    set_run_listing(owned, RunListing::None);
  } else if (run == RunIs::Missing && has_something_at_stake(owned.tree())) {
    set_run_listing(owned, RunListing::Missing, kRunIsMissing);
    owned.core().log().warn("a scope wants attention", {{"scope", owned.id()}, {"reason", kRunIsMissing}});
  } else if (run == RunIs::Missing || run == RunIs::Ended) {
    end_run(owned);  // should a missing run come back, it opens its scopes again
  }
}

/// The run may have been retried since its page was read, so the journals are asked again with the tree in
/// hand. That keeps other processes out, but not this one's runs.
void correct_tree(Core& core, Head head) {
  Hold hold = core.hold(head.id, Millis::zero());
  if (!hold) return;
  Lock lock = hold->lock();
  const Scope& root = hold->tree().root();
  if (root.live) return;
  const int entries = hold->run_entries;
  const std::int64_t retried = hold->tree().run().retried;
  head.summary.journal = hold->tree().run().journal;
  lock.unlock();
  const Whereabouts found = core.lease().locate({head.id});
  lock.lock();
  if (hold->run_entries == entries && hold->tree().run().retried == retried) follow_run(*hold, found, head);
  lock.unlock();
  hold.release();
}

void sweep_page(Core& core, const std::vector<Head>& heads, const CancellationToken& stop) {
  std::vector<std::string> trees;
  for (const Head& head : heads) {
    if (head.origin.kind == ScopeKind::Run && !(head.summary.attention & kUnreadable))
      trees.push_back(head.id);
  }
  if (trees.empty()) return;
  const Whereabouts found = core.lease().locate(trees);
  for (const Head& head : heads) {
    if (stop.is_cancelled()) return;
    if (!std::ranges::binary_search(trees, head.id) || !needs_a_change(head, judge_run(found, head)))
      continue;
    try {
      correct_tree(core, head);
    } catch (const Error& error) {
      // Its owner sees to a busy tree, and a damaged one is listed by now.
      if (error.code() != "EFFECT_SCOPE_BUSY" && error.code() != kStoreCorrupt) throw;
    }
  }
}

void sweep_pages(Core& core, ListQuery query, const CancellationToken& ending,
                 const CancellationToken& stop) {
  query.name_space = core.options().name_space;
  query.oldest_first = true;
  query.limit = kHeadsInAPage;
  do {
    const std::vector<Head> heads = core.store().list(query);
    sweep_page(core, heads, stop);
    if (heads.size() < query.limit) return;
    query.after = heads.back().id;
  } while (!ending.is_cancelled() && !stop.is_cancelled());
}

}  // namespace

void sweep_runs(Core& core, const CancellationToken& ending, const CancellationToken& stop) {
  sweep_pages(core, {.status = ScopeStatus::Open}, ending, stop);
  // A process that was frozen may list a run as held after it has ended.
  sweep_pages(core, {.attention = true}, ending, stop);
}

void keep_sweeping_runs(Core& core, const CancellationToken& ending, const CancellationToken& stop) {
  const Millis just_over_a_lease = core.options().lease + core.options().lease / 8;
  std::shared_ptr<Owner> swept_as;
  Millis next_sweep{};
  bool failing = false;
  do {
    try {
      const std::shared_ptr<Owner> owner = core.lease().owner();
      if (owner == swept_as && core.environment().uptime() < next_sweep) continue;
      sweep_runs(core, ending, stop);
      next_sweep = core.environment().uptime() + (owner == swept_as ? kBetweenSweeps : Millis::zero());
      swept_as = owner;
      failing = false;
    } catch (...) {
      if (!std::exchange(failing, true)) {
        core.log().warn("the ledger's runs cannot be compared with the journals; it keeps trying",
                        Error::from(std::current_exception()));
      }
    }
  } while (!io::wait_for_cancellation(ending, io::after(just_over_a_lease)));
}

}  // namespace ebb::ledger
