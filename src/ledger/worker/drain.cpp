#include "ledger/worker/drain.hpp"

#include <algorithm>
#include <atomic>
#include <ranges>
#include <set>

#include "ebb/context.hpp"
#include "ledger/operator/operator.hpp"
#include "ledger/rules/transitions.hpp"
#include "ledger/worker/visit.hpp"

namespace ebb::ledger {
namespace {

/// This process knows the store's time a little late.
constexpr Millis kSlackOfADrain{50};
/// No undo is written as due sooner than the first backoff, so that much ahead counts as now.
constexpr Millis kSoon = kFirstBackoff + kSlackOfADrain;

/// It falls whenever an outcome is settled, an undo is done or a queued action is made, and nothing that the
/// worker does raises it.
int work_left_in(const Tree& tree) {
  int left = 0;
  for (const Receipt* receipt : tree.unsettled()) {
    const Due due = tree.due(*receipt);
    const bool may_have_an_undo_too =
        receipt->state() == ReceiptState::Unknown && !receipt->progress().queued;
    if (due.from == LeftTo::Worker) left += may_have_an_undo_too ? 2 : 1;
  }
  return left;
}

/// Until each retry that is due within `patience` may be made.
Millis wait_for_retries(const Tree& tree, Time now, Millis patience) {
  Millis longest{};
  for (const Receipt* receipt : tree.unsettled()) {
    const Millis left = ready_at(receipt->progress(), now) - now;
    if (tree.due(*receipt).is_workers_call() && left <= patience) longest = std::max(longest, left);
  }
  return longest;
}

/// One undo can clear the way for another, or earn it a permit. So it goes on for as long as it gets
/// somewhere.
class Drain {
 public:
  Drain(Core& core, const DrainOptions& options) : core_{core}, options_{options} {}

  std::vector<Head> run() {
    std::vector<Head> heads = listed();
    if (heads.empty()) return heads;
    core_.lease().owner();  // for the store's time
    // What comes later is not its business, or it might never end.
    for (const Head& head : heads) first_listed_.insert(head.id);
    do {
      has_got_somewhere_ = false;
      visit_all(due_among(heads));
      stopping_.throw_if_cancelled();
      heads = listed();
    } while (has_got_somewhere_);
    return heads;
  }

 private:
  std::vector<Head> listed() {
    core_.hand_over_lost_trees();
    return Operator{core_}.attention_list();
  }

  /// Newest first, which is the order for scopes that have changed one thing in turn.
  std::vector<std::string> due_among(const std::vector<Head>& heads) const {
    const std::vector<std::string> handlers = core_.definitions().keys();
    std::vector<std::string> due;
    for (const Head& head : heads | std::views::reverse) {
      if (first_listed_.contains(head.id) && is_due(head, handlers)) due.push_back(head.id);
    }
    return due;
  }

  bool is_due(const Head& head, const std::vector<std::string>& handlers) const {
    const Summary& summary = head.summary;
    if (!head.owner.empty()) {
      if (summary.attention & kOwnerLost) return true;
      if (summary.status == ScopeStatus::Open && !core_.has_in_hand(head.id)) return false;
    }
    const Time now = core_.now();
    return summary.due_at && (*summary.due_at <= now + kSoon || summary.due_since > now + kClockTolerance) &&
           std::ranges::includes(handlers, summary.needs);
  }

  void visit_all(const std::vector<std::string>& trees) {
    std::atomic<std::size_t> next = 0;
    const auto work = [&] {
      const ContextScope detached{InvokeContext::root()};
      for (std::size_t index = next++; index < trees.size() && !stopping_.is_cancelled(); index = next++) {
        try {
          finish(trees[index]);
        } catch (const Error& error) {
          if (error.code() == kStoreUnavailable) throw;
          core_.log().warn("a drain could not finish with a scope", error, {{"scope", trees[index]}});
        }
      }
    };
    std::vector<io::Task> others;
    while (others.size() + 1 < std::min(options_.concurrency, trees.size()))
      others.push_back(options_.spawn(work));
    work();
    for (io::Task& other : others) other.join();
  }

  void finish(const std::string& tree) {
    Hold hold = core_.hold(tree);
    if (!hold) return;
    Lock lock = hold->lock();
    // Units that keep an order are finished before an older tree is begun. One that waits for its turn backs
    // off further with each visit. Other retries are left to the next round, so that their waits overlap.
    for (Millis patience = kSoon; visit_soon(*hold, lock, patience);
         patience = kLongestBackoff + kSlackOfADrain) {
      has_got_somewhere_ = true;
      if (!hold->tree().order() || work_left_in(hold->tree()) == 0) break;
    }
    lock.unlock();
    hold.release();
  }

  /// True if that got somewhere.
  bool visit_soon(OwnedTree& owned, Lock& lock, Millis patience) {
    const int before = work_left_in(owned.tree());
    if (const Millis wait = wait_for_retries(owned.tree(), core_.now(), patience); wait > Millis::zero()) {
      const Unlocked unlocked{lock};
      core_.pause(wait, stopping_);
    }
    owned.wait(lock, [&] { return !owned.has_visitor; });
    Permits permits{core_.pacer(), ""};
    visit(owned, lock, permits, stopping_);
    return work_left_in(owned.tree()) < before;
  }

  Core& core_;
  const DrainOptions& options_;
  CancellationToken stopping_ = InvokeContext::current().cancellation();
  std::set<std::string> first_listed_;
  std::atomic<bool> has_got_somewhere_ = false;
};

}  // namespace

std::vector<Head> drain(Core& core, const DrainOptions& options) {
  if (options.concurrency == 0)
    throw EffectError{"EFFECT_INVALID", "a drain's concurrency must be at least 1"};
  if (InvokeContext::current().sending()) {
    throw EffectError{"EFFECT_INVALID",
                      "an executor, an undo or a `verify` cannot drain the ledger, which may wait for it"};
  }
  return Drain{core, options}.run();
}

}  // namespace ebb::ledger
