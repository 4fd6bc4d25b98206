#include "modules/durable-local/operator/meters.hpp"

#include <algorithm>

#include "context/metrics.hpp"
#include "ebb/context.hpp"
#include "io/fiber.hpp"

namespace ebb::modules::durable_local {
namespace {

constexpr std::chrono::milliseconds kLeastBetweenCounts{2000};
constexpr std::chrono::milliseconds kMostBetweenCounts = std::chrono::minutes{1};
/// A count takes longer as the runs grow, and is then made less often.
constexpr int kRestPerCount = 500;

}  // namespace

void watch_runs(Index& index, const std::string& journal, const Logger& log) {
  if (!metrics::is_enabled()) return;
  const CancellationToken& stop = InvokeContext::current().cancellation();
  std::chrono::milliseconds rest = kLeastBetweenCounts;
  do {
    const io::Deadline began = io::Clock::now();
    try {
      for (const auto& [name, runs] : index.count_by_status()) {
        metrics::Registry::global()
            .gauge("ebb_runs", "The journal's live and failed runs.",
                   {{"journal", journal}, {"status", name}})
            .set(static_cast<double>(runs));
      }
      rest = std::chrono::ceil<std::chrono::milliseconds>((io::Clock::now() - began) * kRestPerCount);
    } catch (const Error& error) {
      log.debug("the journal's runs could not be counted", {{"cause", error.message()}});
    }
  } while (
      !io::wait_for_cancellation(stop, io::after(std::clamp(rest, kLeastBetweenCounts, kMostBetweenCounts))));
}

}  // namespace ebb::modules::durable_local
