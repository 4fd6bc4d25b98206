#include "modules/rabbitmq/subscription.hpp"

#include <fmt/format.h>

namespace ebb::modules::rabbitmq {
namespace {

constexpr std::chrono::seconds kSubscribeTimeout{30};
constexpr std::chrono::seconds kCancelTimeout{1};
constexpr std::string_view kConsumerTag = "ebb";

}  // namespace

Subscription::Subscription(std::shared_ptr<Link> link, const queue::Source& source, Sender& sender,
                           const CancellationToken& cancellation)
    : link_{std::move(link)},
      queue_{source.queue},
      dead_letters_{std::make_shared<DeadLetters>(sender, source.dead_letter_queue)} {
  const queue::Patience patience{io::after(kSubscribeTimeout), cancellation};
  ensure_queue(link_, source.dead_letter_queue, patience);
  ensure_queue(link_, source.queue, patience);
  channel_ = std::make_shared<Channel>(link_, patience);
  channel_->call(AMQP_BASIC_QOS_METHOD, amqp_basic_qos_t{.prefetch_count = source.prefetch}, patience);
  channel_->call(AMQP_BASIC_CONSUME_METHOD,
                 amqp_basic_consume_t{.queue = bytes_of(queue_), .consumer_tag = bytes_of(kConsumerTag)},
                 patience);
}

std::unique_ptr<queue::Delivery> Subscription::next(const CancellationToken& cancellation) {
  cancellation.throw_if_cancelled();
  const queue::Patience patience{.cancellation = cancellation};
  const Frame frame = channel_->receive(patience);
  if (frame.method() != AMQP_BASIC_DELIVER_METHOD) {
    throw link_->unavailable(
        fmt::format("it has cancelled the consumer of '{}', as it does when a queue is deleted", queue_));
  }
  Pool pool;
  return std::make_unique<Delivery>(channel_, frame.fields<amqp_basic_deliver_t>(pool),
                                    channel_->receive_content(patience), dead_letters_);
}

void Subscription::stop() {
  channel_->send(AMQP_BASIC_CANCEL_METHOD, amqp_basic_cancel_t{.consumer_tag = bytes_of(kConsumerTag)});
  const queue::Patience patience{io::after(kCancelTimeout)};
  try {
    for (Frame frame; frame.method() != AMQP_BASIC_CANCEL_OK_METHOD; frame = channel_->receive(patience)) {
      if (frame.method() != AMQP_BASIC_DELIVER_METHOD) continue;
      Pool pool;
      channel_->send(
          AMQP_BASIC_REJECT_METHOD,
          amqp_basic_reject_t{frame.fields<amqp_basic_deliver_t>(pool).delivery_tag, /*requeue=*/true});
    }
  } catch (const Error&) {
    // ignored: the end of the link gives them back as well
  }
}

}  // namespace ebb::modules::rabbitmq
