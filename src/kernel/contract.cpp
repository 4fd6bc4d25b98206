#include "kernel/contract.hpp"

#include <fmt/core.h>

#include "ebb/error.hpp"
#include "kernel/formula.hpp"
#include "schema/shorthand.hpp"

namespace ebb::kernel {
namespace {

std::string describe_violation(Contract::Side side, const manifest::Resource& target,
                               std::string_view detail) {
  return fmt::format("{}: {}: {}", target.describe(),
                     side == Contract::Side::Input ? "inputs do not satisfy the declared inputType"
                                                   : "result does not satisfy the declared outputType",
                     detail);
}

}  // namespace

Contract::Contract(const manifest::Contract& declared)
    : schema_{schema::Schema::compile(schema::expand_shorthand(declared.schema))} {
  cel::Environment environment;
  environment.define_slot("this", 0);
  for (const manifest::TypeRule& rule : declared.rules) {
    rules_.push_back({cel::compile(rule.condition, environment), &rule});
  }
}

Value Contract::apply(Value value, Side side, const manifest::Resource& target) const {
  const bool is_input = side == Side::Input;
  value = schema_.prepare(std::move(value), {.fill_defaults = is_input});
  if (!schema_.accepts(value)) {
    throw Error{is_input ? "ERR_INPUT_INVALID" : "ERR_OUTPUT_INVALID",
                describe_violation(side, target, schema::describe(schema_.validate(value)))};
  }
  const std::array<const Value*, 1> subject{&value};
  for (const auto& [condition, rule] : rules_) {
    if (is_truthy(condition.evaluate(subject))) continue;
    // A rule's own message is written for whoever catches it, so nothing is added.
    throw Error{
        rule->code.empty() ? "ERR_TYPE_VALIDATION_FAILED" : rule->code,
        rule->message.empty() ? describe_violation(side, target, rule->condition.source()) : rule->message};
  }
  return value;
}

}  // namespace ebb::kernel
