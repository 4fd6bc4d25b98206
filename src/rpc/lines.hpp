// Lines of text in both directions. Any thread may send, and wait for that; the rest is for the fibers of one
// loop.
#pragma once

#include <cstddef>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>

#include "io/fiber.hpp"
#include "io/socket.hpp"
#include "io/sync.hpp"

namespace ebb::rpc {

class Lines {
 public:
  /// Takes a connected stream socket. Call it on a fiber.
  Lines(io::Descriptor socket, std::size_t longest_line);
  /// The same with a descriptor for each direction, of any kind. It makes both non-blocking.
  Lines(io::Descriptor input, io::Descriptor output, std::size_t longest_line);
  /// Drops what is not sent yet.
  ~Lines();

  /// The next line, which lasts until the next call, or nothing at the end. Throws ERR_LINE_TOO_LONG, and the
  /// next call then skips the rest of that line. One fiber at a time may call it.
  std::optional<std::string_view> receive(const CancellationToken& cancellation = {});
  /// At the end, takes what came after the last line break.
  std::string_view take_unfinished_line();
  /// It does not wait: the lines of one turn of the loop share a write. `line` has no line break.
  void send(std::string_view line);
  /// The bytes that wait behind the write in hand.
  std::size_t backlog();
  /// Waits while much is unsent. It returns, and does not throw, when the token is cancelled.
  void wait_for_room(const CancellationToken& cancellation);
  /// Waits until all is sent, or the other side has gone. False at the deadline.
  bool flush(io::Deadline deadline, const CancellationToken& cancellation = {});
  /// Flushes, and then shuts a socket down, so that the other side's writes fail.
  void hang_up(io::Deadline deadline);

 private:
  bool read_more(const CancellationToken& cancellation);
  void keep_writing();

  int descriptor_;
  io::Socket input_;
  /// Nothing if `input_` serves both directions.
  std::optional<io::Socket> output_;
  std::size_t longest_line_;

  std::string received_;
  // Offsets in it: the next line, how far that is known to have no end, and the end of what was read.
  std::size_t line_ = 0;
  std::size_t searched_ = 0;
  std::size_t filled_ = 0;
  bool is_skipping_ = false;

  std::mutex unsent_mutex_;
  std::string unsent_;
  io::WaitQueue waiting_for_room_;
  io::Event has_unsent_;
  io::Event has_sent_all_;
  CancellationSource closing_;
  io::Task writer_;
};

}  // namespace ebb::rpc
