// .env files, in the dialect that Telo reads.
#include <algorithm>
#include <cctype>
#include <vector>

#include <fmt/format.h>
#include <unistd.h>

#include "manifest/environment.hpp"
#include "manifest/files.hpp"
#include "value/text.hpp"

namespace ebb::manifest {
namespace {

class EnvFileReader {
 public:
  EnvFileReader(std::string_view text, std::string_view path) : text_{text}, rest_{text}, path_{path} {}

  Environment read() {
    Environment entries;
    while (!rest_.empty()) {
      skip_blanks();
      if (!at_line_end()) {
        auto name = read_name();
        entries.insert_or_assign(std::move(name), read_value());
      }
      skip(rest_.find('\n'));
      skip(1);
    }
    return entries;
  }

 private:
  /// The message never quotes the line, which may hold a secret.
  [[noreturn]] void refuse(std::string_view fault) const {
    const auto line = std::ranges::count(text_.substr(0, text_.size() - rest_.size()), '\n') + 1;
    throw Error{"ERR_INVALID_ENV_FILE", fmt::format("{}:{}: {}", path_, line, fault)};
  }

  void skip(std::size_t count) { rest_.remove_prefix(std::min(count, rest_.size())); }
  void skip_blanks() { skip(rest_.find_first_not_of(" \t")); }
  bool at_line_end() const { return rest_.empty() || rest_[0] == '\n' || rest_[0] == '#'; }

  std::string read_word() {
    const auto is_name_character = [](unsigned char c) {
      return std::isalnum(c) || c == '_' || c == '.' || c == '-';
    };
    std::string word{rest_.begin(), std::ranges::find_if_not(rest_, is_name_character)};
    skip(word.size());
    skip_blanks();
    return word;
  }

  std::string read_name() {
    auto name = read_word();
    if (name == "export" && !rest_.starts_with('=')) name = read_word();
    if (name.empty() || !(rest_.starts_with('=') || rest_.starts_with(": "))) {
      refuse("expected NAME=value; start a comment with '#', and put quotes around a value of several lines");
    }
    skip(1);
    skip_blanks();
    return name;
  }

  std::string read_value() {
    if (!rest_.starts_with('"') && !rest_.starts_with('\'') && !rest_.starts_with('`')) {
      return std::string{trim(rest_.substr(0, rest_.find_first_of("#\n")))};
    }
    const char quote = rest_[0];
    const auto close = find_closing_quote(quote);
    const auto inside = rest_.substr(1, close - 1);
    skip(close + 1);
    return quote == '"' ? with_line_breaks(inside) : std::string{inside};
  }

  /// The first quote with nothing but a comment after it on its line. As in Telo, one inside stays as
  /// written.
  std::size_t find_closing_quote(char quote) const {
    const auto first_line_end = rest_.find('\n');
    for (auto close = rest_.find(quote, 1); close != std::string_view::npos;
         close = rest_.find(quote, close + 1)) {
      const auto next = rest_.find_first_not_of(" \t", close + 1);
      if (next == std::string_view::npos || rest_[next] == '\n' || rest_[next] == '#') return close;
      if (close > first_line_end && rest_[close - 1] != '\\') break;
    }
    refuse(fmt::format("this value starts with {0} but does not end with {0}", quote));
  }

  static std::string with_line_breaks(std::string_view text) {
    std::string value;
    for (std::size_t i = 0; i < text.size(); ++i) {
      const auto pair = text.substr(i, 2);
      if (pair == "\\n" || pair == "\\r") {
        value += text[++i] == 'n' ? '\n' : '\r';
      } else {
        value += text[i];
      }
    }
    return value;
  }

  std::string_view text_;
  std::string_view rest_;
  std::string_view path_;
};

/// `directory` and, if it is inside a workspace, each folder up to the one with telo-workspace.yaml.
std::vector<std::filesystem::path> env_folders(const std::filesystem::path& directory) {
  std::error_code taken_as_absent;
  std::vector folders{std::filesystem::weakly_canonical(directory, taken_as_absent)};
  while (!std::filesystem::exists(folders.back() / "telo-workspace.yaml", taken_as_absent)) {
    if (!folders.back().has_relative_path()) return {directory};
    folders.push_back(folders.back().parent_path());
  }
  return folders;
}

}  // namespace

Environment process_environment() {
  Environment environment;
  for (char** entry = environ; *entry; ++entry) {
    const std::string_view text{*entry};
    const auto equals = text.find('=');
    if (equals != std::string_view::npos)
      environment.emplace(text.substr(0, equals), text.substr(equals + 1));
  }
  return environment;
}

Environment parse_env_file(std::string_view text, std::string_view path) {
  if (looks_like_utf16(text)) {
    throw Error{"ERR_INVALID_ENV_FILE", fmt::format("{}:1: the file is in UTF-16; save it as UTF-8", path)};
  }
  const auto normalised = normalise_text(std::string{text});
  return EnvFileReader{normalised, path}.read();
}

Environment with_env_files(Environment host, const std::filesystem::path& directory) {
  for (const auto& folder : env_folders(directory)) {
    for (const auto* name : {".env.local", ".env"}) {
      const auto path = folder / name;
      std::error_code taken_as_absent;
      // A Python virtual environment is often a folder called .env.
      if (!std::filesystem::exists(path, taken_as_absent) || std::filesystem::is_directory(path)) continue;
      host.merge(parse_env_file(read_file(path), path.native()));
    }
  }
  return host;
}

}  // namespace ebb::manifest
