#include "mcp/standard_streams.hpp"

#include <atomic>

#include <fcntl.h>
#include <unistd.h>

#include "ebb/error.hpp"
#include "mcp/message.hpp"
#include "value/text.hpp"

namespace ebb::mcp {
namespace {

io::Descriptor duplicate_of(int descriptor) {
  return io::Descriptor{io::check_system_call(fcntl(descriptor, F_DUPFD_CLOEXEC, 0), "fcntl")};
}

io::Descriptor empty_input() {
  return io::Descriptor{io::check_system_call(open("/dev/null", O_RDONLY | O_CLOEXEC), "open /dev/null")};
}

int claim_standard_input() {
  static std::atomic_flag is_taken;
  if (is_taken.test_and_set()) {
    throw Error{"ERR_MCP_STDIO_TAKEN", "only one MCP server can use the standard streams of a process"};
  }
  return STDIN_FILENO;
}

}  // namespace

StandardStreams::Taken::Taken(int stream, int stand_in)
    : descriptor_{duplicate_of(stream)}, flags_{fcntl(stream, F_GETFL)} {
  io::check_system_call(dup2(stand_in, stream), "dup2");
}

StandardStreams::Taken::~Taken() { fcntl(descriptor_.get(), F_SETFL, flags_); }

io::Descriptor StandardStreams::Taken::duplicate() const { return duplicate_of(descriptor_.get()); }

StandardStreams::StandardStreams()
    : input_{claim_standard_input(), empty_input().get()},
      output_{STDOUT_FILENO, STDERR_FILENO},
      lines_{input_.duplicate(), output_.duplicate(), kLongestMessage} {}

std::optional<std::string_view> StandardStreams::receive(const CancellationToken& cancellation) {
  while (const std::optional<std::string_view> line = receive_any_line(cancellation)) {
    if (const std::string_view text = trim(without_byte_order_mark(*line)); !text.empty()) return text;
  }
  return std::nullopt;
}

std::optional<std::string_view> StandardStreams::receive_any_line(const CancellationToken& cancellation) {
  while (!has_ended_) {
    try {
      if (const std::optional<std::string_view> line = lines_.receive(cancellation)) return line;
      has_ended_ = true;
      return lines_.take_unfinished_line();
    } catch (const Error& error) {
      if (error.code() != "ERR_LINE_TOO_LONG") throw;
      send(Message::failure(nullptr, {rpc::kInvalidRequest, error.message()}).text(), cancellation);
    }
  }
  return std::nullopt;
}

void StandardStreams::send(std::string_view line, const CancellationToken& cancellation) {
  lines_.send(line);
  lines_.wait_for_room(cancellation);
}

bool StandardStreams::flush(io::Deadline deadline, const CancellationToken& cancellation) {
  return lines_.flush(deadline, cancellation);
}

}  // namespace ebb::mcp
