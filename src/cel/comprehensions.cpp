// The macros that bind a variable.
#include "cel/operation.hpp"
#include "cel/quantifier.hpp"

namespace ebb::cel {
namespace {

class VariableScope {
 public:
  explicit VariableScope(Evaluation& evaluation, const Value* value = nullptr)
      : evaluation_{evaluation}, variable_{value, evaluation.variables} {
    evaluation_.variables = &variable_;
  }
  VariableScope(const VariableScope&) = delete;
  VariableScope& operator=(const VariableScope&) = delete;
  ~VariableScope() { evaluation_.variables = variable_.outer; }

  void set(const Value& value) { variable_.value = &value; }

 private:
  Evaluation& evaluation_;
  Evaluation::Variable variable_;
};

std::size_t count_nodes(const Node& node) {
  std::size_t count = 1;
  for (const auto& child : node.children) count += count_nodes(*child);
  return count;
}

/// Binds the variable to each element of a list, or each key of a map, in turn.
class Iteration {
 public:
  Iteration(Evaluation& evaluation, const Value& range, std::size_t steps_per_turn)
      : evaluation_{evaluation}, scope_{evaluation}, range_{range}, steps_per_turn_{steps_per_turn} {}

  std::size_t size() const { return range_.is_list() ? range_.as_list().size() : range_.as_map().size(); }

  /// Null after the last.
  const Value* next() {
    if (index_ == size()) return nullptr;
    evaluation_.budget.spend(steps_per_turn_);
    const Value& element = range_.is_list() ? range_.as_list()[index_] : range_.as_map().begin()[index_].key;
    ++index_;
    scope_.set(element);
    return &element;
  }

 private:
  Evaluation& evaluation_;
  VariableScope scope_;
  const Value& range_;
  std::size_t steps_per_turn_;
  std::size_t index_ = 0;
};

class ComprehensionOperation final : public Operation {
 public:
  ComprehensionOperation(const Node& node, Operations operands)
      : kind_{node.kind}, range_{std::move(operands[0])} {
    for (std::size_t i = 1; i < operands.size(); ++i) steps_per_turn_ += count_nodes(node.child(i));
    if (kind_ != Node::Kind::Transform || operands.size() == 3) predicate_ = std::move(operands[1]);
    if (kind_ == Node::Kind::Transform) transform_ = std::move(operands.back());
  }

  const Value* evaluate(Evaluation& evaluation, Value& scratch) const override {
    Value range_scratch;
    const Value* range = range_->evaluate(evaluation, range_scratch);
    if (!range) return nullptr;
    if (!range->is_list() && !range->is_map()) {
      return evaluation.fail_type("the range of a macro", "a list or a map", *range);
    }
    Iteration iteration{evaluation, *range, steps_per_turn_};
    if (kind_ == Node::Kind::All || kind_ == Node::Kind::Exists)
      return quantify(iteration, evaluation, scratch);
    if (kind_ == Node::Kind::ExistsOne) return has_one_match(iteration, evaluation, scratch);
    return collect(iteration, evaluation, scratch);
  }

 private:
  const Value* quantify(Iteration& iteration, Evaluation& evaluation, Value& scratch) const {
    Quantifier quantifier{evaluation, kind_ == Node::Kind::Exists};
    while (iteration.next()) {
      if (quantifier.decided_by(*predicate_)) break;
    }
    return quantifier.result(scratch);
  }

  const Value* has_one_match(Iteration& iteration, Evaluation& evaluation, Value& scratch) const {
    std::size_t matches = 0;
    while (iteration.next()) {
      const Value* truth = test(evaluation, scratch);
      if (!truth) return nullptr;
      if (truth->as_bool()) ++matches;
    }
    return store(scratch, matches == 1);
  }

  const Value* collect(Iteration& iteration, Evaluation& evaluation, Value& scratch) const {
    List results;
    evaluation.budget.build_elements(iteration.size());
    if (!predicate_) results.reserve(iteration.size());
    while (const Value* element = iteration.next()) {
      if (predicate_) {
        const Value* truth = test(evaluation, scratch);
        if (!truth) return nullptr;
        if (!truth->as_bool()) continue;
      }
      const Value* result = transform_ ? transform_->evaluate(evaluation, scratch) : element;
      if (!result) return nullptr;
      results.push_back(own(result, scratch));
    }
    return store(scratch, std::move(results));
  }

  const Value* test(Evaluation& evaluation, Value& scratch) const {
    const Value* truth = predicate_->evaluate(evaluation, scratch);
    return truth && !truth->is_bool() ? evaluation.fail_type("a condition", "a bool", *truth) : truth;
  }

  Node::Kind kind_;
  OperationPtr range_;
  OperationPtr predicate_;
  OperationPtr transform_;
  std::size_t steps_per_turn_ = 0;
};

/// A result may point into the variable, so it is copied out before the variable ends.
const Value* outlive_variable(const Value* result, Value& scratch) {
  return result && result != &kAbsent ? store(scratch, own(result, scratch)) : result;
}

class BindOperation final : public Operation {
 public:
  explicit BindOperation(Operations operands)
      : value_{std::move(operands[0])}, body_{std::move(operands[1])} {}
  const Value* evaluate(Evaluation& evaluation, Value& scratch) const override {
    Value value_scratch;
    const Value* value = value_->evaluate(evaluation, value_scratch);
    if (!value) return nullptr;
    const VariableScope scope{evaluation, value};
    return outlive_variable(body_->evaluate(evaluation, scratch), scratch);
  }

 private:
  OperationPtr value_;
  OperationPtr body_;
};

class OptMapOperation final : public Operation {
 public:
  OptMapOperation(Operations operands, bool flatten)
      : optional_{std::move(operands[0])}, body_{std::move(operands[1])}, flatten_{flatten} {}
  const Value* evaluate(Evaluation& evaluation, Value& scratch) const override {
    return wrap_optional(evaluate_optional(evaluation, scratch), scratch);
  }
  const Value* evaluate_optional(Evaluation& evaluation, Value& scratch) const override {
    Value content_scratch;
    const Value* content = optional_->evaluate_optional(evaluation, content_scratch);
    if (!content || content == &kAbsent) return content;
    const VariableScope scope{evaluation, content};
    return outlive_variable(
        flatten_ ? body_->evaluate_optional(evaluation, scratch) : body_->evaluate(evaluation, scratch),
        scratch);
  }

 private:
  OperationPtr optional_;
  OperationPtr body_;
  bool flatten_;
};

}  // namespace

OperationPtr make_macro(const Node& node, Operations operands) {
  switch (node.kind) {
    case Node::Kind::Bind:
      return std::make_unique<BindOperation>(std::move(operands));
    case Node::Kind::OptMap:
    case Node::Kind::OptFlatMap:
      return std::make_unique<OptMapOperation>(std::move(operands), node.kind == Node::Kind::OptFlatMap);
    default:
      return std::make_unique<ComprehensionOperation>(node, std::move(operands));
  }
}

}  // namespace ebb::cel
