#include "modules/fs/location.hpp"

#include <array>
#include <cctype>
#include <cerrno>
#include <cstring>
#include <system_error>

#include <fmt/format.h>

#include "ebb/log.hpp"
#include "ebb/text.hpp"

namespace ebb::modules::fs {
namespace {

/// Without a slash at the end, which would make a removal follow a link.
std::filesystem::path normalised(const std::filesystem::path& path) {
  const std::filesystem::path normal = path.lexically_normal();
  return normal.has_filename() ? normal : normal.parent_path();
}

bool holds_nul(std::string_view text) { return text.find('\0') != std::string_view::npos; }

std::string describe_errno(int number) {
  if (number == EEXIST) return "it already exists";  // the system says "File exists" of a directory too
  std::string words = std::generic_category().message(number);
  words.front() = static_cast<char>(std::tolower(static_cast<unsigned char>(words.front())));
  return words;
}

}  // namespace

Location Location::of_absolute(const Value& path) {
  const std::string_view text = path.as_string();
  if (!text.starts_with('/') || holds_nul(text))
    throw Error{"ERR_INVALID_INPUT", "A capture's paths must be absolute, and hold no NUL character"};
  return {normalised(text), std::string{text}};
}

Location Location::child(const std::string& name) const {
  return {path / name, std::filesystem::path{written} / name};
}

Location Location::parent() const { return {path.parent_path(), written}; }

Error Location::error(std::string code, std::string_view verb, std::string_view problem, Value data) const {
  const std::string shown = written.empty() ? "." : repair_utf8(redact_secrets(written));
  return {
      std::move(code), fmt::format("Cannot {} '{}': {}", verb, shown, problem), {.data = std::move(data)}};
}

Error Location::system_error(std::string_view verb, int number) const {
  const char* known = strerrorname_np(number);
  const std::string name = known ? known : std::to_string(number);
  return error("ERR_FILE_SYSTEM", verb, fmt::format("{} ({})", describe_errno(number), name),
               Map{{"errno", name}});
}

WorkingDirectory::WorkingDirectory(const Config& config) {
  base_.written = config["cwd"].text();
  if (holds_nul(base_.written)) throw config["cwd"].invalid("holds a NUL character");
  base_.path = normalised(std::filesystem::absolute(base_.written.empty() ? "." : base_.written));
}

Location WorkingDirectory::locate(const Value& path) const {
  if (path.is_null()) return base_;
  if (holds_nul(path.as_string())) throw Error{"ERR_INVALID_INPUT", "A path cannot hold a NUL character"};
  Location location = base_.child(std::string{path.as_string()});
  location.path = normalised(location.path);
  return location;
}

std::string WorkingDirectory::relative(const Location& location) const {
  return repair_utf8(location.path.lexically_relative(base_.path).native());
}

Mutex& turn_at(const Location& file) {
  static std::array<Mutex, 256> turns;
  return turns[hash_value(file.path) % turns.size()];
}

}  // namespace ebb::modules::fs
