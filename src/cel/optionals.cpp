// hasValue(), value(), orValue() and or().
#include "cel/operation.hpp"

namespace ebb::cel {
namespace {

class HasValueOperation final : public Operation {
 public:
  explicit HasValueOperation(OperationPtr optional) : optional_{std::move(optional)} {}
  const Value* evaluate(Evaluation& evaluation, Value& scratch) const override {
    const Value* content = optional_->evaluate_optional(evaluation, scratch);
    return content ? store(scratch, content != &kAbsent) : nullptr;
  }

 private:
  OperationPtr optional_;
};

class OrValueOperation final : public Operation {
 public:
  OrValueOperation(OperationPtr optional, OperationPtr fallback)
      : optional_{std::move(optional)}, fallback_{std::move(fallback)} {}
  const Value* evaluate(Evaluation& evaluation, Value& scratch) const override {
    const Value* content = optional_->evaluate_optional(evaluation, scratch);
    return content == &kAbsent ? fallback_->evaluate(evaluation, scratch) : content;
  }

 private:
  OperationPtr optional_;
  OperationPtr fallback_;
};

class OrOptionalOperation final : public Operation {
 public:
  OrOptionalOperation(OperationPtr first, OperationPtr second)
      : first_{std::move(first)}, second_{std::move(second)} {}
  const Value* evaluate(Evaluation& evaluation, Value& scratch) const override {
    return wrap_optional(evaluate_optional(evaluation, scratch), scratch);
  }
  const Value* evaluate_optional(Evaluation& evaluation, Value& scratch) const override {
    const Value* content = first_->evaluate_optional(evaluation, scratch);
    return content == &kAbsent ? second_->evaluate_optional(evaluation, scratch) : content;
  }

 private:
  OperationPtr first_;
  OperationPtr second_;
};

}  // namespace

OperationPtr make_optional_method(const Node& node, Operations operands) {
  OperationPtr optional = std::move(operands[0]);
  switch (node.kind) {
    case Node::Kind::HasValue:
      return std::make_unique<HasValueOperation>(std::move(optional));
    case Node::Kind::ValueOf:
      return std::make_unique<OrValueOperation>(std::move(optional),
                                                make_failure("value() of an empty optional; use orValue()"));
    case Node::Kind::OrValue:
      return std::make_unique<OrValueOperation>(std::move(optional), std::move(operands[1]));
    default:
      return std::make_unique<OrOptionalOperation>(std::move(optional), std::move(operands[1]));
  }
}

}  // namespace ebb::cel
