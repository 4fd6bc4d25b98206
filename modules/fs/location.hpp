// Where a call's paths lead, and the errors that name them.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>

#include "ebb/config.hpp"
#include "ebb/work.hpp"

namespace ebb::modules::fs {

struct Location {
  /// Absolute, without `.` or `..`.
  std::filesystem::path path;
  /// As its author spelled it, which is how a secret inside it is recognised.
  std::string written;

  /// For a path that an earlier call gave. Throws ERR_INVALID_INPUT for any that is not absolute.
  static Location of_absolute(const Value& path);

  Location child(const std::string& name) const;
  Location parent() const;

  /// "Cannot VERB 'PATH': PROBLEM", with secrets censored.
  Error error(std::string code, std::string_view verb, std::string_view problem, Value data = {}) const;
  /// ERR_FILE_SYSTEM for an errno.
  Error system_error(std::string_view verb, int number) const;
};

/// A resource's `cwd`.
class WorkingDirectory {
 public:
  explicit WorkingDirectory(const Config& config);

  /// A null `path` is the directory itself. Throws ERR_INVALID_INPUT for one that the system cannot take.
  Location locate(const Value& path) const;
  /// What locate() takes to get there again.
  std::string relative(const Location& location) const;

 private:
  Location base_;
};

/// Keeps this process's calls on one path from overlapping, so that none sees or makes half a write.
/// Hold only one at a time, and only inside run_blocking().
Mutex& turn_at(const Location& file);

}  // namespace ebb::modules::fs
