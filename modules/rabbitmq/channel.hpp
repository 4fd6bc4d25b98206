// One conversation on a link. One caller at a time may receive, and any thread may send.
#pragma once

#include <memory>
#include <string>

#include "modules/rabbitmq/link.hpp"

namespace ebb::modules::rabbitmq {

/// What follows a method that carries a message.
struct Content {
  Frame header;
  std::string body;
};

/// Its waits throw as Link::receive() does.
class Channel {
 public:
  Channel(std::shared_ptr<Link> link, const queue::Patience& patience);
  ~Channel() { link_->close_channel(*inbox_); }
  Channel(const Channel&) = delete;
  Channel& operator=(const Channel&) = delete;

  Link& link() const { return *link_; }
  std::uint16_t number() const { return inbox_->number; }
  const CancellationToken& on_end() const { return inbox_->ended.token(); }

  /// Neither waits. False, with nothing sent, if the channel has ended.
  bool send_frames(std::string_view frames) { return link_->send(*inbox_, frames); }
  template <class Fields>
  bool send(amqp_method_number_t method, Fields fields) {
    return send_frames(encode_method(number(), method, fields));
  }
  /// Sends a method, and waits for the one that answers it.
  template <class Fields>
  Frame call(amqp_method_number_t method, Fields fields, const queue::Patience& patience) {
    send(method, fields);
    return receive(patience);
  }

  Frame receive(const queue::Patience& patience) { return link_->receive(*inbox_, patience); }
  Content receive_content(const queue::Patience& patience);

 private:
  std::shared_ptr<Link> link_;
  std::shared_ptr<Link::Inbox> inbox_;
};

/// Creates a durable queue if there is none of that name. One that exists stays as it is.
void ensure_queue(const std::shared_ptr<Link>& link, std::string_view name, const queue::Patience& patience);

}  // namespace ebb::modules::rabbitmq
