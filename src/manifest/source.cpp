#include "manifest/source.hpp"

#include <fmt/format.h>

#include "value/text.hpp"

namespace ebb::manifest {
namespace {

std::size_t start_of_line(std::string_view text, std::size_t offset) {
  const auto line_break = text.substr(0, offset).rfind('\n');
  return line_break == std::string_view::npos ? 0 : line_break + 1;
}

}  // namespace

std::uint32_t Position::column() const {
  if (!file || line == 0) return 1;
  const std::string_view text = file->text;
  const auto start = start_of_line(text, offset);
  return static_cast<std::uint32_t>(count_code_points(text.substr(start, offset - start)) + 1);
}

std::string_view Position::line_text() const {
  if (!file || line == 0) return {};
  const auto rest = std::string_view{file->text}.substr(start_of_line(file->text, offset));
  return rest.substr(0, rest.find('\n'));
}

std::string Position::to_string() const {
  if (file && file->lists_paths) return file->path + ", " + std::string{line_text()};
  if (!file) return {};
  return line == 0 ? file->path : fmt::format("{}:{}:{}", file->path, line, column());
}

}  // namespace ebb::manifest
