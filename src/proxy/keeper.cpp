#include "proxy/keeper.hpp"

#include <algorithm>
#include <mutex>

#include "ebb/work.hpp"
#include "ledger/operator/operator.hpp"
#include "ledger/operator/reading.hpp"
#include "ledger/worker/drain.hpp"
#include "ledger/worker/history.hpp"

namespace ebb::proxy {
namespace {

using ledger::Millis;

constexpr Millis kBetweenPasses{250};
constexpr Millis kBetweenPrunings{60'000};
constexpr Millis kLongestWaitForASlowSend{10'000};
/// This process knows the store's time a little late.
constexpr Millis kSlackOfTheClock{50};
constexpr std::size_t kNewestListed = 16;

}  // namespace

Keeper::Keeper(ledger::Core& core, Turn& turn)
    : core_{core}, turn_{turn}, working_{io::spawn([this] { keep_working(); })} {
  if (!core.history()) return;
  applying_history_ = io::spawn([this] {
    ledger::ScopeHistory history{core_};
    const auto pass = [&] { return history.pass(ending_.token()); };
    ledger::keep_applying_history(core_.history().value(), pass, core_.log(), ending_.token());
  });
}

Keeper::~Keeper() {
  ending_.cancel();
  worker_.stop();
}

void Keeper::keep_working() {
  core_.lease().add_worker();
  io::Deadline next_pruning{};
  bool is_failing = false;
  do {
    try {
      core_.lease().announce_workers();
      if (const std::unique_lock has_turn{turn_, std::try_to_lock}; has_turn && worker_.pass() > 0)
        has_last_turn_ended_well_ = false;
      if (io::Clock::now() >= next_pruning && !worker_.prune()) next_pruning = io::after(kBetweenPrunings);
      is_failing = false;
    } catch (const Error& error) {
      if (!std::exchange(is_failing, true))
        core_.log().warn("the ledger cannot be reached, and is tried again", error);
    }
  } while (!io::wait_for_cancellation(ending_.token(), io::after(kBetweenPasses)));
  core_.lease().remove_worker();
}

void Keeper::settle() {
  begin_turn();
  const ledger::DrainOptions one_at_a_time{.concurrency = 1};
  std::vector<ledger::Head> listed = ledger::drain(core_, one_at_a_time);
  if (const Millis wait = time_for_slow_sends(listed); wait > Millis::zero()) {
    sleep_for(wait + kSlackOfTheClock);
    listed = ledger::drain(core_, one_at_a_time);
  }
  left_listed_.clear();
  for (const ledger::Head& head : listed) left_listed_.insert(head.id);
}

bool Keeper::begin_turn() {
  const bool was_elsewhere = turn_.may_have_been_elsewhere();
  return !std::exchange(has_last_turn_ended_well_, false) || was_elsewhere;
}

void Keeper::settle_what_is_new() {
  if (!begin_turn()) return;
  const auto is_new = [this](const ledger::Head& head) { return !left_listed_.contains(head.id); };
  if (std::ranges::any_of(ledger::Operator{core_}.heads({.attention = true, .limit = kNewestListed}), is_new))
    settle();
}

Millis Keeper::time_for_slow_sends(const std::vector<ledger::Head>& listed) const {
  Millis longest{};
  for (const ledger::Head& head : listed) {
    if (!head.summary.due_at || (head.summary.attention & ledger::kUnknownOutcome) == 0) continue;
    const ledger::Reading reading{core_, head.id};
    for (const ledger::Receipt& receipt : reading.tree().receipts()) {
      const std::shared_ptr<const ledger::Definition> definition = core_.definitions().find(receipt);
      const ledger::Attempt& attempt = receipt.progress().latest();
      if (!definition || attempt.outcome != Outcome::Unknown) continue;
      const auto ends =
          ledger::slow_send_ends(attempt, attempt.number == 0 ? definition->execute : definition->recover);
      const Millis left = ends.value_or(core_.now()) - core_.now();
      if (left <= kLongestWaitForASlowSend) longest = std::max(longest, left);
    }
  }
  return longest;
}

}  // namespace ebb::proxy
