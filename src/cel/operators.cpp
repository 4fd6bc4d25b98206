// Arithmetic, comparisons and `in`.
#include <algorithm>
#include <limits>
#include <type_traits>

#include <fmt/format.h>

#include "cel/comparison.hpp"
#include "cel/nanoseconds.hpp"
#include "cel/operation.hpp"

namespace ebb::cel {
namespace {

/// The operands of a binary operator, and where its result goes.
struct Operands {
  const Value& left;
  const Value& right;
  std::string_view symbol;
  Evaluation& evaluation;
  Value& scratch;

  bool are(Value::Type left_type, Value::Type right_type) const {
    return left.type() == left_type && right.type() == right_type;
  }
  [[gnu::always_inline]] const Value* give(Value result) const { return store(scratch, std::move(result)); }
  [[gnu::cold]] const Value* no_overload() const {
    return evaluation.fail(
        fmt::format("no such overload: {} {} {}", left.type_name(), symbol, right.type_name()));
  }
};

template <char Symbol, class Integer>
const Value* integer_arithmetic(Integer left, Integer right, const Operands& operands) {
  Integer result = 0;
  bool overflow = false;
  if constexpr (Symbol == '+') {
    overflow = __builtin_add_overflow(left, right, &result);
  } else if constexpr (Symbol == '-') {
    overflow = __builtin_sub_overflow(left, right, &result);
  } else if constexpr (Symbol == '*') {
    overflow = __builtin_mul_overflow(left, right, &result);
  } else {
    if (right == 0) return operands.evaluation.fail(Symbol == '/' ? "division by zero" : "modulo by zero");
    if constexpr (std::is_signed_v<Integer>)
      overflow = left == std::numeric_limits<Integer>::min() && right == -1;
    if (!overflow) result = Symbol == '/' ? left / right : left % right;
  }
  if (overflow) return operands.evaluation.fail("integer overflow");
  if constexpr (std::is_signed_v<Integer>) {
    return operands.give(result);
  } else {
    return operands.give(Value::uint(result));
  }
}

const Value* double_arithmetic(const Operands& operands) {
  const double left = operands.left.as_double();
  const double right = operands.right.as_double();
  switch (operands.symbol[0]) {
    case '+':
      return operands.give(left + right);
    case '-':
      return operands.give(left - right);
    case '*':
      return operands.give(left * right);
    case '/':
      return operands.give(left / right);
    default:
      return operands.no_overload();
  }
}

bool is_time(const Value& value) { return value.is_timestamp() || value.is_duration(); }

const Value* time_arithmetic(const Operands& operands, int sign) {
  const auto nanoseconds = [](const Value& time) {
    return time.is_timestamp() ? to_nanoseconds(time.as_timestamp()) : to_nanoseconds(time.as_duration());
  };
  const Nanoseconds result = nanoseconds(operands.left) + sign * nanoseconds(operands.right);
  // Two instants do not add up, and an instant cannot be taken from a length.
  const int instants = (operands.left.is_timestamp() ? 1 : 0) + (operands.right.is_timestamp() ? sign : 0);
  if (instants == 1) {
    const auto instant = timestamp_in_range(result);
    return instant ? operands.give(*instant) : operands.evaluation.fail("timestamp out of range");
  }
  if (instants != 0) return operands.no_overload();
  const auto length = duration_in_range(result);
  return length ? operands.give(*length) : operands.evaluation.fail("duration out of range");
}

const Value* concatenate(const Operands& operands) {
  const Value& left = operands.left;
  const Value& right = operands.right;
  if (operands.are(Value::Type::List, Value::Type::List)) {
    const std::size_t size = left.as_list().size() + right.as_list().size();
    operands.evaluation.budget.build_elements(size);
    List joined;
    joined.reserve(size);
    for (const Value& element : left.as_list()) joined.push_back(element);
    for (const Value& element : right.as_list()) joined.push_back(element);
    return operands.give(std::move(joined));
  }
  const bool bytes = operands.are(Value::Type::Bytes, Value::Type::Bytes);
  if (!bytes && !operands.are(Value::Type::String, Value::Type::String)) return operands.no_overload();
  const std::string_view first = bytes ? left.as_bytes() : left.as_string();
  const std::string_view second = bytes ? right.as_bytes() : right.as_string();
  operands.evaluation.budget.build(first.size() + second.size());
  fmt::basic_memory_buffer<char, 256> buffer;
  buffer.reserve(first.size() + second.size());
  buffer.append(first);
  buffer.append(second);
  const std::string_view joined{buffer.data(), buffer.size()};
  return operands.give(bytes ? Value::bytes(joined) : Value{joined});
}

const Value* other_arithmetic(const Operands& operands) {
  const Value& left = operands.left;
  const Value& right = operands.right;
  if (left.is_number() && right.is_number() && (left.is_double() || right.is_double())) {
    return double_arithmetic(operands);
  }
  const bool adds = operands.symbol == "+";
  if (is_time(left) && is_time(right) && (adds || operands.symbol == "-")) {
    return time_arithmetic(operands, adds ? 1 : -1);
  }
  return adds ? concatenate(operands) : operands.no_overload();
}

template <char Symbol>
const Value* arithmetic(const Operands& operands) {
  if (operands.are(Value::Type::Int, Value::Type::Int)) {
    return integer_arithmetic<Symbol>(operands.left.as_int(), operands.right.as_int(), operands);
  }
  if (operands.are(Value::Type::Uint, Value::Type::Uint)) {
    return integer_arithmetic<Symbol>(operands.left.as_uint(), operands.right.as_uint(), operands);
  }
  return other_arithmetic(operands);
}

template <bool Wanted>
const Value* equality(const Operands& operands) {
  if (operands.are(Value::Type::Int, Value::Type::Int))
    return operands.give((operands.left.as_int() == operands.right.as_int()) == Wanted);
  return operands.give(equal(operands.left, operands.right, operands.evaluation.budget) == Wanted);
}

/// Each flag says whether that outcome satisfies the operator. NaN satisfies none.
template <bool Less, bool Equal, bool Greater>
const Value* ordering(const Operands& operands) {
  const auto order = compare(operands.left, operands.right, operands.evaluation.budget);
  if (!order) return operands.no_overload();
  return operands.give((Less && std::is_lt(*order)) || (Equal && std::is_eq(*order)) ||
                       (Greater && std::is_gt(*order)));
}

const Value* membership(const Operands& operands) {
  Budget& budget = operands.evaluation.budget;
  if (operands.right.is_map()) {
    if (operands.left.is_string()) budget.read(operands.left.as_string().size());
    return operands.give(operands.right.as_map().find_key(operands.left) != nullptr);
  }
  if (!operands.right.is_list()) return operands.no_overload();
  return operands.give(std::ranges::any_of(
      operands.right.as_list(), [&](const Value& element) { return equal(operands.left, element, budget); }));
}

using OperatorBody = const Value* (*)(const Operands&);

template <OperatorBody Apply>
class BinaryOperation final : public Operation {
 public:
  BinaryOperation(std::string_view symbol, Operations& operands)
      : symbol_{symbol}, left_{std::move(operands[0])}, right_{std::move(operands[1])} {}

  const Value* evaluate(Evaluation& evaluation, Value& scratch) const override {
    const Value* left = left_.evaluate(evaluation, scratch);
    if (!left) return nullptr;
    Value right_scratch;
    const Value* right = right_.evaluate(evaluation, right_scratch);
    return right ? Apply({*left, *right, symbol_, evaluation, scratch}) : nullptr;
  }

 private:
  std::string_view symbol_;
  Operand left_;
  Operand right_;
};

class NegateOperation final : public Operation {
 public:
  explicit NegateOperation(OperationPtr operand) : operand_{std::move(operand)} {}
  const Value* evaluate(Evaluation& evaluation, Value& scratch) const override {
    const Value* number = operand_->evaluate(evaluation, scratch);
    if (!number) return nullptr;
    if (number->is_double()) return store(scratch, -number->as_double());
    if (!number->is_int()) return evaluation.fail_type("the operand of -", "an int or a double", *number);
    if (number->as_int() == std::numeric_limits<std::int64_t>::min())
      return evaluation.fail("integer overflow");
    return store(scratch, -number->as_int());
  }

 private:
  OperationPtr operand_;
};

template <OperatorBody Apply>
OperationPtr make_binary(std::string_view symbol, Operations& operands) {
  return std::make_unique<BinaryOperation<Apply>>(symbol, operands);
}

}  // namespace

OperationPtr make_operator(const Node& node, Operations operands) {
  if (node.kind == Node::Kind::Negate) return std::make_unique<NegateOperation>(std::move(operands[0]));
  const std::string_view symbol = node.name;
  if (symbol == "+") return make_binary<arithmetic<'+'>>(symbol, operands);
  if (symbol == "-") return make_binary<arithmetic<'-'>>(symbol, operands);
  if (symbol == "*") return make_binary<arithmetic<'*'>>(symbol, operands);
  if (symbol == "/") return make_binary<arithmetic<'/'>>(symbol, operands);
  if (symbol == "%") return make_binary<arithmetic<'%'>>(symbol, operands);
  if (symbol == "==") return make_binary<equality<true>>(symbol, operands);
  if (symbol == "!=") return make_binary<equality<false>>(symbol, operands);
  if (symbol == "<") return make_binary<ordering<true, false, false>>(symbol, operands);
  if (symbol == "<=") return make_binary<ordering<true, true, false>>(symbol, operands);
  if (symbol == ">") return make_binary<ordering<false, false, true>>(symbol, operands);
  if (symbol == ">=") return make_binary<ordering<false, true, true>>(symbol, operands);
  return make_binary<membership>(symbol, operands);
}

}  // namespace ebb::cel
