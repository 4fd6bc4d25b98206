#include "cel/operation.hpp"

#include <fmt/format.h>

#include "cel/objects.hpp"

namespace ebb::cel {

std::nullptr_t Evaluation::fail(std::string reason) {
  failure = std::move(reason);
  return nullptr;
}

std::nullptr_t Evaluation::fail_type(std::string_view what, std::string_view expected, const Value& found) {
  return fail(fmt::format("{} must be {}, not {}", what, expected, found.type_name()));
}

const Value* Operation::evaluate_optional(Evaluation& evaluation, Value& scratch) const {
  return unwrap_optional(evaluate(evaluation, scratch), evaluation);
}

const Value* wrap_optional(const Value* content, Value& scratch) {
  if (!content) return nullptr;
  return store(scratch, content == &kAbsent ? Optional::none() : Optional::of(own(content, scratch)));
}

const Value* unwrap_optional(const Value* optional, Evaluation& evaluation) {
  if (!optional) return nullptr;
  const auto* object = optional->object_if<Optional>();
  if (!object) return evaluation.fail_type("the operand", "an optional, such as a.?b", *optional);
  return object->content() ? object->content() : &kAbsent;
}

}  // namespace ebb::cel
