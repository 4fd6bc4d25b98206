// Seeing one delivery through: to its handler's success, to a dead letter, or back to the broker.
//
// A first delivery that succeeds costs only its handler's call and a read. Any other goes by the message's
// History.
#pragma once

#include <string>

#include "kernel/keyed.hpp"
#include "kernel/retry.hpp"
#include "modules/queue/consumer_meters.hpp"
#include "modules/queue/history.hpp"
#include "modules/queue/reader.hpp"

namespace ebb::modules::queue {

/// What all the deliveries of one consumer share.
struct Handler {
  explicit Handler(ResourceContext& ctx);

  const Logger& log;
  std::string queue;
  /// Keeps the keys of this queue apart from those that the handler gets elsewhere.
  std::string key_prefix;
  MessageReader reader;
  kernel::KeyedRef target;
  kernel::RetryPolicy retry;
  std::chrono::milliseconds settle_timeout;
  Histories histories;
  ConsumerMeters meters;
  /// The broker's own bound ends with each connection, while the calls in hand go on.
  io::Semaphore places;
};

/// Acknowledges the delivery, unless it is lost or `leaving` is cancelled first. That ends only its waits: a
/// call in hand goes on until `abort` is cancelled.
void handle_delivery(Handler& handler, Delivery& delivery, const CancellationToken& leaving,
                     const CancellationToken& abort);

}  // namespace ebb::modules::queue
