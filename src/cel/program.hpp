// A compiled expression. Names are resolved when it is compiled, so evaluation looks none of them up.
#pragma once

#include <cstddef>
#include <functional>
#include <map>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <variant>

#include "cel/ast.hpp"
#include "ebb/value.hpp"

namespace ebb::cel {

/// What the names in an expression mean. Defining a name again replaces it.
class Environment {
 public:
  struct Slot {
    std::size_t index = 0;
  };
  using Binding = std::variant<Value, Slot>;

  /// Whatever depends only on constants, through deterministic functions, is computed once by compile().
  void define_constant(std::string name, Value value);
  /// The name reads `slots[index]` of each evaluation.
  void define_slot(std::string name, std::size_t index);
  /// Null if the name is not defined.
  const Binding* find(std::string_view name) const;

 private:
  std::map<std::string, Binding, std::less<>> bindings_;
};

/// Immutable and cheap to copy. Any number of threads may evaluate one at a time.
class Program {
 public:
  /// A name whose slot is null or beyond `slots` fails as an unknown name does. Never suspends the fiber.
  /// Throws Error ERR_CEL_EVALUATION or ERR_CEL_LIMIT. The message quotes the expression, and no value.
  Value evaluate(std::span<const Value* const> slots = {}) const;

  /// The result, if it was computed by compile(); otherwise null.
  const Value* constant() const;
  const Ast& ast() const;

 private:
  friend Program compile(const Ast& ast, const Environment& environment);
  struct Code;
  explicit Program(std::shared_ptr<const Code> code) : code_{std::move(code)} {}
  std::shared_ptr<const Code> code_;
};

/// Never fails: an unknown name or function, or a constant part that fails, fails if it is evaluated.
/// The program keeps no reference to `environment`.
Program compile(const Ast& ast, const Environment& environment);

}  // namespace ebb::cel
