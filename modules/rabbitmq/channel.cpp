#include "modules/rabbitmq/channel.hpp"

namespace ebb::modules::rabbitmq {

Channel::Channel(std::shared_ptr<Link> link, const queue::Patience& patience)
    : link_{std::move(link)}, inbox_{link_->add_channel()} {
  try {
    call(AMQP_CHANNEL_OPEN_METHOD, amqp_channel_open_t{}, patience);
  } catch (...) {
    link_->close_channel(*inbox_);
    throw;
  }
}

Content Channel::receive_content(const queue::Patience& patience) {
  Content content{receive(patience), {}};
  const std::uint64_t size = content.header.body_size();
  while (content.body.size() < size) content.body += receive(patience).payload;
  return content;
}

void ensure_queue(const std::shared_ptr<Link>& link, std::string_view name, const queue::Patience& patience) {
  // Declaring it outright would be refused if it has other arguments, as a quorum queue does.
  try {
    Channel{link, patience}.call(AMQP_QUEUE_DECLARE_METHOD,
                                 amqp_queue_declare_t{.queue = bytes_of(name), .passive = true}, patience);
  } catch (const Error& error) {
    if (error.data()["status"] != AMQP_NOT_FOUND) throw;
    Channel{link, patience}.call(AMQP_QUEUE_DECLARE_METHOD,
                                 amqp_queue_declare_t{.queue = bytes_of(name), .durable = true}, patience);
  }
}

}  // namespace ebb::modules::rabbitmq
