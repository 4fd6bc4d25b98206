#include "modules/rabbitmq/sender.hpp"

#include <fmt/format.h>

#include "context/reporting.hpp"

namespace ebb::modules::rabbitmq {
namespace {

enum class Answer : std::uint8_t { Confirmed, Returned, Rejected };

void send_envelope(Channel& channel, const Envelope& envelope, const queue::Patience& patience) {
  const amqp_basic_publish_t publish{.exchange = bytes_of(envelope.exchange),
                                     .routing_key = bytes_of(envelope.routing_key),
                                     .mandatory = true};
  const std::string frames =
      encode_method(channel.number(), AMQP_BASIC_PUBLISH_METHOD, publish) +
      encode_content(channel.number(), envelope.properties, envelope.body, channel.link().frame_max());
  patience.cancellation.throw_if_cancelled();
  if (!may_send(InvokeContext::current())) {
    throw Error{std::string{kCancelledCode},
                "The message was not sent, because this process has lost its scope."};
  }
  if (!channel.send_frames(frames)) throw channel.link().unavailable("the connection has just ended");
}

Answer await_answer(Channel& channel, const queue::Patience& patience) {
  try {
    const amqp_method_number_t method = channel.receive(patience).method();
    if (method == AMQP_BASIC_ACK_METHOD) return Answer::Confirmed;
    if (method == AMQP_BASIC_NACK_METHOD) return Answer::Rejected;
    if (method == AMQP_BASIC_RETURN_METHOD) return Answer::Returned;
    throw channel.link().unavailable("it gave an answer that AMQP does not allow");
  } catch (const Error& error) {
    if (error.code() == queue::kRefused) throw;
    if (error.code() == kCancelledCode) throw Error{error.code(), error.message(), {.in_doubt = true}};
    throw Error{
        queue::kUnconfirmed,
        fmt::format("The message was sent but not confirmed, and may have arrived. {}", error.message()),
        {.in_doubt = true}};
  }
}

Error unroutable(const Envelope& envelope) {
  if (envelope.exchange.empty())
    return {queue::kUnroutable, fmt::format("RabbitMQ has no queue '{}'.", envelope.routing_key)};
  return {queue::kUnroutable, fmt::format("The exchange '{}' has no queue for the routing key '{}'.",
                                          envelope.exchange, envelope.routing_key)};
}

/// The broker says no more than that it could not vouch for it: another queue, or even a consumer, may have
/// it.
Error rejected() {
  return {
      queue::kUnconfirmed,
      "RabbitMQ would not confirm the message, as when a queue is full. It may have arrived all the same.",
      {.in_doubt = true}};
}

}  // namespace

std::shared_ptr<Link> Sender::link(const queue::Patience& patience) {
  if (!connecting_.lock_until(patience.deadline, patience.cancellation)) {
    throw Error{queue::kUnavailable, fmt::format("RabbitMQ at {} is unavailable: it did not answer in time",
                                                 settings_.address.name())};
  }
  const std::lock_guard lock{connecting_, std::adopt_lock};
  if (!link_ || (link_->is_lost() && !is_closed_)) link_ = std::make_shared<Link>(settings_, name_, patience);
  return link_;
}

void Sender::publish(const Envelope& envelope, const queue::Patience& patience) {
  if (!turns_.acquire_until(patience.deadline, patience.cancellation)) {
    throw Error{queue::kUnavailable,
                fmt::format("RabbitMQ at {} is unavailable: it has yet to confirm {} earlier messages",
                            settings_.address.name(), kMostChannels)};
  }
  const std::unique_ptr<io::Semaphore, void (*)(io::Semaphore*)> turn{
      &turns_, [](io::Semaphore* turns) { turns->release(); }};
  std::unique_ptr<Channel> channel = take_channel(patience);
  send_envelope(*channel, envelope, patience);
  const Answer answer = await_answer(*channel, patience);
  // More frames follow a return, so that channel is not used again.
  if (answer == Answer::Returned) throw unroutable(envelope);
  if (answer == Answer::Rejected) throw rejected();
  const std::lock_guard lock{mutex_};
  idle_.push_back(std::move(channel));
}

std::unique_ptr<Channel> Sender::take_channel(const queue::Patience& patience) {
  const std::shared_ptr<Link> current = link(patience);
  current->wait_until_unblocked(patience);
  while (std::unique_ptr<Channel> channel = take_idle_channel()) {
    if (!channel->on_end().is_cancelled()) return channel;
  }
  auto channel = std::make_unique<Channel>(current, patience);
  channel->call(AMQP_CONFIRM_SELECT_METHOD, amqp_confirm_select_t{}, patience);
  return channel;
}

std::unique_ptr<Channel> Sender::take_idle_channel() {
  const std::lock_guard lock{mutex_};
  if (idle_.empty()) return nullptr;
  std::unique_ptr<Channel> channel = std::move(idle_.back());
  idle_.pop_back();
  return channel;
}

void Sender::close() {
  const std::lock_guard lock{connecting_};
  is_closed_ = true;
  if (link_) link_->close();
}

}  // namespace ebb::modules::rabbitmq
