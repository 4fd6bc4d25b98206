// CEL counts text in code points. An invalid sequence counts as U+FFFD.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>

namespace ebb::cel {

/// Removes the first code point of `text`, which must not be empty, and returns it.
char32_t take_code_point(std::string_view& text);
void append_code_point(std::string& out, char32_t code_point);
/// The byte offset of the code point `index`: the size at the very end, and npos beyond it.
std::size_t byte_offset(std::string_view text, std::size_t index);

}  // namespace ebb::cel
