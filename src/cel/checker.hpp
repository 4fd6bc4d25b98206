// Finds what is wrong with an expression without evaluating it. Where a type is unknown, nothing is.
#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "cel/ast.hpp"
#include "cel/type.hpp"

namespace ebb::cel {

struct Issue {
  /// CEL_UNKNOWN_FIELD, CEL_NULLABLE_ACCESS, CEL_TYPE_ERROR, CEL_UNKNOWN_FUNCTION or CEL_WRONG_CALL_FORM.
  std::string code;
  std::string message;
  /// The bytes of the source that are at fault.
  std::size_t begin = 0;
  std::size_t end = 0;
  std::string help{};
  /// What to write in their place, if that is certain.
  std::string replacement{};
  /// For an unknown name: the chain that ends in it, and the names that could stand there.
  std::string chain{};
  std::vector<std::string> candidates{};
};

struct Verdict {
  std::vector<Issue> issues;
  /// What the expression can yield.
  TypeSet kinds = kDyn;
  /// If the expression only names something, as `steps.a.result` does: its declared type. Otherwise null.
  const Type* named = nullptr;
};

/// The fields of `names` are the variables in scope. If it is closed, there are no others.
Verdict check_types(const Ast& ast, const Type& names);

}  // namespace ebb::cel
