#include "ledger/tree/queue.hpp"

#include <algorithm>
#include <ranges>

namespace ebb::ledger {
namespace {

/// More of the longest ids would not fit a name.
constexpr std::size_t kHandlersInAName = 3;
/// No effect's id has one.
constexpr char kBetweenHandlers = '\n';

}  // namespace

Rank rank_of(const ReceiptProgress& progress) {
  if (!progress.backoff) return Rank::Untried;
  if (progress.backoff->hung) return Rank::Hung;
  if (progress.backoff->tries == 1) return Rank::TriedOnce;
  return progress.backoff->tries <= 4 ? Rank::TriedAFewTimes : Rank::TriedOften;
}

std::string Queue::name() const {
  if (rank == Rank::Untried) return "";
  std::string name = std::to_string(static_cast<int>(rank));
  for (const std::string& handler : handlers | std::views::take(kHandlersInAName)) {
    name += kBetweenHandlers;
    name += handler;
  }
  return name;
}

Queue Queue::named(std::string_view name) {
  if (name.empty()) return {};
  Queue queue{static_cast<Rank>(std::clamp(name[0] - '0', 1, static_cast<int>(Rank::Hung)))};
  for (std::size_t at = name.find(kBetweenHandlers); at != std::string_view::npos;) {
    const std::size_t next = name.find(kBetweenHandlers, at + 1);
    queue.handlers.emplace_back(name.substr(at + 1, next - at - 1));
    at = next;
  }
  return queue;
}

}  // namespace ebb::ledger
