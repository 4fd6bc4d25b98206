// A connected stream socket, for the fibers of one loop. A pipe, a terminal or a file may stand in for it.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string_view>

#include <sys/types.h>

#include "ebb/cancellation.hpp"
#include "io/loop.hpp"

namespace ebb::io {

/// It stays in its loop's epoll set and remembers whether it is readable, so a request and its answer cost
/// one read and one write. One fiber may read while another writes. Waits are as in io/fiber.hpp.
class Socket final : EventSink {
 public:
  /// Must be called on a fiber, with a non-blocking descriptor. `on_hang_up` runs between fibers when the
  /// peer stops sending, and must not wait.
  explicit Socket(Descriptor descriptor, std::function<void()> on_hang_up = {});
  ~Socket();
  Socket(const Socket&) = delete;
  Socket& operator=(const Socket&) = delete;

  /// The number of bytes read: zero at the end or after a reset, nothing at the deadline.
  std::optional<std::size_t> read(std::span<char> buffer, Deadline deadline,
                                  const CancellationToken& cancellation);
  /// Sends `first`, then `second`. False if the peer is gone, or takes nothing for as long as `patience`.
  /// Only a pipe raises SIGPIPE.
  bool write(std::string_view first, std::string_view second, Clock::duration patience,
             const CancellationToken& cancellation);
  void stop_writing();
  bool has_hung_up() const { return hung_up_; }

 private:
  ssize_t read_some(std::span<char> buffer);
  ssize_t write_some(std::string_view first, std::string_view second);
  void on_events(std::uint32_t events) override;
  bool wait(Waiter*& slot, Deadline deadline, const CancellationToken& cancellation);
  void share_the_loop();

  Descriptor descriptor_;
  std::function<void()> on_hang_up_;
  Loop& loop_;
  Waiter* reader_ = nullptr;
  Waiter* writer_ = nullptr;
  /// Until a call finds otherwise: asking would cost each connection a system call.
  bool is_socket_ = true;
  bool readable_ = true;
  bool hung_up_ = false;
  int calls_without_waiting_ = 0;
};

}  // namespace ebb::io
