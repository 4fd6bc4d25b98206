// The console's styles: `{red.bold text}`.
#pragma once

#include <string>
#include <string_view>

namespace ebb::modules::console {

/// Turns tags into ANSI codes or, without `colour`, removes them. A tag with an unknown style or no closing
/// brace stays as it is written, with all that it holds. `\{`, `\}` and `\\` stand for their second
/// character. Takes time in proportion to the text.
std::string render_markup(std::string_view text, bool colour);

}  // namespace ebb::modules::console
