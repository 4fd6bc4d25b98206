#include "context/log_record.hpp"

#include <chrono>

#include <fmt/chrono.h>

#include "value/text.hpp"

namespace ebb::logging {
namespace {

struct LevelStyle {
  std::string_view name;
  std::string_view color;
};

LevelStyle style_of(LogLevel level) {
  if (level >= LogLevel::Fatal) return {"FATAL", "1;41"};
  if (level >= LogLevel::Error) return {"ERROR", "31"};
  if (level >= LogLevel::Warn) return {"WARN", "33"};
  if (level >= LogLevel::Info) return {"INFO", "32"};
  if (level >= LogLevel::Debug) return {"DEBUG", "34"};
  return {"TRACE", "2"};
}

/// Spells C0, DEL and C1 as JSON does, so that no text can start a line or steer a terminal.
std::string escape_controls(std::string_view bytes) {
  const auto text = repair_utf8(bytes);
  std::string escaped;
  for (std::size_t i = 0; i < text.size(); ++i) {
    const auto byte = static_cast<unsigned char>(text[i]);
    if (byte == '\n') {
      escaped += "\\n";
    } else if (byte < 0x20 || byte == 0x7f) {
      escaped += fmt::format("\\u{:04x}", byte);
    } else if (byte == 0xc2 && static_cast<unsigned char>(text[i + 1]) < 0xa0) {
      escaped += fmt::format("\\u{:04x}", static_cast<unsigned char>(text[++i]));
    } else {
      escaped += text[i];
    }
  }
  return escaped;
}

std::string pretty_value(const Value& value) {
  const auto text = to_text(value);
  const bool plain = !text.empty() && text.find_first_of(" \t\n\r\"=") == std::string::npos;
  return escape_controls(plain ? text : to_json(value));
}

}  // namespace

Timestamp wall_clock_now() {
  const std::chrono::nanoseconds now = std::chrono::system_clock::now().time_since_epoch();
  return {now.count() / 1'000'000'000, static_cast<std::int32_t>(now.count() % 1'000'000'000)};
}

std::string_view name_of(LogLevel level) { return style_of(level).name; }

std::string encode_json(const Record& record) {
  const auto& origin = record.origin;
  Map line{{"time", fmt::format("{:%FT%T}.{:09}Z", fmt::gmtime(record.time.seconds), record.time.nanos)},
           {"level", style_of(record.level).name},
           {"severity", static_cast<int>(record.level)},
           {"msg", record.message}};
  if (record.trace) {
    line.set("trace_id", record.trace.trace_id());
    line.set("span_id", record.trace.span_id());
    line.set("trace_flags", record.trace.sampled ? 1 : 0);
  }
  if (!origin.kind.empty()) {
    line.set("resource",
             Map{{"kind", origin.kind}, {"name", origin.name}, {"id", origin.kind + "." + origin.name}});
  }
  if (!origin.module.empty()) line.set("module", origin.module);
  if (!origin.scope.empty()) line.set("scope", origin.scope);
  if (!record.attributes.empty()) line.set("attributes", record.attributes);
  if (!record.error.is_null()) line.set("err", record.error);
  return escape_controls(to_json(line)) + '\n';
}

std::string encode_pretty(const Record& record, bool color) {
  const auto paint = [color](std::string_view code, const std::string& text) {
    return color ? fmt::format("\x1b[{}m{}\x1b[0m", code, text) : text;
  };
  const auto style = style_of(record.level);
  auto line =
      fmt::format("{:%T}.{:03} {} ", fmt::localtime(record.time.seconds), record.time.nanos / 1'000'000,
                  paint(style.color, fmt::format("{:<5}", style.name)));
  if (!record.origin.kind.empty())
    line += escape_controls(record.origin.kind + "." + record.origin.name) + "  ";
  line += escape_controls(record.message);
  for (const Value* error = &record.error; error->is_map(); error = &(*error)["cause"]) {
    line +=
        escape_controls(fmt::format(": {} [{}]", to_text((*error)["message"]), to_text((*error)["type"])));
  }
  if (const Value& place = record.error["at"]; place.is_string())
    line += " at " + escape_controls(place.as_string());
  if (!record.attributes.empty() || record.trace) line += ' ';
  for (const auto& [key, value] : record.attributes) {
    line += ' ' + paint("2", pretty_value(key) + "=") + pretty_value(value);
  }
  if (record.trace) line += ' ' + paint("2", "trace_id=") + record.trace.trace_id();
  return line + '\n';
}

}  // namespace ebb::logging
