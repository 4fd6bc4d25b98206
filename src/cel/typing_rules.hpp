// The types that operators and functions take and give.
#pragma once

#include <span>
#include <string_view>
#include <variant>

#include "cel/checker.hpp"

namespace ebb::cel {

/// All that the operator can yield for such operands. Empty if it fails for all of them.
TypeSet operator_result(std::string_view symbol, TypeSet left, TypeSet right);

/// The same for a Call or a Method, or else why it must fail.
std::variant<TypeSet, Issue> call_result(const Ast& ast, const Node& call,
                                         std::span<const TypeSet> arguments);

}  // namespace ebb::cel
