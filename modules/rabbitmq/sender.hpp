// Publishing with confirmation, on a link that no consumer shares: the broker stops reading from a link
// that it blocks, and would not see acknowledgements there.
//
// A channel carries one message at a time. So a refusal, which closes it, leaves no other message in doubt.
#pragma once

#include <memory>
#include <vector>

#include "modules/rabbitmq/channel.hpp"

namespace ebb::modules::rabbitmq {

struct Envelope {
  /// Empty for the one that leads to the queue named by `routing_key`.
  std::string_view exchange;
  std::string_view routing_key;
  amqp_basic_properties_t properties;
  std::string_view body;
};

/// Any thread may call it.
class Sender {
 public:
  Sender(const LinkSettings& settings, std::string name) : settings_{settings}, name_{std::move(name)} {}

  /// Connects if there is no link, or it is lost.
  std::shared_ptr<Link> link(const queue::Patience& patience);
  /// As queue::Connection::publish().
  void publish(const Envelope& envelope, const queue::Patience& patience);
  /// It never connects again.
  void close();

 private:
  static constexpr std::size_t kMostChannels = 256;

  std::unique_ptr<Channel> take_idle_channel();
  std::unique_ptr<Channel> take_channel(const queue::Patience& patience);

  const LinkSettings& settings_;
  std::string name_;
  io::Semaphore turns_{kMostChannels};

  io::Mutex connecting_;  // guards the next two
  std::shared_ptr<Link> link_;
  bool is_closed_ = false;
  std::mutex mutex_;  // guards `idle_`
  std::vector<std::unique_ptr<Channel>> idle_;
};

}  // namespace ebb::modules::rabbitmq
