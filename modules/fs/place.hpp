// A name in a directory that was reached without following a link, and what is there. Every call blocks.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <sys/stat.h>

#include "modules/fs/location.hpp"
#include "modules/fs/open_file.hpp"

namespace ebb::modules::fs {

/// What an undo compares.
struct PathState {
  static constexpr std::string_view kAbsent = "absent";
  static constexpr std::string_view kFile = "file";
  static constexpr std::string_view kDirectory = "directory";
  static constexpr std::string_view kOther = "other";

  std::string type{kAbsent};
  mode_t mode = 0;
  /// Of a file's content.
  std::string hash{};

  static PathState from(const Value& fields);
  Map fields() const;
  bool operator==(const PathState&) const = default;
};

/// It holds its directory open, so a link that is put in the way later leads nothing elsewhere.
class Place {
 public:
  /// `verb` is for messages.
  Place(Location location, std::string_view verb);
  Place(const Place&) = delete;
  Place& operator=(const Place&) = delete;

  const Location& location() const { return location_; }
  /// False if its directory is missing, or a link or a file is in the way.
  bool is_reachable() const { return directory_.has_value(); }
  /// These two are as the *at() calls take them, for a place that is reachable.
  int directory() const { return directory_->fd(); }
  const char* name() const { return name_.c_str(); }

  /// Nothing if it is absent or not reachable.
  std::optional<struct stat> status() const;
  /// It is `other` also where something is in the way.
  PathState state_without_hash() const;
  PathState state() const;
  OpenFile open_to_read() const;
  /// Of the directory that is here; of the one that holds this place.
  std::vector<std::string> names_inside() const;
  std::vector<std::string> names_beside() const;
  /// A hash of all that is here and below: names, modes, sizes, links' targets, and 16 MiB of content.
  std::string fingerprint() const;

 private:
  Location location_;
  std::string_view verb_;
  std::string name_;
  std::optional<OpenFile> directory_;
  bool is_blocked_ = false;
};

}  // namespace ebb::modules::fs
