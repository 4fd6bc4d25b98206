#include "modules/shell/output_pipe.hpp"

#include <bit>
#include <cerrno>

#include <fcntl.h>
#include <unistd.h>

#include "ebb/text.hpp"

namespace ebb::modules::shell {
namespace {

constexpr std::size_t kPipeCapacity = std::size_t{64} << 10;

/// How many bytes at the end begin a character that they do not finish.
std::size_t unfinished_length(std::string_view bytes) {
  for (std::size_t length = 1; length < 4 && length <= bytes.size(); ++length) {
    // A first byte has as many leading ones as its character has bytes, and a later byte has one.
    const std::size_t ones = std::countl_one(static_cast<unsigned char>(bytes[bytes.size() - length]));
    if (ones != 1) return ones > length ? length : 0;
  }
  return 0;
}

}  // namespace

OutputPipe::OutputPipe() { io::check_system_call(fcntl(read_end(), F_SETFL, O_NONBLOCK), "fcntl"); }

std::string OutputPipe::read_text() {
  if (has_ended_) return {};
  std::string block(kPipeCapacity, '\0');
  const int count = static_cast<int>(read(read_end(), block.data(), block.size()));
  if (count < 0 && errno == EAGAIN) return {};
  has_ended_ = io::check_system_call(count, "read a command's output") == 0;

  std::string bytes = std::exchange(unfinished_, {}).append(block, 0, count);
  const std::size_t whole = bytes.size() - (has_ended_ ? 0 : unfinished_length(bytes));
  unfinished_ = bytes.substr(whole);
  bytes.resize(whole);
  return repair_utf8(bytes);
}

bool OutputPipe::has_writer() const {
  pollfd entry{.fd = read_end()};
  poll(&entry, 1, 0);
  return (entry.revents & POLLHUP) == 0;
}

}  // namespace ebb::modules::shell
