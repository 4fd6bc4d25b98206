#include "kernel/hosts/script_text.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "kernel/declared.hpp"
#include "kernel/place.hpp"
#include "value/text.hpp"

namespace ebb::kernel::hosts {
namespace {

constexpr std::size_t kLongestQuotedLine = 200;

std::string_view line_in(std::string_view text, std::int64_t line) {
  for (; line > 1 && !text.empty(); --line)
    text.remove_prefix(std::min(text.find('\n'), text.size() - 1) + 1);
  return text.substr(0, text.find('\n'));
}

std::ptrdiff_t line_breaks_in(std::string_view text) {
  return std::ranges::count(text.substr(0, text.find_last_not_of(" \n") + 1), '\n');
}

/// False for an included file, a stored copy, and text whose lines are folded or written as `\n`.
bool is_written_line_for_line(const manifest::Node& code) {
  const auto& [file, offset, length, line] = code.position;
  return code.is_string() && code.tag != manifest::Node::Tag::IncludeText && file && !file->lists_paths &&
         line_breaks_in(std::string_view{file->text}.substr(offset, length)) == line_breaks_in(code.text());
}

}  // namespace

ScriptText::ScriptText(const Config& code, std::string resource)
    : code_{code.text()}, origin_{std::move(resource)} {
  const manifest::Node* node = Declared::node(code);
  if (!node || !is_written_line_for_line(*node)) return;
  origin_ = file_of(node->position);
  first_line_ = node->position.line;
}

std::string ScriptText::place_of_line(std::int64_t line) const {
  line = std::clamp<std::int64_t>(line, 1, line_breaks_in(code_) + 1);
  const std::string_view text = cut_utf8(trim(line_in(code_, line)), kLongestQuotedLine);
  if (first_line_ == 0) return fmt::format("{}, line {} of its code: {}", origin_, line, text);
  return fmt::format("{}:{}: {}", origin_, first_line_ + line - 1, text);
}

}  // namespace ebb::kernel::hosts
