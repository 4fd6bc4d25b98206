// One consumer's hold on a queue, on a link of its own.
#pragma once

#include "modules/rabbitmq/delivery.hpp"

namespace ebb::modules::rabbitmq {

class Subscription final : public queue::Subscription {
 public:
  Subscription(std::shared_ptr<Link> link, const queue::Source& source, Sender& sender,
               const CancellationToken& cancellation);
  ~Subscription() override { link_->close(); }
  Subscription(const Subscription&) = delete;
  Subscription& operator=(const Subscription&) = delete;

  std::unique_ptr<queue::Delivery> next(const CancellationToken& cancellation) override;
  void stop() override;

 private:
  std::shared_ptr<Link> link_;
  std::string queue_;
  std::shared_ptr<DeadLetters> dead_letters_;
  std::shared_ptr<Channel> channel_;
};

}  // namespace ebb::modules::rabbitmq
