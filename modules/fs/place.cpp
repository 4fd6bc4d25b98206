#include "modules/fs/place.hpp"

#include <algorithm>
#include <cerrno>
#include <climits>

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include "modules/fs/sha256.hpp"
#include "modules/fs/walk.hpp"

namespace ebb::modules::fs {
namespace {

constexpr int kToPassThrough = O_PATH | O_CLOEXEC | O_DIRECTORY | O_NOFOLLOW;
constexpr int kToReadNoLink = O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY | O_NOFOLLOW;

std::vector<std::string> sorted_names(const OpenFile& directory) {
  std::vector<std::string> names;
  directory.read_names([&](const std::string& name) { names.push_back(name); });
  std::ranges::sort(names);
  return names;
}

class Fingerprint {
 public:
  explicit Fingerprint(std::string_view verb) : verb_{verb} {}

  void add(int directory, const std::string& name, const Location& location) {
    if (++entries_ > kMaxEntries) throw too_many_entries(location, verb_);
    if (location.path.native().size() >= PATH_MAX)
      throw location.system_error(verb_, ENAMETOOLONG);  // bounds the stack
    struct stat status{};
    if (fstatat(directory, name.c_str(), &status, AT_SYMLINK_NOFOLLOW) < 0)
      throw location.system_error(verb_, errno);
    const bool is_directory = S_ISDIR(status.st_mode);
    hash_.add(fmt::format("{:o} {} ", status.st_mode, is_directory ? 0 : status.st_size));

    if (S_ISLNK(status.st_mode)) {
      std::string target(status.st_size, '\0');
      if (readlinkat(directory, name.c_str(), target.data(), target.size()) > 0) hash_.add(target);
    }
    const bool is_within_budget = S_ISREG(status.st_mode) && status.st_size <= bytes_left_;
    if (!is_directory && !is_within_budget) return;
    const int fd = openat(directory, name.c_str(), kToReadNoLink);
    if (fd < 0 && errno == EACCES) return;  // what cannot be read can still be moved
    const OpenFile opened{fd, location, verb_};
    if (is_directory) return add_entries(opened, location);
    bytes_left_ -= status.st_size;
    hash_.add(opened);
  }

  std::string hex() { return hash_.hex(); }

 private:
  void add_entries(const OpenFile& directory, const Location& location) {
    for (const std::string& name : sorted_names(directory)) {
      hash_.add(name).add("/");
      add(directory.fd(), name, location.child(name));
    }
    hash_.add("/");
  }

  std::string_view verb_;
  Sha256 hash_;
  std::size_t entries_ = 0;
  off_t bytes_left_ = off_t{16} << 20;
};

}  // namespace

PathState PathState::from(const Value& fields) {
  return {std::string{fields["type"].as_string()}, static_cast<mode_t>(fields["mode"].as_int()),
          std::string{fields["hash"].as_string()}};
}

Map PathState::fields() const { return {{"type", type}, {"mode", mode}, {"hash", hash}}; }

Place::Place(Location location, std::string_view verb)
    : location_{std::move(location)},
      verb_{verb},
      name_{location_.path.has_filename() ? location_.path.filename() : "."} {
  for (const std::filesystem::path& part : location_.path.parent_path()) {
    const int fd = openat(directory_ ? directory_->fd() : AT_FDCWD, part.c_str(), kToPassThrough);
    const int number = errno;
    directory_.reset();
    if (fd < 0) {
      is_blocked_ = number == ENOTDIR || number == ELOOP;
      if (is_blocked_ || number == ENOENT) return;
      throw location_.system_error(verb_, number);
    }
    directory_.emplace(fd, location_, verb_);
  }
}

std::optional<struct stat> Place::status() const {
  if (!is_reachable()) return std::nullopt;
  struct stat status{};
  if (fstatat(directory(), name(), &status, AT_SYMLINK_NOFOLLOW) == 0) return status;
  if (errno == ENOENT || errno == ENAMETOOLONG) return std::nullopt;
  throw location_.system_error(verb_, errno);
}

PathState Place::state_without_hash() const {
  const std::optional<struct stat> found = status();
  if (!found) return {std::string{is_blocked_ ? PathState::kOther : PathState::kAbsent}};
  if (!S_ISREG(found->st_mode) && !S_ISDIR(found->st_mode)) return {std::string{PathState::kOther}};
  return {std::string{S_ISREG(found->st_mode) ? PathState::kFile : PathState::kDirectory},
          found->st_mode & ALLPERMS};
}

PathState Place::state() const {
  PathState state = state_without_hash();
  if (state.type == PathState::kFile) state.hash = Sha256{}.add(open_to_read()).hex();
  return state;
}

OpenFile Place::open_to_read() const {
  return {openat(directory(), name(), kToReadNoLink), location_, verb_};
}

std::vector<std::string> Place::names_inside() const { return sorted_names(open_to_read()); }

std::vector<std::string> Place::names_beside() const {
  if (!is_reachable()) return {};
  return sorted_names({openat(directory(), ".", kToReadNoLink), location_, verb_});
}

std::string Place::fingerprint() const {
  Fingerprint fingerprint{verb_};
  fingerprint.add(directory(), name_, location_);
  return fingerprint.hex();
}

}  // namespace ebb::modules::fs
