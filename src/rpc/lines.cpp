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
/// The other side may be frozen for any time.
constexpr std::chrono::years kEndlessPatience{100};

io::Descriptor without_blocking(io::Descriptor socket) {
  io::check_system_call(fcntl(socket.get(), F_SETFL, O_NONBLOCK), "fcntl");
  return socket;
}

}  // namespace

Lines::Lines(io::Descriptor socket, std::size_t longest_line)
    : descriptor_{socket.get()},
      socket_{without_blocking(std::move(socket))},
      longest_line_{longest_line},
      writer_{io::spawn([this] { keep_writing(); })} {
  has_sent_all_.set();
}

Lines::~Lines() { closing_.cancel(); }

std::optional<std::string_view> Lines::receive() {
  for (;;) {
    const std::string_view text{received_.data(), filled_};
    const std::size_t end = std::min(text.find('\n', searched_), filled_);
    if (end - line_ > longest_line_) {
      throw Error{"ERR_LINE_TOO_LONG",
                  fmt::format("a line has more than {} bytes, which is the limit", longest_line_)};
    }
    if (end < filled_) {
      const std::string_view line = text.substr(line_, end - line_);
      line_ = end + 1;
      searched_ = line_;
      return line;
    }
    if (!read_more()) return std::nullopt;
  }
}

bool Lines::read_more() {
  // Only the unfinished line is kept, at the front.
  filled_ -= line_;
  if (line_ > 0) std::copy_n(received_.data() + line_, filled_, received_.data());
  line_ = 0;
  searched_ = filled_;
  received_.resize(filled_ + kBytesInARead);
  if (filled_ == 0 && received_.capacity() > kLargestKeptBuffer) received_.shrink_to_fit();
  const std::size_t count = socket_.read(std::span{received_}.subspan(filled_), io::kNoDeadline, {}).value();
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

void Lines::hang_up(io::Deadline deadline) {
  has_sent_all_.wait_until(deadline);
  shutdown(descriptor_, SHUT_RDWR);
}

// It ends by being cancelled. Once the other side has gone, each write fails at once.
void Lines::keep_writing() {
  std::string batch;
  for (;;) {
    has_unsent_.wait(closing_.token());
    std::unique_lock lock{unsent_mutex_};
    has_unsent_.reset();
    batch.swap(unsent_);
    lock.unlock();
    socket_.write(batch, {}, kEndlessPatience, closing_.token());
    batch.clear();
    if (batch.capacity() > kLargestKeptBuffer) batch.shrink_to_fit();
    lock.lock();
    if (unsent_.empty()) has_sent_all_.set();
  }
}

}  // namespace ebb::rpc
