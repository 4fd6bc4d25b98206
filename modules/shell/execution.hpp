// One command, from its start to its end.
#pragma once

#include <array>
#include <atomic>
#include <chrono>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "ebb/log.hpp"
#include "io/child.hpp"
#include "modules/shell/local_host.hpp"
#include "modules/shell/output_pipe.hpp"

namespace ebb::modules::shell {

struct Printed {
  enum class Channel : std::uint8_t { Output, Error };

  Channel channel;
  std::string text;
};

/// Destroying it kills what is left of the command. It may outlive its host. The current context cancels its
/// waits, and its errors hold nothing of the command line.
class Execution {
 public:
  /// Starts the command, which blocks. If it throws, nothing has run.
  Execution(const LocalHost& host, const Value& inputs, Logger log);

  /// Waits for the next text. Nothing once no more can come. The command waits while nobody calls this.
  std::optional<Printed> read();
  /// Call it after read() has given nothing. Throws ERR_COMMAND_TIMEOUT.
  io::Exit finish();

 private:
  void kill_at_deadline();
  std::optional<Printed> read_now();
  std::vector<pollfd> open_pipes() const;

  Logger log_;
  std::string command_line_;
  std::chrono::milliseconds timeout_{};
  io::Deadline deadline_ = io::kNoDeadline;

  /// In the order of Printed::Channel.
  std::array<OutputPipe, 2> pipes_;
  std::size_t next_pipe_ = 0;
  std::optional<io::Child> child_;

  /// The deadline found it still able to print. One that had ended is not late, however late it is read.
  std::atomic<bool> is_overdue_ = false;
  CancellationSource timer_;
  std::optional<CancellationCallback> on_deadline_;  // last, so that it ends before the members that it uses
};

}  // namespace ebb::modules::shell
