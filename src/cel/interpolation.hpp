// Text with `${{ expression }}` in it.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "ebb/value.hpp"

namespace ebb::cel {

struct TextPart {
  bool is_expression = false;
  /// A view of the text that was split. An expression comes without its braces and the blanks inside them.
  std::string_view text;
  std::size_t offset = 0;
};

/// The parts in order; no literal part is empty. A `${{` that is never closed is literal text.
std::vector<TextPart> split_interpolations(std::string_view text);

/// The expression, if it has only blanks around it: such text yields the expression's value, not a string.
/// Otherwise null.
const TextPart* sole_expression(const std::vector<TextPart>& parts);

/// Appends `value` as interpolation spells it: null as nothing, a string as it is, a list as its elements
/// with commas between them, a map as JSON.
void append_interpolated(std::string& out, const Value& value);

}  // namespace ebb::cel
