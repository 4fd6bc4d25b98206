#include "modules/fs/walk.hpp"

#include <algorithm>
#include <cerrno>

#include <fcntl.h>
#include <sys/stat.h>

#include "modules/fs/open_file.hpp"

namespace ebb::modules::fs {
namespace {

Entry::Type type_of(const struct stat& status) {
  if (S_ISREG(status.st_mode)) return Entry::Type::File;
  return S_ISDIR(status.st_mode) ? Entry::Type::Directory : Entry::Type::Other;
}

void add_entries(const Location& directory, const std::string& prefix, const Walk& walk,
                 std::vector<Entry>& entries) {
  const OpenFile opened{open(directory.path.c_str(), O_RDONLY | O_CLOEXEC | O_DIRECTORY), directory, "list"};
  opened.read_names([&](const std::string& name) {
    if (walk.excluded.contains(name)) return;
    struct stat status{};
    const int result = fstatat(opened.fd(), name.c_str(), &status, AT_SYMLINK_NOFOLLOW);
    if (result < 0 && errno == ENOENT) return;  // removed since it was named
    opened.check(result);
    if (entries.size() == kMaxEntries) throw too_many_entries(directory, "list");
    entries.push_back({prefix + name, type_of(status), status.st_size});
  });
}

bool precedes_in_tree(std::string_view left, std::string_view right) {
  const auto rank = [](unsigned char byte) { return byte == '/' ? 0 : byte; };
  return std::ranges::lexicographical_compare(left, right, {}, rank, rank);
}

}  // namespace

std::vector<Entry> entries_of(const Location& root, const Walk& walk) {
  std::vector<Entry> entries;
  add_entries(root, "", walk, entries);
  // By index, because the list grows as it is read.
  for (std::size_t next = 0; walk.recursive && next < entries.size(); ++next) {
    if (entries[next].type != Entry::Type::Directory) continue;
    add_entries(root.child(entries[next].path), entries[next].path + "/", walk, entries);
  }
  std::ranges::sort(entries, precedes_in_tree, &Entry::path);
  return entries;
}

Error too_many_entries(const Location& directory, std::string_view verb) {
  return directory.error("ERR_TOO_MANY_FILES", verb, "one call takes at most a million entries");
}

}  // namespace ebb::modules::fs
