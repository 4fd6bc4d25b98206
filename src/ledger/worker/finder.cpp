#include "ledger/worker/finder.hpp"

#include <algorithm>
#include <map>
#include <ranges>

namespace ebb::ledger {

void JobFinder::find(Places places, std::vector<Job>& jobs) {
  const std::string owner = core_.lease().owner()->id;
  for (std::string& id : core_.due_in_hand()) {
    if (jobs.size() < places.in_all) jobs.push_back({std::move(id), false});
  }
  add_strays(owner, jobs);

  DueQuery query{core_.options().name_space, core_.definitions().keys()};
  for (const Queue& queue : queues_in_turn()) {
    if (jobs.size() >= places.in_all) return;
    std::size_t any = places.in_all;
    std::size_t& own = queue.rank == Rank::Hung      ? places.for_hung
                       : queue.rank == Rank::Untried ? places.for_untried
                                                     : any;
    query.limit = std::min(own, places.in_all - jobs.size());
    own -= claim_from(queue, owner, query, jobs);
  }
}

/// A claim whose answer was lost leaves trees that this owner holds without knowing it.
void JobFinder::add_strays(const std::string& owner, std::vector<Job>& jobs) {
  const Millis now = core_.environment().uptime();
  if (now < next_search_for_strays_) return;
  for (std::string& id : core_.store().owned_by(owner)) {
    if (!core_.has_in_hand(id)) jobs.push_back({std::move(id)});
  }
  next_search_for_strays_ = now + core_.options().lease;
}

/// The ranks take turns at going first, so that a crowd in one cannot starve another. What has hung comes
/// last, but for one turn in eight.
std::vector<Queue> JobFinder::queues_in_turn() {
  std::vector<Queue> queues{Queue{}};
  for (const std::string& name : core_.store().due_queues(core_.options().name_space))
    queues.push_back(Queue::named(name));

  constexpr int kRanksInTurn = static_cast<int>(Rank::Hung);
  const std::uint64_t dice = core_.environment().random();
  const int first = static_cast<int>(dice % kRanksInTurn);
  const bool hung_go_first = dice / kRanksInTurn % 8 == 0;
  std::ranges::rotate(queues, queues.begin() + static_cast<std::ptrdiff_t>((dice >> 8) % queues.size()));
  std::multimap<int, Queue> by_turn;
  for (Queue& queue : queues) {
    const int hung_turn = hung_go_first ? -1 : kRanksInTurn;
    const int turn = (static_cast<int>(queue.rank) + kRanksInTurn - first) % kRanksInTurn;
    by_turn.emplace(queue.rank == Rank::Hung ? hung_turn : turn, std::move(queue));
  }
  std::ranges::move(by_turn | std::views::values, queues.begin());
  return queues;
}

std::size_t JobFinder::claim_from(const Queue& queue, const std::string& owner, DueQuery query,
                                  std::vector<Job>& jobs) {
  Pacer& pacer = core_.pacer();
  std::string payer;
  if (queue.rank != Rank::Untried) {
    const auto is_defined = [&](const std::string& handler) {
      return std::ranges::binary_search(query.handlers, handler);
    };
    if (queue.handlers.empty() || !std::ranges::all_of(queue.handlers, is_defined)) return 0;
    payer = *std::ranges::max_element(queue.handlers, {},
                                      [&](const std::string& handler) { return pacer.permits(handler); });
    query.limit = std::min(query.limit, pacer.permits(payer));
  }
  if (query.limit == 0) return 0;
  query.queue = queue.name();
  // From either end: a newcomer then need not wait for a crowd that has yet to show that it hangs.
  query.latest_first = core_.environment().random() % 2 == 0;

  const std::vector<std::string> claimed = core_.store().claim_due(owner, query);
  if (!payer.empty()) pacer.take(payer, claimed.size());
  for (const std::string& id : claimed) jobs.push_back({id, true, payer});
  return claimed.size();
}

}  // namespace ebb::ledger
