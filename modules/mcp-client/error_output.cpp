#include "modules/mcp-client/error_output.hpp"

#include <fmt/format.h>

#include "value/text.hpp"

namespace ebb::modules::mcp_client {
namespace {

constexpr std::size_t kLongestLine = std::size_t{64} << 10;
constexpr std::size_t kKeptLines = 20;
constexpr std::size_t kLongestKeptLine = 200;
/// A process that has left the server's group may keep the pipe open for ever.
constexpr std::chrono::milliseconds kTimeToDrain{200};

/// From a first word such as `ERROR:` or `[warn]`.
LogLevel level_of(std::string_view line) {
  if (line.starts_with('[')) line.remove_prefix(1);
  const std::string word = to_lower_ascii(line.substr(0, line.find_first_of(":] ")));
  if (word == "error" || word == "fatal" || word == "critical") return LogLevel::Error;
  if (word == "warn" || word == "warning") return LogLevel::Warn;
  return word == "info" ? LogLevel::Info : LogLevel::Debug;
}

}  // namespace

ErrorOutput::ErrorOutput(Logger log)
    : log_{std::move(log)},
      lines_{std::move(pipe_.read), kLongestLine},
      reader_{io::spawn([this] { read_to_the_end(); })} {}

std::string ErrorOutput::finish() {
  pipe_.write = {};
  if (reader_.joinable()) reader_.wait_until(io::after(kTimeToDrain));
  finishing_.cancel();
  reader_.join();
  return fmt::format("{}", fmt::join(last_lines_, "\n"));
}

void ErrorOutput::read_to_the_end() {
  while (!finishing_.token().is_cancelled()) {
    try {
      const std::optional<std::string_view> line = lines_.receive(finishing_.token());
      if (!line) break;
      take_line(*line);
    } catch (const Error& error) {
      if (error.code() != kCancelledCode)
        log_.warn("A line of the MCP server's standard error is left out", error);
    }
  }
  take_line(lines_.take_unfinished_line());
}

void ErrorOutput::take_line(std::string_view bytes) {
  const std::string line = repair_utf8(redact_secrets(trim(bytes)));
  if (line.empty()) return;
  log_.log(level_of(line), line, {{"log.iostream", "stderr"}});
  if (last_lines_.size() == kKeptLines) last_lines_.pop_front();
  last_lines_.emplace_back(cut_utf8(line, kLongestKeptLine));
}

}  // namespace ebb::modules::mcp_client
