// Diagnostics as text for people, and as data for programs.
#pragma once

#include <string>

#include "ebb/value.hpp"
#include "manifest/diagnostic.hpp"

namespace ebb::check {

/// The code and message, the source lines underlined, the notes and the help. Ends with a line break.
std::string render(const manifest::Diagnostic& diagnostic, bool colour);
/// The first 100 warnings and then the first 100 errors, each with an empty line after it.
std::string render(const manifest::Diagnostics& diagnostics, bool colour);

/// True if `descriptor` is a terminal and NO_COLOR is not set.
bool wants_colour(int descriptor);

/// `{file, line, column, severity, code, message}`, and `help` and `fix` where there is one.
Value to_value(const manifest::Diagnostic& diagnostic);

}  // namespace ebb::check
