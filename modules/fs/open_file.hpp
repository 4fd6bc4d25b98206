// An open file or directory. Every call blocks, and those that can take long watch for cancellation.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <string>
#include <string_view>

#include "modules/fs/location.hpp"

namespace ebb::modules::fs {

/// The most that a call holds of one file in memory.
inline constexpr std::size_t kMaxFileBytes = std::size_t{256} << 20;

class OpenFile {
 public:
  /// Takes what open() has just returned, and throws for errno if that failed. `verb` is for messages.
  OpenFile(int fd, const Location& location, std::string_view verb);
  OpenFile(const OpenFile&) = delete;
  OpenFile& operator=(const OpenFile&) = delete;
  ~OpenFile();

  int fd() const { return fd_; }
  /// Throws for errno if `result` is negative.
  void check(std::int64_t result) const;
  /// Gives its size. A pipe or a device is refused, because no cancellation could end a wait for it.
  std::size_t require_regular() const;

  void read_blocks(const std::function<void(std::string_view block)>& take) const;
  /// Throws ERR_FILE_TOO_LARGE past `limit` bytes.
  std::string read_all(std::size_t limit) const;
  /// Of a directory, without `.` and `..`.
  void read_names(const std::function<void(const std::string& name)>& take) const;

 private:
  int fd_;
  const Location& location_;
  std::string_view verb_;
};

OpenFile open_to_read(const Location& file);
/// Throws ERR_FILE_TOO_LARGE past kMaxFileBytes.
std::string read_file(const Location& file);
Error too_large(const Location& file, std::string_view verb, std::size_t limit = kMaxFileBytes);

void throw_if_cancelled();

}  // namespace ebb::modules::fs
