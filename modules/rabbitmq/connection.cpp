#include <fmt/format.h>

#include "kernel/host.hpp"
#include "modules/rabbitmq/subscription.hpp"
#include "modules/rabbitmq/tables.hpp"

namespace ebb::modules::rabbitmq {
namespace {

std::chrono::seconds read_heartbeat(const Config& heartbeat) {
  const auto seconds = std::chrono::floor<std::chrono::seconds>(heartbeat.duration());
  if (seconds != heartbeat.duration() || seconds.count() < 1 || seconds.count() > UINT16_MAX)
    throw heartbeat.invalid("must be whole seconds, from 1s to 65535s");
  return seconds;
}

amqp_basic_properties_t properties_of(const queue::Message& message, Pool& pool) {
  amqp_basic_properties_t properties{._flags = AMQP_BASIC_CONTENT_TYPE_FLAG | AMQP_BASIC_HEADERS_FLAG |
                                               AMQP_BASIC_DELIVERY_MODE_FLAG | AMQP_BASIC_MESSAGE_ID_FLAG,
                                     .content_type = bytes_of(message.content_type),
                                     .headers = to_table(message.headers, pool),
                                     .delivery_mode = AMQP_DELIVERY_PERSISTENT,
                                     .correlation_id = bytes_of(message.correlation_id),
                                     .message_id = bytes_of(message.id)};
  if (!message.correlation_id.empty()) properties._flags |= AMQP_BASIC_CORRELATION_ID_FLAG;
  return properties;
}

class Connection final : public Controller, public queue::Connection {
 public:
  explicit Connection(ResourceContext& ctx)
      : settings_{Address{ctx.config()["url"]}, read_heartbeat(ctx.config()["heartbeat"])},
        application_{kernel::Host::of(ctx).graph().root->name},
        sender_{settings_, fmt::format("{} publishes", application_)} {}

  Chain init(ResourceContext& ctx) override {
    return ctx.effect("connect to the broker", [this] {
      io::run_blocking(librabbitmq);
      sender_.link({.cancellation = InvokeContext::current().cancellation()});
      return Done{[this] { sender_.close(); }};
    });
  }

  std::unique_ptr<queue::Subscription> subscribe(const queue::Source& source,
                                                 const CancellationToken& cancellation) override {
    auto link = std::make_shared<Link>(settings_, fmt::format("{} consumes {}", application_, source.queue),
                                       queue::Patience{.cancellation = cancellation});
    return std::make_unique<Subscription>(std::move(link), source, sender_, cancellation);
  }

  void publish(const queue::Destination& destination, const queue::Message& message,
               const queue::Patience& patience) override {
    Pool pool;
    const std::string& routing_key = destination.exchange.empty() ? destination.queue : message.routing_key;
    sender_.publish({destination.exchange, routing_key, properties_of(message, pool), message.body},
                    patience);
  }

 private:
  LinkSettings settings_;
  std::string application_;
  Sender sender_;
};

}  // namespace

void install(kernel::Modules& modules) { modules.add_controller<Connection>("rabbitmq/Connection"); }

}  // namespace ebb::modules::rabbitmq
