// Finding what a directory holds. It blocks, and watches for cancellation.
#pragma once

#include <cstdint>
#include <functional>
#include <set>
#include <string>
#include <vector>

#include "modules/fs/location.hpp"

namespace ebb::modules::fs {

inline constexpr std::size_t kMaxEntries = 1'000'000;

struct Entry {
  enum class Type : std::uint8_t { File, Directory, Other };

  /// From the directory that was walked.
  std::string path;
  Type type = Type::Other;
  std::int64_t size = 0;
};

struct Walk {
  bool recursive = false;
  /// Names to pass over at any depth.
  std::set<std::string, std::less<>> excluded{};
};

/// Sorted by the bytes of their names, with what a directory holds straight after it.
/// A link is of the type Other, and is not followed.
/// Throws ERR_TOO_MANY_FILES past kMaxEntries.
std::vector<Entry> entries_of(const Location& root, const Walk& walk);
Error too_many_entries(const Location& directory, std::string_view verb);

}  // namespace ebb::modules::fs
