// The entries of one run that a replay still needs, by path. docs/journal-format.md describes them.
#pragma once

#include <cstdint>
#include <map>
#include <ranges>
#include <string>
#include <string_view>

#include "ebb/value.hpp"

namespace ebb::modules::durable_local {

struct Recorded {
  /// For decode_from_journal().
  Value bytes;
  /// When it was made, in epoch microseconds that rise within a run. Zero in format 1.
  std::int64_t at = 0;
};
using History = std::map<std::string, Recorded, std::less<>>;

/// The path of the note that Local.Resume leaves begins with this.
inline constexpr std::string_view kOverridePath = "override/";
/// The same for the note of a retry. It lists the finished calls that it `repeats`.
inline constexpr std::string_view kRetryPath = "retry/";
/// The same for the note of a region that is repeated whole.
inline constexpr std::string_view kCollapsedPath = "collapsed/";

inline bool is_under(std::string_view path, std::string_view outer) {
  return path.starts_with(outer) && (path.size() == outer.size() || path[outer.size()] == '/');
}

/// The part of a map by path that is below `path`, without its own.
template <class ByPath>
auto entries_inside(ByPath& entries, const std::string& path) {
  constexpr char kAfterSlash = '/' + 1;
  return std::ranges::subrange{entries.lower_bound(path + '/'), entries.lower_bound(path + kAfterSlash)};
}

/// `prefix` is one such as kRetryPath.
inline auto notes_of(const History& history, std::string_view prefix) {
  return entries_inside(history, std::string{prefix.substr(0, prefix.find('/'))});
}

inline std::string_view last_label(std::string_view path) { return path.substr(path.rfind('/') + 1); }

/// False for an entry that a replay may leave unread although the steps are unchanged: a note, or a delivery
/// that came as its wait was given up.
inline bool must_be_replayed(std::string_view path) {
  const std::string_view label = last_label(path);
  return is_under(path, "steps") && label != "delivery" && !label.starts_with("~deadline") &&
         !label.starts_with("~turn") && !label.starts_with("~done");
}

}  // namespace ebb::modules::durable_local
