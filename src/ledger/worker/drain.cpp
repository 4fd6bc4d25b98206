#include "ledger/worker/drain.hpp"

#include <algorithm>
#include <atomic>

#include "ebb/context.hpp"
#include "ledger/operator/operator.hpp"
#include "ledger/rules/transitions.hpp"
#include "ledger/worker/visit.hpp"

namespace ebb::ledger {
namespace {

/// The store's time, as this process knows it, is a little behind.
constexpr Millis kSlackOfADrain{50};

/// No tree is written as due sooner than the first backoff, so that much ahead counts as now.
bool is_for_a_drain(const Head& head, const std::vector<std::string>& handlers, Time now) {
  const Summary& summary = head.summary;
  const bool has_lost_owner = (summary.attention & kOwnerLost) != 0 && !head.owner.empty();
  if (has_lost_owner) return true;
  const bool is_still_running = !head.owner.empty() && summary.status == ScopeStatus::Open;
  const bool is_due = summary.due_at && (*summary.due_at <= now + kFirstBackoff + kSlackOfADrain ||
                                         summary.due_since > now + kClockTolerance);
  return is_due && !is_still_running && std::ranges::includes(handlers, summary.needs);
}

void visit_when_free(Core& core, const Head& head, const CancellationToken& stopping) {
  if (head.summary.due_at && !head.summary.queue.empty())
    core.pause(std::min(*head.summary.due_at - core.now(), kFirstBackoff + kSlackOfADrain), stopping);
  Hold hold = core.hold(head.id);
  if (!hold) return;
  {
    Lock lock = hold->lock();
    hold->wait(lock, [&] { return !hold->has_visitor; });
    Permits permits{core.pacer(), ""};
    visit(*hold, lock, permits, stopping);
  }
  hold.release();
}

}  // namespace

std::vector<Head> drain(Core& core, const DrainOptions& options) {
  if (options.concurrency == 0)
    throw EffectError{"EFFECT_INVALID", "a drain's concurrency must be at least 1"};
  if (InvokeContext::current().sending()) {
    throw EffectError{"EFFECT_INVALID",
                      "an executor, an undo or a `verify` cannot drain the ledger, which may wait for it"};
  }
  core.hand_over_lost_trees();
  std::vector<Head> due = Operator{core}.attention_list();
  if (due.empty()) return due;
  core.lease().owner();  // for the store's time
  const std::vector<std::string> handlers = core.definitions().keys();
  std::erase_if(due, [&](const Head& head) { return !is_for_a_drain(head, handlers, core.now()); });

  const CancellationToken stopping = InvokeContext::current().cancellation();
  std::atomic<std::size_t> next = 0;
  const auto work = [&] {
    const ContextScope detached{InvokeContext::root()};
    for (std::size_t index = next++; index < due.size() && !stopping.is_cancelled(); index = next++) {
      try {
        visit_when_free(core, due[index], stopping);
      } catch (const Error& error) {
        if (error.code() == kStoreUnavailable) throw;
        core.log().warn("a drain could not finish with a scope", error, {{"scope", due[index].id}});
      }
    }
  };
  std::vector<io::Task> others;
  while (others.size() + 1 < std::min(options.concurrency, due.size())) others.push_back(options.spawn(work));
  work();
  for (io::Task& other : others) other.join();
  stopping.throw_if_cancelled();
  core.hand_over_lost_trees();
  return Operator{core}.attention_list();
}

}  // namespace ebb::ledger
