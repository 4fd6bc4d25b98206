#include "ebb/log.hpp"

#include <algorithm>
#include <mutex>

#include "context/log_config.hpp"
#include "context/log_record.hpp"
#include "context/telemetry.hpp"

namespace ebb {
namespace {

constexpr int kMaxLoggedCauses = 8;

Value describe_for_log(const Error& error, int causes_left) {
  Map described{{"type", error.code()}, {"message", error.message()}};
  if (const std::string place = causes_left == kMaxLoggedCauses ? error.place() : ""; !place.empty())
    described.set("at", place);
  if (error.cause() && causes_left > 0) {
    described.set("cause", describe_for_log(Error::from(error.cause()), causes_left - 1));
  } else if (error.cause()) {
    described.set("cause", Map{{"type", "TRUNCATED"}, {"message", "further causes are left out"}});
  }
  return described;
}

struct GlobalLogger {
  std::mutex mutex;
  Logger logger;
};

GlobalLogger& global_logger() {
  static auto* global = new GlobalLogger;
  return *global;
}

}  // namespace

struct Logger::Settings {
  logging::Config config;
  logging::Origin origin{};
};

Logger::Logger() : Logger{Settings{logging::read_application_config(nullptr)}} {}

Logger::Logger(Settings settings) : threshold_{LogLevel::Fatal} {
  for (const auto& sink : settings.config.sinks) {
    threshold_ = std::min(threshold_, sink.level.value_or(settings.config.level));
  }
  if (telemetry::exports_logs()) threshold_ = std::min(threshold_, settings.config.level);
  settings_ = std::make_shared<const Settings>(std::move(settings));
}

Logger Logger::from_config(const Value& logging) {
  return Logger{Settings{logging::read_application_config(logging)}};
}

Logger Logger::global() {
  const std::lock_guard lock{global_logger().mutex};
  return global_logger().logger;
}

void Logger::set_global(Logger logger) {
  const std::lock_guard lock{global_logger().mutex};
  global_logger().logger = std::move(logger);
}

Logger Logger::for_import(std::string_view alias, const Value& logging) const {
  Settings settings{logging::read_import_config(settings_->config, logging), settings_->origin};
  auto& scope = settings.origin.scope;
  scope.append(scope.empty() ? "" : ".").append(alias);
  return Logger{std::move(settings)};
}

Logger Logger::for_resource(std::string_view kind, std::string_view name, std::string_view module) const {
  auto settings = *settings_;
  settings.origin.kind = kind;
  settings.origin.name = name;
  settings.origin.module = module;
  return Logger{std::move(settings)};
}

Logger Logger::with(const Map& attributes) const {
  auto settings = *settings_;
  for (const auto& [key, value] : attributes) settings.config.attributes.set(key, value);
  return Logger{std::move(settings)};
}

Logger Logger::with_level(LogLevel level) const {
  auto settings = *settings_;
  settings.config.level = level;
  return Logger{std::move(settings)};
}

Logger Logger::with_sink(std::function<void(std::string_view)> sink) const {
  auto settings = *settings_;
  std::erase_if(settings.config.sinks, [](const logging::Sink& earlier) { return !earlier.is_file; });
  settings.config.sinks.push_back({.write = std::move(sink)});
  return Logger{std::move(settings)};
}

void Logger::log(LogLevel level, std::string_view message, const Map& attributes,
                 const Error* error) const noexcept {
  if (!enabled(level)) return;
  try {
    const auto& config = settings_->config;
    Map merged = config.attributes;
    for (const auto& [key, value] : attributes) merged.set(key, value);
    const logging::Record record{
        .time = logging::wall_clock_now(),
        .level = level,
        .message = redact_secrets(message, config.redaction.censor),
        .trace = InvokeContext::current().trace(),
        .origin = settings_->origin,
        .attributes = config.redaction.apply(merged).as_map(),
        .error = error ? config.redaction.apply(describe_for_log(*error, kMaxLoggedCauses)) : Value{}};
    if (telemetry::exports_logs() && level >= config.level) {
      if (const auto exporter = telemetry::installed().exporter) exporter->add(record);
    }
    for (const auto& sink : config.sinks) {
      if (level < sink.level.value_or(config.level)) continue;
      sink.write(sink.pretty ? logging::encode_pretty(record, sink.color) : logging::encode_json(record));
    }
  } catch (...) {
    // A failing sink is ignored: there is nowhere left to report it, and the caller's work must go on.
  }
}

}  // namespace ebb
