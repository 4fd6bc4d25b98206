// Sends a file, with its media type and validators, honouring conditions and a range.
#pragma once

#include <string>
#include <string_view>

#include <sys/stat.h>

#include "io/descriptor.hpp"
#include "modules/http-server/visit.hpp"

namespace ebb::modules::http_server {

struct OpenFile {
  io::Descriptor descriptor;
  /// Its extension decides the media type.
  std::string name;
  struct stat status{};
};

/// An empty `cache_control` sends none.
void send_file(Visit& visit, const OpenFile& file, std::string_view cache_control);

}  // namespace ebb::modules::http_server
