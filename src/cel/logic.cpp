// `!`, `&&`, `||` and `?:`.
#include "cel/operation.hpp"
#include "cel/quantifier.hpp"

namespace ebb::cel {
namespace {

class NotOperation final : public Operation {
 public:
  explicit NotOperation(OperationPtr operand) : operand_{std::move(operand)} {}
  const Value* evaluate(Evaluation& evaluation, Value& scratch) const override {
    const Value* truth = operand_->evaluate(evaluation, scratch);
    if (!truth) return nullptr;
    if (!truth->is_bool()) return evaluation.fail_type("the operand of !", "a bool", *truth);
    return store(scratch, !truth->as_bool());
  }

 private:
  OperationPtr operand_;
};

class JunctionOperation final : public Operation {
 public:
  JunctionOperation(Operations terms, bool deciding) : terms_{std::move(terms)}, deciding_{deciding} {}
  const Value* evaluate(Evaluation& evaluation, Value& scratch) const override {
    Quantifier quantifier{evaluation, deciding_};
    for (const auto& term : terms_) {
      if (quantifier.decided_by(*term)) break;
    }
    return quantifier.result(scratch);
  }

 private:
  Operations terms_;
  bool deciding_;
};

class ConditionalOperation final : public Operation {
 public:
  explicit ConditionalOperation(Operations operands)
      : condition_{std::move(operands[0])},
        then_{std::move(operands[1])},
        otherwise_{std::move(operands[2])} {}
  const Value* evaluate(Evaluation& evaluation, Value& scratch) const override {
    const Value* truth = condition_->evaluate(evaluation, scratch);
    if (!truth) return nullptr;
    if (!truth->is_bool()) return evaluation.fail_type("a condition", "a bool", *truth);
    return (truth->as_bool() ? then_ : otherwise_)->evaluate(evaluation, scratch);
  }

 private:
  OperationPtr condition_;
  OperationPtr then_;
  OperationPtr otherwise_;
};

}  // namespace

OperationPtr make_logic(const Node& node, Operations operands) {
  if (node.kind == Node::Kind::Not) return std::make_unique<NotOperation>(std::move(operands[0]));
  if (node.kind != Node::Kind::Conditional) {
    return std::make_unique<JunctionOperation>(std::move(operands), node.kind == Node::Kind::Or);
  }
  if (const Value* truth = operands[0]->constant(); truth && truth->is_bool()) {
    return std::move(operands[truth->as_bool() ? 1 : 2]);
  }
  return std::make_unique<ConditionalOperation>(std::move(operands));
}

}  // namespace ebb::cel
