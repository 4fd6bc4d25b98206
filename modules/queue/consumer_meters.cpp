#include "modules/queue/consumer_meters.hpp"

namespace ebb::modules::queue {
namespace {

metrics::Counter& deliveries_counter(const std::string& queue, const char* outcome) {
  return metrics::Registry::global().counter("ebb_queue_deliveries_total",
                                             "Deliveries of messages, by how they ended.",
                                             {{"queue", queue}, {"outcome", outcome}});
}

}  // namespace

ConsumerMeters::ConsumerMeters(const std::string& queue)
    : subscribed{metrics::Registry::global().gauge(
          "ebb_queue_consumers", "Consumers that are connected to their queue.", {{"queue", queue}})},
      handled{deliveries_counter(queue, "handled")},
      dead_lettered{deliveries_counter(queue, "dead_lettered")},
      returned{deliveries_counter(queue, "returned")},
      failed_attempts{metrics::Registry::global().counter("ebb_queue_failed_attempts_total",
                                                          "Calls of a consumer's handler that failed.",
                                                          {{"queue", queue}})},
      attempt_duration{metrics::Registry::global().histogram(
          "ebb_queue_attempt_duration_seconds", "Calls of a consumer's handler.", {{"queue", queue}})} {}

}  // namespace ebb::modules::queue
