// This process's own standard input and output, as the way to the MCP client that started it.
#pragma once

#include <optional>
#include <string_view>

#include "rpc/lines.hpp"

namespace ebb::mcp {

/// They may be pipes, sockets, files or a terminal. Make, read and destroy it on fibers of one loop.
class StandardStreams {
 public:
  /// Takes both for good: to the rest of the process, standard input is empty from now on, and standard
  /// output leads to standard error. Throws ERR_MCP_STDIO_TAKEN if they were taken before.
  StandardStreams();

  /// The next line that is not blank, which lasts until the next call; nothing at the end of the input. It
  /// answers a line longer than kLongestMessage with an error, and goes on. One fiber at a time may call it.
  std::optional<std::string_view> receive(const CancellationToken& cancellation = {});
  /// Queues the line, and then waits while the client has much to read. Cancellation only ends that wait.
  /// Once the client has gone, lines are dropped. Any thread may call it.
  void send(std::string_view line, const CancellationToken& cancellation = {});
  /// That wait alone, for a reader that should take no more work meanwhile.
  void wait_for_room(const CancellationToken& cancellation) { lines_.wait_for_room(cancellation); }
  /// Waits until all is written, or the client has gone. False at the deadline. The destructor does not wait.
  bool flush(io::Deadline deadline, const CancellationToken& cancellation = {});

 private:
  /// Puts a stream's flags back as it found them, since a shell may share them.
  class Taken {
   public:
    Taken(int stream, int stand_in);
    ~Taken();
    io::Descriptor duplicate() const;

   private:
    io::Descriptor descriptor_;
    int flags_;
  };

  std::optional<std::string_view> receive_any_line(const CancellationToken& cancellation);

  Taken input_;
  Taken output_;
  rpc::Lines lines_;
  bool has_ended_ = false;
};

}  // namespace ebb::mcp
