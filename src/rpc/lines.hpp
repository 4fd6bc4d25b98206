// Lines of text over a socket, in both directions. Any thread may send; the rest is for the fibers of one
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
  /// Drops what is not sent yet.
  ~Lines();

  /// The next line, which lasts until the next call. Nothing at the end, where a line that was cut short is
  /// dropped. Throws ERR_LINE_TOO_LONG. One fiber at a time may call it.
  std::optional<std::string_view> receive();
  /// It does not wait: the lines of one turn of the loop share a write. `line` has no line break.
  void send(std::string_view line);
  /// Waits until all is sent, or the other side has gone, and then makes the other side's writes fail.
  void hang_up(io::Deadline deadline);

 private:
  bool read_more();
  void keep_writing();

  int descriptor_;
  io::Socket socket_;
  std::size_t longest_line_;

  std::string received_;
  // Offsets in it: the next line, how far that is known to have no end, and the end of what was read.
  std::size_t line_ = 0;
  std::size_t searched_ = 0;
  std::size_t filled_ = 0;

  std::mutex unsent_mutex_;
  std::string unsent_;
  io::Event has_unsent_;
  io::Event has_sent_all_;
  CancellationSource closing_;
  io::Task writer_;
};

}  // namespace ebb::rpc
