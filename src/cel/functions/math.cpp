// Rounding and sums. As in Telo, these take text that holds a number, which is how SQL decimals arrive.
#include <cmath>
#include <limits>

#include "cel/comparison.hpp"
#include "cel/functions.hpp"
#include "cel/lexer.hpp"
#include "value/text.hpp"

namespace ebb::cel {
namespace {

/// Null counts as 0, and what is not a number as NaN.
double loose_number(const Value& value) {
  constexpr double kNotANumber = std::numeric_limits<double>::quiet_NaN();
  if (value.is_number()) return value.as_double();
  if (value.is_null()) return 0;
  if (value.is_bool()) return value.as_bool() ? 1 : 0;
  if (value.is_timestamp()) {
    return static_cast<double>(value.as_timestamp().seconds) * 1e3 +
           std::floor(value.as_timestamp().nanos / 1e6);
  }
  if (!value.is_string()) return kNotANumber;
  const std::string_view text = trim(value.as_string());
  return text.empty() ? 0 : read_double(text).value_or(kNotANumber);
}

Value round_half_up(Call& call) {
  const double number = loose_number(call[0]);
  const double below = std::floor(number);
  return number - below >= 0.5 ? below + 1 : below;
}

template <bool Smallest>
Value extreme_of(Call& call) {
  call.budget.spend(call.list(0).size());
  const Value* best = nullptr;
  for (const Value& element : call.list(0)) {
    if (!best) best = &element;
    const std::partial_ordering order = element.is_number() && best->is_number()
                                            ? *compare(element, *best, call.budget)
                                            : loose_number(element) <=> loose_number(*best);
    if (Smallest ? std::is_lt(order) : std::is_gt(order)) best = &element;
  }
  return best ? *best : Value{};
}

double total_of(Call& call) {
  call.budget.spend(call.list(0).size());
  double total = 0;
  for (const Value& element : call.list(0)) total += loose_number(element);
  return total;
}

Value mean_of(Call& call) {
  if (call.list(0).empty()) return nullptr;
  return total_of(call) / static_cast<double>(call.list(0).size());
}

}  // namespace

std::vector<Function> math_functions() {
  return {
      {"abs(dyn): double", [](Call& call) { return Value{std::fabs(loose_number(call[0]))}; }},
      {"floor(dyn): double", [](Call& call) { return Value{std::floor(loose_number(call[0]))}; }},
      {"ceil(dyn): double", [](Call& call) { return Value{std::ceil(loose_number(call[0]))}; }},
      {"round(dyn): double", round_half_up},
      {"min(list): dyn", extreme_of<true>},
      {"max(list): dyn", extreme_of<false>},
      {"sum(list): double", [](Call& call) { return Value{total_of(call)}; }},
      {"avg(list): dyn", mean_of},
  };
}

}  // namespace ebb::cel
