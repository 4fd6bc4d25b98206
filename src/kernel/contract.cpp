#include "kernel/contract.hpp"

#include <fmt/core.h>

#include "ebb/error.hpp"
#include "kernel/formula.hpp"

namespace ebb::kernel {

Contract::Contract(const manifest::Contract& declared) : schema_{schema::Schema::compile(declared.schema)} {
  cel::Environment environment;
  environment.define_slot("this", 0);
  for (const manifest::TypeRule& rule : declared.rules) {
    rules_.push_back({cel::compile(rule.condition, environment), &rule});
  }
}

Value Contract::apply(Value value, Side side, const manifest::Resource& target) const {
  const bool is_input = side == Side::Input;
  const auto violation = [&](std::string code, std::string_view detail) {
    return Error{std::move(code),
                 fmt::format("{} of {} {} its {}: {}", is_input ? "the inputs" : "the result",
                             target.describe(), is_input ? "do not satisfy" : "does not satisfy",
                             is_input ? "inputType" : "outputType", detail)};
  };
  value = schema_.prepare(std::move(value), {.fill_defaults = is_input});
  if (!schema_.accepts(value)) {
    throw violation(is_input ? "ERR_INPUT_INVALID" : "ERR_OUTPUT_INVALID",
                    schema::describe(schema_.validate(value)));
  }
  const std::array<const Value*, 1> subject{&value};
  for (const auto& [condition, rule] : rules_) {
    if (is_truthy(condition.evaluate(subject))) continue;
    throw violation(rule->code.empty() ? "ERR_TYPE_VALIDATION_FAILED" : rule->code,
                    rule->message.empty() ? rule->condition.source() : rule->message);
  }
  return value;
}

}  // namespace ebb::kernel
