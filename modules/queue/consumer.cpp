#include <algorithm>

#include "io/fiber.hpp"
#include "kernel/host.hpp"
#include "modules/queue/controllers.hpp"
#include "modules/queue/handling.hpp"
#include "value/random.hpp"

namespace ebb::modules::queue {
namespace {

constexpr std::chrono::milliseconds kFirstReconnectPause{100};
constexpr std::chrono::milliseconds kLongestReconnectPause{5000};

/// One run of a consumer: it starts a fiber for each delivery, and subscribes again when the broker goes.
class Listener {
 public:
  /// Throws unless the broker accepts the subscription.
  Listener(Connection& connection, const Source& source, Handler& handler, const CancellationToken& shutdown)
      : connection_{connection},
        source_{source},
        handler_{handler},
        stop_{shutdown},
        subscription_{connection.subscribe(source, InvokeContext::current().cancellation())} {}

  /// Returns when it is stopped and the calls in hand have ended. `abort` cancels those.
  void listen(const CancellationToken& abort) {
    const CancellationCallback on_abort{abort, [this] { leaving_.cancel("The grace period is over"); }};
    while (subscription_) {
      take_deliveries(abort);
      if (stop_.token().is_cancelled()) break;
      subscription_.reset();
      subscribe_again();
    }
    if (subscription_) subscription_->stop();
    leaving_.cancel("The consumer is stopping");
    in_hand_.wait();
    subscription_.reset();
    ended_.set();
  }

  void stop_within(std::chrono::milliseconds grace) {
    stop_.cancel();
    ended_.wait_until(io::after(grace));
  }

 private:
  void take_deliveries(const CancellationToken& abort) {
    handler_.meters.subscribed.add(1);
    try {
      for (;;) start_handling(subscription_->next(stop_.token()), abort);
    } catch (...) {
      if (!stop_.token().is_cancelled())
        handler_.log.warn("the consumer has lost its queue", Error::from(std::current_exception()));
    }
    handler_.meters.subscribed.add(-1);
  }

  void start_handling(std::shared_ptr<Delivery> delivery, const CancellationToken& abort) {
    in_hand_.add();
    try {
      io::spawn_on(next_loop_++, [this, delivery = std::move(delivery), abort]() mutable {
        handle_delivery(handler_, *delivery, leaving_.token(), abort);
        delivery.reset();
        in_hand_.done();
      }).detach();
    } catch (...) {
      in_hand_.done();
      throw;
    }
  }

  /// Leaves no subscription if it is stopped first.
  void subscribe_again() {
    while (!io::wait_for_cancellation(stop_.token(), io::after(next_pause()))) {
      try {
        subscription_ = connection_.subscribe(source_, stop_.token());
        handler_.log.info("the consumer has its queue again");
        pause_ = kFirstReconnectPause;
        return;
      } catch (...) {
        if (!stop_.token().is_cancelled())
          handler_.log.warn("the consumer cannot reach its queue", Error::from(std::current_exception()));
      }
    }
  }

  /// Partly random, so that all who lost one broker do not come back at once.
  std::chrono::milliseconds next_pause() {
    const auto half = std::exchange(pause_, std::min(2 * pause_, kLongestReconnectPause)) / 2;
    return half + std::chrono::milliseconds(random_uint64() % half.count());
  }

  Connection& connection_;
  const Source& source_;
  Handler& handler_;
  CancellationSource stop_;
  /// Follows `stop_` once the broker sends no more, so that what is given back goes to another consumer.
  CancellationSource leaving_;
  std::unique_ptr<Subscription> subscription_;
  std::chrono::milliseconds pause_ = kFirstReconnectPause;
  std::size_t next_loop_ = 0;
  io::WaitGroup in_hand_;
  io::Event ended_;
};

Source read_source(const Config& config) {
  const std::string queue = config["queue"].text();
  const std::string dead_letters = config["deadLetterQueue"].text(queue + ".dead");
  if (dead_letters == queue) throw config["deadLetterQueue"].invalid("must not be the consumer's own queue");
  return {queue, dead_letters, static_cast<std::uint16_t>(config["prefetch"].integer())};
}

class Consumer final : public Controller {
 public:
  explicit Consumer(ResourceContext& ctx)
      : connection_{ctx.config()["connection"].ref().as<Connection>()},
        source_{read_source(ctx.config())},
        handler_{ctx} {}

  Chain run(ResourceContext& ctx) override {
    return ctx.effect("keep the application running", [&ctx] { return Done{ctx.acquire_hold()}; })
        .effect("consume", [this, &ctx](Steps& steps) {
          const auto listener = std::make_shared<Listener>(connection_, source_, handler_,
                                                           kernel::Host::of(ctx).options().stop);
          const Inverse abort =
              ctx.spawn([listener] { listener->listen(InvokeContext::current().cancellation()); });
          steps.yield([&ctx, listener, abort] {
            listener->stop_within(ctx.grace());
            abort();
          });
          ctx.log().info("consuming", {{"messaging.destination.name", source_.queue}});
        });
  }

 private:
  Connection& connection_;
  Source source_;
  Handler handler_;
};

}  // namespace

std::unique_ptr<Controller> make_consumer(ResourceContext& ctx) { return std::make_unique<Consumer>(ctx); }

}  // namespace ebb::modules::queue
