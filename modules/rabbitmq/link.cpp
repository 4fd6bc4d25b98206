#include "modules/rabbitmq/link.hpp"

#include <array>

#include <fmt/format.h>
#include <sys/eventfd.h>

#include "modules/rabbitmq/tables.hpp"
#include "value/text.hpp"

namespace ebb::modules::rabbitmq {
namespace {

constexpr std::chrono::seconds kLoginTimeout{10};
constexpr std::chrono::seconds kCloseTimeout{1};
constexpr std::string_view kProtocolHeader{"AMQP\0\0\x09\x01", 8};

/// Without these the broker would hang up on a wrong password, block and cancel without a word.
Map describe_client(std::string_view name) {
  return Map{{"product", "Ebb"},
             {"connection_name", name},
             {"capabilities", Map{{"authentication_failure_close", true},
                                  {"connection.blocked", true},
                                  {"consumer_cancel_notify", true}}}};
}

template <class Close>
std::string reason_of(const Frame& close) {
  Pool pool;
  return repair_utf8(view_of(close.fields<Close>(pool).reply_text));
}

}  // namespace

Link::Link(const LinkSettings& settings, std::string_view name, const queue::Patience& patience)
    : broker_{settings.address.name()}, heartbeat_{settings.heartbeat} {
  const queue::Patience login{std::min(patience.deadline, io::after(kLoginTimeout)), patience.cancellation};
  try {
    wake_up_ = io::Descriptor{io::check_system_call(eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK), "eventfd")};
    wire_.emplace(settings.address, login);
  } catch (const std::exception& failure) {
    login.cancellation.throw_if_cancelled();
    throw unavailable(failure.what());
  }
  pump_ = io::spawn([this] { pump(); });
  try {
    log_in(settings, name, login);
  } catch (...) {
    stop_pump();
    throw;
  }
}

Link::~Link() { stop_pump(); }

void Link::stop_pump() {
  stop_.cancel("Ebb has closed the connection");
  pump_.wait_until(io::kNoDeadline);
}

void Link::log_in(const LinkSettings& settings, std::string_view name, const queue::Patience& patience) {
  const Address& address = settings.address;
  Pool pool;
  send(*control_, kProtocolHeader);
  expect(AMQP_CONNECTION_START_METHOD, patience);
  const Map client = describe_client(name);
  const std::string login = '\0' + address.user + '\0' + address.password;
  send(*control_, encode_method(0, AMQP_CONNECTION_START_OK_METHOD,
                                amqp_connection_start_ok_t{to_table(client, pool), bytes_of("PLAIN"),
                                                           bytes_of(login), bytes_of("en_US")}));

  const Frame tune = expect(AMQP_CONNECTION_TUNE_METHOD, patience);
  const auto& offer = tune.fields<amqp_connection_tune_t>(pool);
  channel_max_ = offer.channel_max == 0 ? UINT16_MAX : offer.channel_max;
  if (offer.frame_max != 0)
    frame_max_ = std::clamp<std::uint32_t>(offer.frame_max, AMQP_FRAME_MIN_SIZE, kFrameMax);
  const amqp_connection_tune_ok_t agreed{channel_max_, frame_max_,
                                         static_cast<std::uint16_t>(heartbeat_.count())};
  {
    const std::lock_guard lock{mutex_};
    post(encode_method(0, AMQP_CONNECTION_TUNE_OK_METHOD, agreed));
    is_tuned_ = true;
  }
  send(*control_, encode_method(0, AMQP_CONNECTION_OPEN_METHOD,
                                amqp_connection_open_t{.virtual_host = bytes_of(address.virtual_host)}));
  expect(AMQP_CONNECTION_OPEN_OK_METHOD, patience);
}

Frame Link::expect(amqp_method_number_t method, const queue::Patience& patience) {
  Frame frame = receive(*control_, patience);
  if (frame.method() != method) throw unavailable("it gave an answer that AMQP does not allow");
  return frame;
}

void Link::close() {
  if (send(*control_, encode_method(0, AMQP_CONNECTION_CLOSE_METHOD,
                                    amqp_connection_close_t{.reply_code = AMQP_REPLY_SUCCESS})))
    io::wait_for_cancellation(control_->ended.token(), io::after(kCloseTimeout));
  stop_pump();
}

void Link::wait_until_unblocked(const queue::Patience& patience) {
  std::unique_lock lock{mutex_};
  if (!unblocked_.wait_until(lock, patience.deadline, [&] { return !blocked_by_; }, patience.cancellation))
    throw unavailable(fmt::format("it blocks publishers ({})", *blocked_by_));
}

std::shared_ptr<Link::Inbox> Link::add_channel() {
  const std::lock_guard lock{mutex_};
  if (control_->end) throw Error{*control_->end};
  if (inboxes_.size() > channel_max_) throw unavailable("it allows no more channels");
  do {
    last_number_ = last_number_ % channel_max_ + 1;
  } while (inboxes_.contains(last_number_));
  auto inbox = std::make_shared<Inbox>();
  inbox->number = last_number_;
  inboxes_.emplace(last_number_, inbox);
  return inbox;
}

void Link::close_channel(Inbox& inbox) {
  const std::lock_guard lock{mutex_};
  if (inbox.end) return;
  inbox.awaits_close_ok = true;
  post(encode_method(inbox.number, AMQP_CHANNEL_CLOSE_METHOD,
                     amqp_channel_close_t{.reply_code = AMQP_REPLY_SUCCESS}));
}

bool Link::send(const Inbox& inbox, std::string_view frames) {
  const std::lock_guard lock{mutex_};
  if (inbox.end) return false;
  post(frames);
  return true;
}

void Link::post(std::string_view frames) {
  if (outbox_.empty()) eventfd_write(wake_up_.get(), 1);
  outbox_.append(frames);
}

Frame Link::receive(Inbox& inbox, const queue::Patience& patience) {
  std::unique_lock lock{mutex_};
  const auto has_news = [&] { return !inbox.frames.empty() || inbox.end; };
  if (!inbox.changed.wait_until(lock, patience.deadline, has_news, patience.cancellation)) {
    throw unavailable(blocked_by_ ? fmt::format("it blocks publishers ({})", *blocked_by_)
                                  : "it did not answer in time");
  }
  if (inbox.frames.empty()) throw Error{*inbox.end};
  Frame frame = std::move(inbox.frames.front());
  inbox.frames.pop_front();
  return frame;
}

Error Link::unavailable(std::string_view reason) const {
  return {queue::kUnavailable, fmt::format("RabbitMQ at {} is unavailable: {}", broker_, reason)};
}

void Link::pump() {
  try {
    exchange_frames();
  } catch (const std::exception& failure) {
    wire_->close();
    end_all(unavailable(failure.what()));
  }
}

void Link::exchange_frames() {
  const auto beat_interval = std::chrono::milliseconds{heartbeat_} / 2;
  io::Deadline beat_at = io::after(beat_interval);
  io::Deadline give_up_at = io::after(2 * heartbeat_);
  std::string received;
  for (;;) {
    if (wire_->receive(received)) give_up_at = io::after(2 * heartbeat_);
    if (io::Clock::now() >= give_up_at) throw Error{queue::kUnavailable, "it has missed two heartbeats"};
    std::string_view unread = received;
    while (std::optional<Frame> frame = take_frame(unread)) sort_frame(*std::move(frame));
    received.erase(0, received.size() - unread.size());

    std::unique_lock lock{mutex_};
    eventfd_t wake_ups = 0;
    if (!outbox_.empty()) eventfd_read(wake_up_.get(), &wake_ups);
    std::string frames = std::exchange(outbox_, {});
    if (io::Clock::now() >= beat_at) {
      if (is_tuned_) frames += encode_frame(AMQP_FRAME_HEARTBEAT, 0, {});
      beat_at = io::after(beat_interval);
    }
    lock.unlock();
    wire_->send(frames);

    std::array waited{wire_->interest(), pollfd{.fd = wake_up_.get(), .events = POLLIN}};
    io::wait_any(waited, std::min(beat_at, give_up_at), stop_.token());
  }
}

void Link::sort_frame(Frame frame) {
  std::unique_lock lock{mutex_};
  const auto found = inboxes_.find(frame.channel);
  if (frame.type == AMQP_FRAME_HEARTBEAT || found == inboxes_.end()) return;
  const std::shared_ptr<Inbox> inbox = found->second;
  switch (frame.method()) {
    case AMQP_CONNECTION_CLOSE_METHOD:
      lock.unlock();
      wire_->send(encode_method(0, AMQP_CONNECTION_CLOSE_OK_METHOD, amqp_connection_close_ok_t{}));
      throw Error{queue::kUnavailable, reason_of<amqp_connection_close_t>(frame)};
    case AMQP_CONNECTION_CLOSE_OK_METHOD:
      throw Error{queue::kUnavailable, "Ebb has closed the connection"};
    case AMQP_CONNECTION_BLOCKED_METHOD: {
      Pool pool;
      blocked_by_ = repair_utf8(view_of(frame.fields<amqp_connection_blocked_t>(pool).reason));
      break;
    }
    case AMQP_CONNECTION_UNBLOCKED_METHOD:
      blocked_by_.reset();
      unblocked_.notify_all();
      break;
    case AMQP_CHANNEL_CLOSE_METHOD:
      take_close(*inbox, frame);
      lock.unlock();
      inbox->ended.cancel();
      break;
    case AMQP_CHANNEL_CLOSE_OK_METHOD:
      inboxes_.erase(found);
      break;
    default:
      inbox->frames.push_back(std::move(frame));
      inbox->changed.notify_all();
  }
}

void Link::take_close(Inbox& inbox, const Frame& frame) {
  Pool pool;
  const std::uint16_t status = frame.fields<amqp_channel_close_t>(pool).reply_code;
  inbox.end =
      Error{queue::kRefused,
            fmt::format("RabbitMQ at {} refused: {}", broker_, reason_of<amqp_channel_close_t>(frame)),
            {.data = Map{{"status", status}}}};
  inbox.changed.notify_all();
  post(encode_method(inbox.number, AMQP_CHANNEL_CLOSE_OK_METHOD, amqp_channel_close_ok_t{}));
  // When both sides close at once, each also answers the other.
  if (!inbox.awaits_close_ok) inboxes_.erase(inbox.number);
}

void Link::end_all(const Error& error) {
  std::unique_lock lock{mutex_};
  const auto inboxes = std::exchange(inboxes_, {});
  for (const auto& [number, inbox] : inboxes) inbox->end = error;
  blocked_by_.reset();
  lock.unlock();
  for (const auto& [number, inbox] : inboxes) {
    inbox->ended.cancel();
    inbox->changed.notify_all();
  }
  unblocked_.notify_all();
}

}  // namespace ebb::modules::rabbitmq
