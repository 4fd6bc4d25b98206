#include "manifest/files.hpp"

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstdio>
#include <memory>
#include <set>
#include <system_error>

#include <fmt/format.h>
#include <fnmatch.h>

#include "ebb/error.hpp"
#include "manifest/load.hpp"

namespace ebb::manifest {
namespace {

namespace fs = std::filesystem;

Error unreadable_file(const fs::path& path, std::string_view reason) {
  return {"ERR_FILE_UNREADABLE", fmt::format("cannot read '{}': {}", path.string(), reason)};
}

fs::directory_iterator entries_of(const fs::path& directory) {
  std::error_code no_such_folder;
  return {directory.empty() ? "." : directory, no_such_folder};
}

void add_with_subfolders(const fs::path& directory, std::set<fs::path>& found) {
  if (!found.insert(directory).second) return;
  for (const auto& entry : entries_of(directory)) {
    const auto name = entry.path().filename();
    const bool skipped = name.native().starts_with('.') || name == "node_modules";
    if (!skipped && !entry.is_symlink() && entry.is_directory()) add_with_subfolders(directory / name, found);
  }
}

void add_matches(const fs::path& directory, const fs::path& segment, std::set<fs::path>& found) {
  for (const auto& entry : entries_of(directory)) {
    const auto name = entry.path().filename();
    if (fnmatch(segment.c_str(), name.c_str(), FNM_PERIOD) == 0) found.insert(directory / name);
  }
}

}  // namespace

std::string read_file(const fs::path& path) {
  const std::unique_ptr<std::FILE, int (*)(std::FILE*)> file{std::fopen(path.c_str(), "rbe"), std::fclose};
  if (!file) throw unreadable_file(path, std::generic_category().message(errno));
  std::string content;
  std::array<char, 8192> buffer;
  while (const auto count = std::fread(buffer.data(), 1, buffer.size(), file.get())) {
    content.append(buffer.data(), count);
    if (content.size() > kMaxFileBytes) {
      throw unreadable_file(path, fmt::format("it is larger than the limit of {} MiB", kMaxFileBytes >> 20));
    }
  }
  if (std::ferror(file.get())) throw unreadable_file(path, std::generic_category().message(errno));
  return content;
}

std::string normalise_text(std::string text) {
  constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";
  if (text.starts_with(kByteOrderMark)) text.erase(0, kByteOrderMark.size());
  if (text.find('\r') == std::string::npos) return text;
  std::string result;
  for (std::size_t i = 0; i < text.size(); ++i) {
    if (text[i] != '\r') {
      result += text[i];
    } else if (text[i + 1] != '\n') {
      result += '\n';
    }
  }
  return result;
}

bool looks_like_utf16(std::string_view bytes) {
  return bytes.starts_with("\xFF\xFE") || bytes.starts_with("\xFE\xFF") ||
         bytes.substr(0, 2).find('\0') != std::string_view::npos;
}

bool is_glob(std::string_view pattern) { return pattern.find_first_of("*?[") != std::string_view::npos; }

std::vector<fs::path> expand_glob(const fs::path& directory, std::string_view pattern) {
  fs::path segments{pattern};
  if (segments.filename() == "**") segments /= "*";
  std::set<fs::path> reached{directory};
  for (const auto& segment : segments) {
    std::set<fs::path> next;
    for (const auto& path : reached) {
      if (segment == "**") {
        add_with_subfolders(path, next);
      } else if (is_glob(segment.native())) {
        add_matches(path, segment, next);
      } else {
        next.insert(path / segment);
      }
    }
    reached = std::move(next);
  }
  std::vector<fs::path> files;
  for (const auto& path : reached) {
    std::error_code not_there;
    if (fs::is_regular_file(path, not_there)) files.push_back(path.lexically_normal());
  }
  return files;
}

}  // namespace ebb::manifest
