#include "rpc/lines.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/socket.h>

#include "ebb/error.hpp"

namespace ebb::rpc {
namespace {

constexpr std::size_t kBytesInARead = std::size_t{64} << 10;
/// A buffer that a long line has grown past this is given back.
constexpr std::size_t kLargestKeptBuffer = std::size_t{1} << 20;
constexpr std::size_t kRoomForUnsent = std::size_t{1} << 20;
/// The other side may be frozen for any time.
constexpr std::chrono::years kEndlessPatience{100};

io::Descriptor without_blocking(io::Descriptor descriptor) {
  const int flags = fcntl(descriptor.get(), F_GETFL);
  io::check_system_call(fcntl(descriptor.get(), F_SETFL, flags | O_NONBLOCK), "fcntl");
  return descriptor;
}

}  // namespace

Lines::Lines(io::Descriptor socket, std::size_t longest_line) : Lines{std::move(socket), {}, longest_line} {}

Lines::Lines(io::Descriptor input, io::Descriptor output, std::size_t longest_line)
    : descriptor_{input.get()}, input_{without_blocking(std::move(input))}, longest_line_{longest_line} {
  if (output) output_.emplace(without_blocking(std::move(output)));
  has_sent_all_.set();
  writer_ = io::spawn([this] { keep_writing(); });
}

Lines::~Lines() { closing_.cancel(); }

std::optional<std::string_view> Lines::receive(const CancellationToken& cancellation) {
  for (;;) {
    const std::string_view text{received_.data(), filled_};
    const std::size_t end = std::min(text.find('\n', searched_), filled_);
    if (is_skipping_) line_ = end;
    if (end - line_ > longest_line_) {
      is_skipping_ = true;
      throw Error{"ERR_LINE_TOO_LONG",
                  fmt::format("a line has more than {} bytes, which is the limit", longest_line_)};
    }
    if (end < filled_) {
      const std::string_view line = text.substr(line_, end - line_);
      line_ = end + 1;
      searched_ = line_;
      if (!std::exchange(is_skipping_, false)) return line;
    } else if (!read_more(cancellation)) {
      return std::nullopt;
    }
  }
}

std::string_view Lines::take_unfinished_line() {
  return std::string_view{received_.data(), filled_}.substr(std::exchange(line_, filled_));
}

bool Lines::read_more(const CancellationToken& cancellation) {
  // Only the unfinished line is kept, at the front.
  filled_ -= line_;
  if (line_ > 0) std::copy_n(received_.data() + line_, filled_, received_.data());
  line_ = 0;
  searched_ = filled_;
  received_.resize(filled_ + kBytesInARead);
  if (filled_ == 0 && received_.capacity() > kLargestKeptBuffer) received_.shrink_to_fit();
  const std::size_t count =
      input_.read(std::span{received_}.subspan(filled_), io::kNoDeadline, cancellation).value();
  filled_ += count;
  return count > 0;
}

void Lines::send(std::string_view line) {
  const std::lock_guard lock{unsent_mutex_};
  if (unsent_.empty()) {
    has_sent_all_.reset();
    has_unsent_.set();
  }
  unsent_.append(line).push_back('\n');
}

std::size_t Lines::backlog() {
  const std::lock_guard lock{unsent_mutex_};
  return unsent_.size();
}

void Lines::wait_for_room(const CancellationToken& cancellation) {
  std::unique_lock lock{unsent_mutex_};
  if (unsent_.size() > kRoomForUnsent) waiting_for_room_.wait(lock, io::kNoDeadline, cancellation);
}

bool Lines::flush(io::Deadline deadline, const CancellationToken& cancellation) {
  return has_sent_all_.wait_until(deadline, cancellation);
}

void Lines::hang_up(io::Deadline deadline) {
  flush(deadline);
  shutdown(descriptor_, SHUT_RDWR);
}

// It ends by being cancelled. Once the other side has gone, each write fails at once.
void Lines::keep_writing() {
  io::Socket& output = output_ ? *output_ : input_;
  std::string batch;
  for (;;) {
    has_unsent_.wait(closing_.token());
    std::unique_lock lock{unsent_mutex_};
    has_unsent_.reset();
    batch.swap(unsent_);
    waiting_for_room_.wake_all();
    lock.unlock();
    output.write(batch, {}, kEndlessPatience, closing_.token());
    batch.clear();
    if (batch.capacity() > kLargestKeptBuffer) batch.shrink_to_fit();
    lock.lock();
    if (unsent_.empty()) has_sent_all_.set();
  }
}

}  // namespace ebb::rpc
