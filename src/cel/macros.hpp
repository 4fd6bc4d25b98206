// Calls that are syntax: they bind a variable, or do not evaluate all of their arguments.
#pragma once

#include <string_view>
#include <vector>

#include "cel/ast.hpp"

namespace ebb::cel {

/// Rewrites a Call or Method that is a macro or has a qualified name; any other stays as it is.
/// Throws SyntaxError for a macro with the wrong arguments.
void expand_macro(Node& call);

/// The macros that are written as methods.
std::vector<std::string_view> method_macro_names();

}  // namespace ebb::cel
