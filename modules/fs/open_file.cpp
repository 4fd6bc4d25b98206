#include "modules/fs/open_file.hpp"

#include <cerrno>
#include <memory>

#include <dirent.h>
#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

namespace ebb::modules::fs {

OpenFile::OpenFile(int fd, const Location& location, std::string_view verb)
    : fd_{fd}, location_{location}, verb_{verb} {
  check(fd);
}

OpenFile::~OpenFile() { close(fd_); }

void OpenFile::check(std::int64_t result) const {
  if (result < 0) throw location_.system_error(verb_, errno);
}

std::size_t OpenFile::require_regular() const {
  struct stat status{};
  check(fstat(fd_, &status));
  if (S_ISDIR(status.st_mode)) throw location_.system_error(verb_, EISDIR);
  if (!S_ISREG(status.st_mode)) {
    throw location_.error("ERR_FILE_SYSTEM", verb_, "it is a pipe or a device, not a regular file (EINVAL)",
                          Map{{"errno", "EINVAL"}});
  }
  return status.st_size;
}

void OpenFile::read_blocks(const std::function<void(std::string_view)>& take) const {
  std::string block(std::size_t{64} << 10, '\0');
  while (const ssize_t count = TEMP_FAILURE_RETRY(read(fd_, block.data(), block.size()))) {
    check(count);
    throw_if_cancelled();
    take(std::string_view{block}.substr(0, count));
  }
}

std::string OpenFile::read_all(std::size_t limit) const {
  const std::size_t size = require_regular();
  if (size > limit) throw too_large(location_, verb_, limit);
  std::string bytes;
  bytes.reserve(size);
  // It may grow meanwhile, and the files of /proc claim to be empty.
  read_blocks([&](std::string_view block) {
    if (bytes.size() + block.size() > limit) throw too_large(location_, verb_, limit);
    bytes += block;
  });
  return bytes;
}

void OpenFile::read_names(const std::function<void(const std::string&)>& take) const {
  const auto close_stream = [](DIR* stream) { closedir(stream); };
  const int copy = fcntl(fd_, F_DUPFD_CLOEXEC, 0);
  check(copy);
  const std::unique_ptr<DIR, decltype(close_stream)> stream{fdopendir(copy), close_stream};
  if (!stream) {
    const int number = errno;
    close(copy);
    throw location_.system_error(verb_, number);
  }
  while (true) {
    throw_if_cancelled();
    errno = 0;
    const dirent* entry = readdir(stream.get());
    if (!entry) break;
    const std::string name = entry->d_name;
    if (name != "." && name != "..") take(name);
  }
  if (errno != 0) throw location_.system_error(verb_, errno);
}

OpenFile open_to_read(const Location& file) {
  return {open(file.path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY), file, "read"};
}

std::string read_file(const Location& file) { return open_to_read(file).read_all(kMaxFileBytes); }

Error too_large(const Location& file, std::string_view verb, std::size_t limit) {
  return file.error("ERR_FILE_TOO_LARGE", verb,
                    fmt::format("it is too large; the limit is {} MiB", limit >> 20));
}

void throw_if_cancelled() { InvokeContext::current().cancellation().throw_if_cancelled(); }

}  // namespace ebb::modules::fs
