// A message that RabbitMQ has handed to a consumer.
#pragma once

#include "modules/rabbitmq/dead_letters.hpp"

namespace ebb::modules::rabbitmq {

class Delivery final : public queue::Delivery {
 public:
  Delivery(std::shared_ptr<Channel> channel, const amqp_basic_deliver_t& deliver, Content content,
           std::shared_ptr<DeadLetters> dead_letters);
  ~Delivery() override;
  Delivery(const Delivery&) = delete;
  Delivery& operator=(const Delivery&) = delete;

  const queue::Message& message() const override { return message_; }
  const std::optional<Error>& fault() const override { return fault_; }
  bool is_redelivered() const override { return is_redelivered_; }
  const CancellationToken& on_loss() const override { return channel_->on_end(); }

  void acknowledge() override;
  void copy_to_dead_letters(const Map& headers, const CancellationToken& cancellation) override;
  bool find_dead_letter(std::string_view header, std::string_view value,
                        const CancellationToken& cancellation) override {
    return dead_letters_->find(header, value, cancellation);
  }

 private:
  void read_properties();

  std::shared_ptr<Channel> channel_;
  std::uint64_t tag_;
  bool is_redelivered_;
  bool is_acknowledged_ = false;
  std::shared_ptr<DeadLetters> dead_letters_;

  Frame header_;
  Pool pool_;
  /// They point into the two above.
  amqp_basic_properties_t properties_{};
  queue::Message message_;
  std::optional<Error> fault_;
};

}  // namespace ebb::modules::rabbitmq
