#include "modules/fs/change.hpp"

#include <cerrno>
#include <climits>
#include <cstdio>

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "modules/fs/open_file.hpp"
#include "modules/fs/sha256.hpp"

namespace ebb::modules::fs {
namespace {

constexpr int kToWrite = O_WRONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY;
constexpr int kAsDirectory = O_RDONLY | O_CLOEXEC | O_DIRECTORY;

bool means_absent(int number) { return number == ENOENT || number == ENOTDIR; }

/// So that a full disk refuses the write before the old content is touched. Not every file system can.
void reserve_space(const OpenFile& file, std::size_t size) {
  const int result = fallocate(file.fd(), FALLOC_FL_KEEP_SIZE, 0, static_cast<off_t>(size));
  if (errno == ENOSPC || errno == EDQUOT) file.check(result);
}

std::size_t write_some(const OpenFile& file, std::string_view bytes) {
  const ssize_t count = TEMP_FAILURE_RETRY(write(file.fd(), bytes.data(), bytes.size()));
  file.check(count);
  return count;
}

/// Only root may give a file away. One that stays ours must not run with our rights instead of its owner's.
void set_permissions(const OpenFile& file, const Permissions& permissions) {
  mode_t mode = permissions.mode;
  if (fchown(file.fd(), permissions.owner, -1) < 0) mode &= ~S_ISUID;
  if (fchown(file.fd(), -1, permissions.group) < 0) mode &= ~S_ISGID;
  file.check(fchmod(file.fd(), mode));
}

}  // namespace

void Change::attempt(const std::function<void(Change&)>& body) {
  attempt_change([&] {
    Change change;
    try {
      body(change);
      change.sync_directories();
    } catch (const Error& error) {
      if (change.has_altered_) throw;
      throw NothingChangedError{error.code(), error.message(), {.data = error.data()}};
    }
  });
}

void Change::write_file(const Location& file, std::string_view bytes) {
  throw_if_cancelled();
  const bool is_new = access(file.path.c_str(), F_OK) != 0;
  const OpenFile opened{open(file.path.c_str(), kToWrite | O_CREAT, 0666), file, "write"};
  if (is_new) note_altered_entry(file);
  const std::size_t old_size = opened.require_regular();
  if (bytes.size() > old_size) reserve_space(opened, bytes.size());
  // From here it is not cancelled: half a file is worse than a late answer.
  for (std::string_view left = bytes; !left.empty();) {
    left.remove_prefix(write_some(opened, left));
    has_altered_ = true;
  }
  opened.check(ftruncate(opened.fd(), static_cast<off_t>(bytes.size())));
  has_altered_ = true;
  if (must_sync_) opened.check(fdatasync(opened.fd()));
}

bool Change::try_make_directory(const Location& directory) {
  if (mkdir(directory.path.c_str(), 0777) < 0) return false;
  note_altered_entry(directory);
  return true;
}

void Change::make_directory(const Location& directory) {
  if (!try_make_directory(directory)) throw directory.system_error("create", errno);
}

bool Change::make_directories(const Location& directory) {
  if (try_make_directory(directory)) return true;
  if (errno == ENOENT) {
    make_directories(directory.parent());
    if (try_make_directory(directory)) return true;
  }
  const int number = errno;
  std::error_code ignored;
  if (std::filesystem::is_directory(directory.path, ignored)) return false;
  throw directory.system_error("create the directories of", number);
}

bool Change::remove_file(const Location& file) {
  if (unlink(file.path.c_str()) < 0) {
    if (means_absent(errno)) return false;
    throw file.system_error("remove", errno);
  }
  note_altered_entry(file);
  return true;
}

bool Change::remove_tree(const Location& root) {
  throw_if_cancelled();
  if (!remove_tree_at(AT_FDCWD, root.path, root)) return false;
  note_altered_entry(root);
  return true;
}

bool Change::remove_tree_at(int parent, const std::string& name, const Location& root) {
  int result = unlinkat(parent, name.c_str(), 0);
  if (result < 0 && errno == EISDIR) {
    empty_directory_at(parent, name, root);
    result = unlinkat(parent, name.c_str(), AT_REMOVEDIR);
  }
  if (result < 0 && means_absent(errno)) return false;
  if (result < 0) throw root.system_error("remove", errno);
  has_altered_ = true;
  return true;
}

// By descriptors, so that a directory that becomes a link meanwhile cannot lead the removal out of the tree.
void Change::empty_directory_at(int parent, const std::string& name, const Location& root) {
  if (root.path.native().size() >= PATH_MAX)
    throw root.system_error("remove", ENAMETOOLONG);  // bounds the stack
  const OpenFile directory{openat(parent, name.c_str(), kAsDirectory | O_NOFOLLOW), root, "remove"};
  directory.read_names(
      [&](const std::string& inner) { remove_tree_at(directory.fd(), inner, root.child(inner)); });
}

void Change::replace_file(const Place& place, std::string_view bytes, const Permissions& permissions) {
  // Always the same name, so that a repeat clears away the draft of a process that was killed.
  const std::string draft = ".ebb-" + Sha256{}.add(place.name()).hex().substr(0, 32);
  const int directory = place.directory();
  unlinkat(directory, draft.c_str(), 0);
  const OpenFile opened{openat(directory, draft.c_str(), kToWrite | O_CREAT | O_EXCL, 0600), place.location(),
                        "write"};
  try {
    while (!bytes.empty()) bytes.remove_prefix(write_some(opened, bytes));
    set_permissions(opened, permissions);
    opened.check(fsync(opened.fd()));
    opened.check(renameat(directory, draft.c_str(), directory, place.name()));
  } catch (const Error&) {
    unlinkat(directory, draft.c_str(), 0);
    throw;
  }
  note_altered_entry(place.location());
}

void Change::make_directory(const Place& place, const Permissions& permissions) {
  if (mkdirat(place.directory(), place.name(), 0700) < 0)
    throw place.location().system_error("create", errno);
  note_altered_entry(place.location());
  set_permissions(place.open_to_read(), permissions);
}

void Change::move(const Place& from, const Place& to) {
  int result = renameat2(from.directory(), from.name(), to.directory(), to.name(), RENAME_NOREPLACE);
  // NFS and some others lack the flag.
  if (result < 0 && errno == EINVAL && !to.status())
    result = renameat(from.directory(), from.name(), to.directory(), to.name());
  if (result < 0) throw from.location().system_error("move", errno);
  note_altered_entry(from.location());
  note_altered_entry(to.location());
}

void Change::remove(const Place& place) {
  int result = unlinkat(place.directory(), place.name(), 0);
  if (result < 0 && errno == EISDIR) result = unlinkat(place.directory(), place.name(), AT_REMOVEDIR);
  if (result < 0 && errno == ENOENT) return;
  if (result < 0) throw place.location().system_error("remove", errno);
  note_altered_entry(place.location());
}

void Change::note_altered_entry(const Location& entry) {
  has_altered_ = true;
  if (must_sync_) unsynced_directories_.try_emplace(entry.path.parent_path(), entry.parent());
}

void Change::sync_directories() const {
  for (const auto& [path, directory] : unsynced_directories_) {
    const int fd = open(path.c_str(), kAsDirectory);
    // This very change may have removed it since, and a drop box may be written but not opened.
    if (fd < 0 && (means_absent(errno) || errno == EACCES)) continue;
    const OpenFile opened{fd, directory, "sync the directory of"};
    opened.check(fsync(opened.fd()));
  }
}

}  // namespace ebb::modules::fs
