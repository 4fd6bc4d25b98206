// The queue that takes one subscription's dead letters. Any thread may use it.
#pragma once

#include "modules/rabbitmq/sender.hpp"

namespace ebb::modules::rabbitmq {

class DeadLetters {
 public:
  DeadLetters(Sender& sender, std::string queue) : sender_{sender}, queue_{std::move(queue)} {}

  /// Returns once it is confirmed. It has no deadline, since the heartbeat finds a broker that is gone.
  void add(amqp_basic_properties_t properties, std::string_view body, const CancellationToken& cancellation);
  /// As queue::Delivery::find_dead_letter(). AMQP cannot peek, so it takes each message and gives all back.
  bool find(std::string_view header, std::string_view value, const CancellationToken& cancellation);

 private:
  Sender& sender_;
  std::string queue_;
  /// One search would hide from another what it has taken.
  io::Mutex searching_;
};

}  // namespace ebb::modules::rabbitmq
