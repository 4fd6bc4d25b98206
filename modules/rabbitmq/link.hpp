// One connection to a broker. A fiber of its own moves the bytes, keeps the heartbeat and sorts frames by
// channel, however slow the callers are. Any thread may use it. Once it is lost, it stays so.
#pragma once

#include <deque>
#include <map>
#include <memory>
#include <mutex>

#include "io/fiber.hpp"
#include "io/sync.hpp"
#include "modules/rabbitmq/frames.hpp"
#include "modules/rabbitmq/wire.hpp"

namespace ebb::modules::rabbitmq {

struct LinkSettings {
  Address address;
  std::chrono::seconds heartbeat;
};

class Link {
 public:
  /// What has come for one channel. Only its link looks inside, but for `number` and `ended`.
  struct Inbox {
    std::uint16_t number = 0;
    std::deque<Frame> frames{};
    /// ERR_QUEUE_REFUSED if the broker closed the channel, and ERR_QUEUE_UNAVAILABLE if the link is lost.
    std::optional<Error> end{};
    CancellationSource ended{};
    bool awaits_close_ok = false;
    io::ConditionVariable changed{};
  };

  /// Connects and logs in, within 10 s. `name` is what the broker's operator sees.
  /// Throws ERR_QUEUE_UNAVAILABLE.
  Link(const LinkSettings& settings, std::string_view name, const queue::Patience& patience);
  Link(const Link&) = delete;
  Link& operator=(const Link&) = delete;
  ~Link();

  /// Gives the broker a moment to take what has been sent, and ends every channel.
  void close();
  bool is_lost() const { return control_->ended.token().is_cancelled(); }
  std::uint32_t frame_max() const { return frame_max_; }
  /// A broker that is short of memory or disk stops reading from those who publish.
  void wait_until_unblocked(const queue::Patience& patience);

  std::shared_ptr<Inbox> add_channel();
  /// Does not wait. The number is free again when the broker has answered.
  void close_channel(Inbox& inbox);
  /// Does not wait. False, with nothing sent, if the channel has ended.
  bool send(const Inbox& inbox, std::string_view frames);
  /// Once the frames that came before the channel's end are taken, it throws that end.
  Frame receive(Inbox& inbox, const queue::Patience& patience);

  /// ERR_QUEUE_UNAVAILABLE, with the broker's address.
  Error unavailable(std::string_view reason) const;

 private:
  void log_in(const LinkSettings& settings, std::string_view name, const queue::Patience& patience);
  Frame expect(amqp_method_number_t method, const queue::Patience& patience);
  void stop_pump();

  // These run on the link's own fiber.
  void pump();
  void exchange_frames();
  void sort_frame(Frame frame);
  void end_all(const Error& error);

  // These need the mutex.
  void post(std::string_view frames);
  void take_close(Inbox& inbox, const Frame& frame);

  const std::string broker_;
  const std::chrono::seconds heartbeat_;
  std::optional<Wire> wire_;
  io::Descriptor wake_up_;
  std::uint32_t frame_max_ = kFrameMax;
  std::uint16_t channel_max_ = 0;
  /// Channel 0, which is the connection itself.
  const std::shared_ptr<Inbox> control_ = std::make_shared<Inbox>();

  std::mutex mutex_;  // guards the inboxes, and all down to `unblocked_`
  std::map<std::uint16_t, std::shared_ptr<Inbox>> inboxes_{{0, control_}};
  std::uint16_t last_number_ = 0;
  std::string outbox_;
  bool is_tuned_ = false;
  std::optional<std::string> blocked_by_;
  io::ConditionVariable unblocked_;

  CancellationSource stop_;
  io::Task pump_;
};

}  // namespace ebb::modules::rabbitmq
