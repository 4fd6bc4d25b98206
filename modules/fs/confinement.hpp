// Finding where a path leads, if that is inside given directories. It blocks.
#pragma once

#include <filesystem>
#include <string_view>
#include <vector>

#include "modules/fs/location.hpp"

namespace ebb::modules::fs {

class Confinement {
 public:
  /// Links in `directories` are not followed, so one that is replaced by a link admits nothing.
  Confinement(const WorkingDirectory& cwd, const List& directories);

  /// With `~`, `..` and then links resolved, as far as it exists. Throws ERR_PATH_OUTSIDE.
  Location resolve(std::string_view path) const;

 private:
  Location locate(std::string_view path) const;
  bool admits(const Location& location) const;
  void require_inside(const Location& location) const;
  void require_its_directory(const Location& location) const;

  const WorkingDirectory& cwd_;
  std::vector<std::filesystem::path> directories_;
};

}  // namespace ebb::modules::fs
