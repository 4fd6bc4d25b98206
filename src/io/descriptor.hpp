// File descriptors: owning one, and waiting until one is ready.
#pragma once

#include <span>
#include <utility>

#include <poll.h>

#include "ebb/cancellation.hpp"
#include "io/clock.hpp"

namespace ebb::io {

/// Closes its descriptor when destroyed.
class Descriptor {
 public:
  Descriptor() = default;
  explicit Descriptor(int fd) : fd_{fd} {}
  Descriptor(Descriptor&& other) noexcept : fd_{std::exchange(other.fd_, -1)} {}
  Descriptor& operator=(Descriptor other) noexcept {
    std::swap(fd_, other.fd_);
    return *this;
  }
  ~Descriptor();

  int get() const { return fd_; }
  explicit operator bool() const { return fd_ >= 0; }

 private:
  int fd_ = -1;
};

/// Returns `result`, unless it is negative: then throws std::system_error for errno, naming `call`.
int check_system_call(int result, const char* call);

enum class Interest { Read, Write, ReadOrWrite };

/// Waits until a read or write of `fd` would not block, which includes its end and an error. A regular file
/// is always ready. `fd` must stay open meanwhile. For cancellation and the deadline see io/fiber.hpp.
bool wait_ready(int fd, Interest interest, Deadline deadline = kNoDeadline,
                const CancellationToken& cancellation = {});
/// The same for the first of several, given and answered as for poll(2).
bool wait_any(std::span<pollfd> descriptors, Deadline deadline, const CancellationToken& cancellation);

}  // namespace ebb::io
