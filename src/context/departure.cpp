#include "context/departure.hpp"

#include <exception>
#include <utility>

#include "io/withdrawal.hpp"

namespace ebb {

Departure::Departure(CancellationToken caller, CancellationSource stop, Evidence evidence)
    : caller_{std::move(caller)}, stop_{std::move(stop)}, evidence_{std::move(evidence)} {}

void Departure::allow(std::chrono::milliseconds timeout) {
  std::chrono::milliseconds allowed = time_to_finish_;
  while (allowed < timeout && !time_to_finish_.compare_exchange_weak(allowed, timeout)) {
  }
}

bool Departure::reach(Stage stage) {
  Stage before = Stage::Preparing;
  return stage_.compare_exchange_strong(before, stage) || before == stage;
}

void Departure::heed_withdrawal() {
  if (!io::is_withdrawn(caller_)) return;
  if (!evidence_.has_mark() && reach(Stage::Withdrawn)) return stop_.cancel(caller_.reason());
  try {
    stop_.cancel_after(time_to_finish_, "Its caller had gone, and it did not finish in time");
  } catch (const std::exception&) {
    stop_.cancel(caller_.reason());  // there is no room for a timer
  }
}

}  // namespace ebb
