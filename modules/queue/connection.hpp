// What the controller of every kind that extends Queue.Connection also inherits: a broker that delivers each
// message at least once. It only carries messages; retries, keys and dead letters are the consumer's.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>

#include "ebb/cancellation.hpp"
#include "ebb/error.hpp"
#include "io/clock.hpp"

namespace ebb::modules::queue {

inline constexpr const char* kUnavailable = "ERR_QUEUE_UNAVAILABLE";
inline constexpr const char* kRefused = "ERR_QUEUE_REFUSED";
inline constexpr const char* kUnroutable = "ERR_QUEUE_UNROUTABLE";
inline constexpr const char* kUnconfirmed = "ERR_QUEUE_UNCONFIRMED";
inline constexpr const char* kMessageInvalid = "ERR_QUEUE_MESSAGE_INVALID";

/// It is the same in each delivery: a broker's own count of those is not among the headers.
struct Message {
  std::string id{};
  std::string body{};
  Map headers{};
  std::string routing_key{};
  /// Empty if it was put straight into its queue.
  std::string exchange{};
  std::string content_type{};
  std::string correlation_id{};
};

/// Waits end at the deadline with kUnavailable, or throw ERR_INVOKE_CANCELLED.
struct Patience {
  io::Deadline deadline = io::kNoDeadline;
  CancellationToken cancellation{};
};

/// Destroying one that is not acknowledged gives the message back to the broker.
class Delivery {
 public:
  virtual ~Delivery() = default;

  virtual const Message& message() const = 0;
  /// Why message() is not all that was published, if it is not.
  virtual const std::optional<Error>& fault() const = 0;
  /// False only if no consumer can have seen it before.
  virtual bool is_redelivered() const = 0;
  /// Cancelled once the broker has taken the message back.
  virtual const CancellationToken& on_loss() const = 0;

  /// Does not wait, and may be lost.
  virtual void acknowledge() = 0;
  /// Returns once the queue of dead letters holds a lasting copy, with `headers` added.
  virtual void copy_to_dead_letters(const Map& headers, const CancellationToken& cancellation) = 0;
  /// True if that queue holds a message with this header. False also where the broker cannot tell.
  virtual bool find_dead_letter(std::string_view header, std::string_view value,
                                const CancellationToken& cancellation) = 0;
};

/// One caller at a time may use it. Destroying it gives back all that is not acknowledged.
class Subscription {
 public:
  virtual ~Subscription() = default;

  /// Waits for a message. After any error but a cancellation, no more will come.
  virtual std::unique_ptr<Delivery> next(const CancellationToken& cancellation) = 0;
  /// Takes no more, and gives back what next() has not returned. The rest can still be acknowledged.
  virtual void stop() = 0;
};

struct Source {
  std::string queue;
  std::string dead_letter_queue;
  /// The most deliveries that may be unacknowledged.
  std::uint16_t prefetch;
};

/// One of the two is empty.
struct Destination {
  std::string queue;
  std::string exchange;
};

/// Any thread may call it.
class Connection {
 public:
  virtual ~Connection() = default;

  /// Creates the queues that are missing.
  virtual std::unique_ptr<Subscription> subscribe(const Source& source,
                                                  const CancellationToken& cancellation) = 0;
  /// Returns once the broker has confirmed the message. An error is in_doubt() if it may have arrived all the
  /// same. It asks may_send() of the current context just before the wire.
  virtual void publish(const Destination& destination, const Message& message, const Patience& patience) = 0;
};

}  // namespace ebb::modules::queue
