// The metrics of one queue's consumers.
#pragma once

#include <string>

#include "context/metrics.hpp"

namespace ebb::modules::queue {

struct ConsumerMeters {
  explicit ConsumerMeters(const std::string& queue);

  metrics::Gauge& subscribed;
  metrics::Counter& handled;
  metrics::Counter& dead_lettered;
  metrics::Counter& returned;
  metrics::Counter& failed_attempts;
  metrics::Histogram& attempt_duration;
};

}  // namespace ebb::modules::queue
