#include "context/log_config.hpp"

#include <algorithm>
#include <array>
#include <cstdlib>
#include <system_error>

#include <fmt/format.h>
#include <unistd.h>

#include "context/outlets.hpp"
#include "value/text.hpp"

namespace ebb::logging {
namespace {

using Words = std::initializer_list<std::string_view>;

constexpr std::size_t kFileBufferRecords = 8192;
constexpr std::array<std::string_view, 6> kLevelNames{"trace", "debug", "info", "warn", "error", "fatal"};
constexpr std::array kLevels{LogLevel::Trace, LogLevel::Debug, LogLevel::Info,
                             LogLevel::Warn,  LogLevel::Error, LogLevel::Fatal};

[[noreturn]] void refuse(std::string_view field, std::string_view problem) {
  throw Error{"ERR_LOGGING_INVALID", fmt::format("`{}` {}", field, problem)};
}

void expect_fields(const Value& value, const std::string& field, Words supported) {
  if (value.is_null()) return;
  if (!value.is_map()) refuse(field, "must be a map");
  for (const auto& entry : value.as_map()) {
    const auto key = to_text(entry.key);
    if (std::ranges::find(supported, key) != supported.end()) continue;
    refuse(fmt::format("{}.{}", field, key),
           fmt::format("is not supported; remove it. The fields here are {}", fmt::join(supported, ", ")));
  }
}

/// The position of `value` among `choices`; the first is the default.
template <class Choices = Words>
std::size_t read_choice(const Value& value, const std::string& field, const Choices& choices) {
  if (value.is_null()) return 0;
  const auto* chosen = std::ranges::find(choices, to_text(value));
  if (chosen == choices.end()) {
    refuse(field, fmt::format("cannot be '{}'; use one of {}", to_text(value), fmt::join(choices, ", ")));
  }
  return chosen - choices.begin();
}

std::optional<LogLevel> read_level(const Value& value, const std::string& field) {
  if (value.is_null()) return std::nullopt;
  return kLevels[read_choice(value, field, kLevelNames)];
}

List read_list(const Value& value, std::string_view field) {
  if (value.is_null()) return {};
  if (!value.is_list()) refuse(field, "must be a list");
  return value.as_list();
}

std::string_view environment(const char* name) {
  const char* value = std::getenv(name);
  return value ? value : "";
}

/// The order is that of Telo's logging specification.
bool wants_color(bool terminal) {
  if (!environment("NO_COLOR").empty()) return false;
  if (!environment("FORCE_COLOR").empty()) return environment("FORCE_COLOR") != "0";
  if (!environment("CLICOLOR_FORCE").empty() && environment("CLICOLOR_FORCE") != "0") return true;
  return terminal && environment("CLICOLOR") != "0" && environment("TERM") != "dumb";
}

Sink read_console_sink(const Value& sink, const std::string& field) {
  expect_fields(sink, field, {"kind", "destination", "encoding", "color", "level"});
  const bool to_stderr = read_choice(sink["destination"], field + ".destination", {"stderr", "stdout"}) == 0;
  const bool terminal = isatty(to_stderr ? STDERR_FILENO : STDOUT_FILENO) == 1;
  const std::array pretty{terminal, true, false};
  const std::array color{wants_color(terminal), true, false};
  return {.write = std::bind_front(&Outlet::offer, to_stderr ? standard_error() : standard_output()),
          .pretty = pretty[read_choice(sink["encoding"], field + ".encoding", {"auto", "pretty", "json"})],
          .color = color[read_choice(sink["color"], field + ".color", {"auto", "always", "never"})],
          .level = read_level(sink["level"], field + ".level")};
}

Overflow read_overflow(const Value& sink, const std::string& field) {
  const Value& buffer = sink["buffer"];
  if (!buffer.is_null() && (!buffer.is_number() || buffer.as_double() < 1))
    refuse(field + ".buffer", "must be a number of records, 1 or more");
  return {.max_lines = buffer.is_null() ? kFileBufferRecords : buffer.as_uint(),
          .drops_oldest = read_choice(sink["on_full"], field + ".on_full", {"drop_new", "drop_old"}) == 1};
}

// A record is written as soon as the file takes it, which keeps to any `flush_interval`.
Sink read_file_sink(const Value& sink, const std::string& field) {
  expect_fields(sink, field,
                {"kind", "destination", "encoding", "level", "buffer", "on_full", "flush_interval"});
  const std::string path = sink["destination"].is_string() ? to_text(sink["destination"]) : "";
  if (path.empty() || path.find('\0') != std::string::npos)
    refuse(field + ".destination", "must be the path of a file");
  Sink file{.is_file = true,
            .pretty = read_choice(sink["encoding"], field + ".encoding", {"json", "pretty"}) == 1,
            .level = read_level(sink["level"], field + ".level")};
  try {
    file.write = std::bind_front(&Outlet::offer, open_log_file(path, read_overflow(sink, field)));
  } catch (const std::system_error& error) {
    refuse(field + ".destination", fmt::format("cannot be opened: {}: {}", path, error.code().message()));
  }
  return file;
}

Sink read_sink(const Value& sink, const std::string& field) {
  if (sink["kind"] == "Telo.ConsoleSink") return read_console_sink(sink, field);
  if (sink["kind"] == "Telo.FileSink") return read_file_sink(sink, field);
  refuse(field, fmt::format("is not supported ({}); use a Telo.ConsoleSink or a Telo.FileSink",
                            to_text(sink.is_map() ? sink["kind"] : sink)));
}

void read_overrides(Config& config, const Value& logging) {
  config.level = read_level(logging["level"], "logging.level").value_or(config.level);
  if (!logging["redact"].is_null()) config.redaction = read_redaction(logging["redact"]);
  const auto& attributes = logging["attributes"];
  if (attributes.is_null()) return;
  if (!attributes.is_map()) refuse("logging.attributes", "must be a map");
  for (const auto& [key, value] : attributes.as_map()) config.attributes.set(key, value);
}

}  // namespace

std::optional<LogLevel> level_named(std::string_view name) {
  const auto* found = std::ranges::find(kLevelNames, name);
  if (found == kLevelNames.end()) return std::nullopt;
  return kLevels[found - kLevelNames.begin()];
}

Redaction read_redaction(const Value& redact) {
  expect_fields(redact, "logging.redact", {"paths", "censor", "remove"});
  Redaction redaction;
  for (const auto& text : read_list(redact["paths"], "logging.redact.paths")) {
    auto path = parse_redaction_path(to_text(text));
    if (!path) {
      refuse(
          "logging.redact.paths",
          fmt::format(R"(has the malformed path '{}'; write a.b, a["b-c"], a.* or a[*].b)", to_text(text)));
    }
    redaction.paths.push_back(std::move(*path));
  }
  if (!redact["censor"].is_null()) redaction.censor = to_text(redact["censor"]);
  redaction.remove = read_choice(redact["remove"], "logging.redact.remove", {"false", "true"}) == 1;
  return redaction;
}

Config read_application_config(const Value& logging) {
  expect_fields(logging, "logging", {"level", "attributes", "redact", "sinks"});
  Config config;
  read_overrides(config, logging);
  const List sinks = logging["sinks"].is_null() ? List{Map{{"kind", "Telo.ConsoleSink"}}}
                                                : read_list(logging["sinks"], "logging.sinks");
  for (std::size_t i = 0; i < sinks.size(); ++i) {
    config.sinks.push_back(read_sink(sinks[i], fmt::format("logging.sinks[{}]", i)));
  }
  return config;
}

Config read_import_config(Config inherited, const Value& logging) {
  expect_fields(logging, "logging", {"level", "attributes", "redact"});
  read_overrides(inherited, logging);
  return inherited;
}

}  // namespace ebb::logging
