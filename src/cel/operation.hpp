// The compiled form of an expression: a tree of operations.
//
// An operation returns a pointer, so that reading a member copies nothing. The result is borrowed from a
// constant, a slot or a variable, or lies in `scratch`, which the caller keeps unchanged while it needs the
// result. A failure is a null pointer, not an exception: `||`, `&&`, all() and exists() may absorb it.
#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "cel/ast.hpp"
#include "cel/budget.hpp"
#include "ebb/value.hpp"

namespace ebb::cel {

/// The state of one evaluation.
struct Evaluation {
  /// A macro's variable. They form a list on the call stack, innermost first.
  struct Variable {
    const Value* value = nullptr;
    const Variable* outer = nullptr;
  };

  std::span<const Value* const> slots{};
  const Variable* variables = nullptr;
  Budget budget{};
  /// Why the last null was returned. It names types, never values, which may be secrets.
  std::string failure{};

  [[gnu::cold]] std::nullptr_t fail(std::string reason);
  /// "`what` must be `expected`, not TYPE".
  [[gnu::cold]] std::nullptr_t fail_type(std::string_view what, std::string_view expected,
                                         const Value& found);
};

/// What evaluate_optional() points to for an empty optional.
inline const Value kAbsent;

class Operation {
 public:
  virtual ~Operation() = default;
  virtual const Value* evaluate(Evaluation& evaluation, Value& scratch) const = 0;
  /// For a result that must be an optional: its content, or &kAbsent. Overriding this saves making it.
  virtual const Value* evaluate_optional(Evaluation& evaluation, Value& scratch) const;
  /// The result, if it is known without evaluating.
  virtual const Value* constant() const { return nullptr; }
  /// The slot that holds the result, or kNoSlot.
  virtual std::size_t slot() const { return kNoSlot; }
  static constexpr std::size_t kNoSlot = SIZE_MAX;
};

using OperationPtr = std::unique_ptr<const Operation>;
using Operations = std::vector<OperationPtr>;

/// An operation as part of another. Most are a constant or a slot, which it reads without a call.
class Operand {
 public:
  explicit Operand(OperationPtr operation) : operation_{std::move(operation)} {}

  [[gnu::always_inline]] const Value* evaluate(Evaluation& evaluation, Value& scratch) const {
    if (slot_ < evaluation.slots.size() && evaluation.slots[slot_]) return evaluation.slots[slot_];
    return constant_ ? constant_ : operation_->evaluate(evaluation, scratch);
  }

 private:
  OperationPtr operation_;
  const Value* constant_ = operation_->constant();
  std::size_t slot_ = operation_->slot();
};

/// A result as a value of its own.
inline Value own(const Value* result, Value& scratch) {
  if (result == &scratch) return std::move(scratch);
  return *result;
}

[[gnu::always_inline]] inline const Value* store(Value& scratch, Value result) {
  scratch = std::move(result);
  return &scratch;
}

/// Turns what evaluate_optional() returns into what evaluate() does.
const Value* wrap_optional(const Value* content, Value& scratch);
/// The reverse.
const Value* unwrap_optional(const Value* optional, Evaluation& evaluation);

// access.cpp
OperationPtr make_constant(Value value);
OperationPtr make_failure(std::string reason);
OperationPtr make_slot(std::size_t index, const std::string& name);
/// `distance` counts the variables bound since.
OperationPtr make_variable(std::size_t distance);
struct PathStep {
  /// A Select, Index or Has. It outlives the operation, like every node given here.
  const Node* node = nullptr;
  OperationPtr key;
};
OperationPtr make_path(OperationPtr operand, std::vector<PathStep> steps);

// The others take the operations of their node's children.
OperationPtr make_logic(const Node& node, Operations operands);
OperationPtr make_operator(const Node& node, Operations operands);
OperationPtr make_aggregate(const Node& node, Operations operands);
OperationPtr make_optional_method(const Node& node, Operations operands);
OperationPtr make_macro(const Node& node, Operations operands);
OperationPtr make_call(const Node& node, Operations operands);

}  // namespace ebb::cel
