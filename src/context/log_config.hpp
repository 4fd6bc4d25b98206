// A manifest's `logging:` value, read.
#pragma once

#include <functional>
#include <optional>
#include <string_view>
#include <vector>

#include "context/redaction.hpp"
#include "ebb/log.hpp"

namespace ebb::logging {

struct Sink {
  std::function<void(std::string line)> write;
  bool is_file = false;
  bool pretty = false;
  bool color = false;
  /// Absent: the level of the logger.
  std::optional<LogLevel> level{};
};

struct Config {
  LogLevel level = LogLevel::Info;
  Map attributes;
  Redaction redaction;
  std::vector<Sink> sinks;
};

/// As a manifest spells it: "warn".
std::optional<LogLevel> level_named(std::string_view name);

// These throw ERR_LOGGING_INVALID.
Redaction read_redaction(const Value& redact);
/// It opens the files of the sinks.
Config read_application_config(const Value& logging);
Config read_import_config(Config inherited, const Value& logging);

}  // namespace ebb::logging
