// A controller in a file beside its kind's manifest: `pkg:telo/local/FORMAT?path=FILE#EXPORT`.
#pragma once

#include <filesystem>
#include <optional>
#include <string>

#include "kernel/hosts/launch.hpp"
#include "manifest/graph.hpp"

namespace ebb::kernel::hosts {

/// True if the kind lists such a controller, in a format that we run.
bool names_controller_file(const manifest::Kind& kind);

struct ControllerFile {
  /// The first that the kind lists. Throws ERR_CONTROLLER_NOT_FOUND if its URL is wrong.
  static ControllerFile of(const manifest::Kind& kind);

  /// Throws ERR_CONTROLLER_NOT_FOUND or ERR_RUNTIME_MISSING, with the way out.
  void require_startable(const io::Environment& environment) const;
  /// Throws the same.
  Launch launch(const io::Environment& environment) const;

  /// Null for an executable.
  const Interpreter* interpreter = nullptr;
  /// Absolute.
  std::filesystem::path path;
  std::optional<std::string> export_name;
};

}  // namespace ebb::kernel::hosts
