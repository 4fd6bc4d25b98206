// Reading constants, slots, variables, and the members of them.
#include <cmath>

#include <fmt/format.h>

#include "cel/objects.hpp"
#include "cel/operation.hpp"
#include "value/text.hpp"

namespace ebb::cel {
namespace {

class ConstantOperation final : public Operation {
 public:
  explicit ConstantOperation(Value value) : value_{std::move(value)} {}
  const Value* evaluate(Evaluation&, Value&) const override { return &value_; }
  const Value* constant() const override { return &value_; }

 private:
  Value value_;
};

class FailingOperation final : public Operation {
 public:
  explicit FailingOperation(std::string reason) : reason_{std::move(reason)} {}
  const Value* evaluate(Evaluation& evaluation, Value&) const override { return evaluation.fail(reason_); }

 private:
  std::string reason_;
};

class SlotOperation final : public Operation {
 public:
  SlotOperation(std::size_t index, std::string name) : index_{index}, name_{std::move(name)} {}
  const Value* evaluate(Evaluation& evaluation, Value&) const override {
    if (index_ < evaluation.slots.size() && evaluation.slots[index_]) return evaluation.slots[index_];
    return evaluation.fail("Unknown variable: " + name_);
  }
  std::size_t slot() const override { return index_; }

 private:
  std::size_t index_;
  std::string name_;
};

class VariableOperation final : public Operation {
 public:
  explicit VariableOperation(std::size_t distance) : distance_{distance} {}
  const Value* evaluate(Evaluation& evaluation, Value&) const override {
    const Evaluation::Variable* variable = evaluation.variables;
    for (std::size_t i = 0; i < distance_; ++i) variable = variable->outer;
    return variable->value;
  }

 private:
  std::size_t distance_;
};

const Value* element_at(const List& list, const Value& index) {
  const double position = index.as_double();
  const bool inside = position >= 0 && position < static_cast<double>(list.size());
  return inside && position == std::trunc(position) ? &list[static_cast<std::size_t>(position)] : nullptr;
}

/// Null if there is no such member, whatever the reason.
const Value* member_of(const Value& container, const Value& key) {
  if (container.is_map()) return container.as_map().find_key(key);
  return container.is_list() && key.is_number() ? element_at(container.as_list(), key) : nullptr;
}

/// A whole chain of fields and indexes, with has() around it or not.
class PathOperation final : public Operation {
 public:
  PathOperation(OperationPtr operand, std::vector<PathStep> steps)
      : operand_{std::move(operand)}, tests_presence_{steps.back().node->kind == Node::Kind::Has} {
    for (PathStep& step : steps) {
      const Value* fixed_key = step.key->constant();
      steps_.push_back({fixed_key, std::move(step.key), step.node, step.node->optional});
      is_plain_ = is_plain_ && fixed_key && !step.node->optional;
    }
  }

  const Value* evaluate(Evaluation& evaluation, Value& scratch) const override {
    const Value* start = operand_.evaluate(evaluation, scratch);
    if (const Value* field = is_plain_ ? follow_fields(start) : nullptr) return field;
    bool optional = false;
    const Value* member = walk(start, evaluation, optional);
    if (member && tests_presence_) return store(scratch, member != &kAbsent);
    return optional ? wrap_optional(member, scratch) : member;
  }

  const Value* evaluate_optional(Evaluation& evaluation, Value& scratch) const override {
    if (tests_presence_) return Operation::evaluate_optional(evaluation, scratch);
    bool optional = false;
    const Value* member = walk(operand_.evaluate(evaluation, scratch), evaluation, optional);
    return optional ? member : unwrap_optional(member, evaluation);
  }

 private:
  struct Step {
    const Value* fixed_key;
    OperationPtr key;
    const Node* node;
    bool optional;
  };

  /// The usual case: maps that have each key. Null for any other, which walk() then explains.
  const Value* follow_fields(const Value* current) const {
    for (const Step& step : steps_) {
      if (!current || !current->is_map()) return nullptr;
      current = current->as_map().find_key(*step.fixed_key);
    }
    return current;
  }

  /// Sets `optional` on passing a `?` or an optional. From there on, a missing member gives &kAbsent.
  const Value* walk(const Value* current, Evaluation& evaluation, bool& optional) const {
    for (const Step& step : steps_) {
      if (!current) return nullptr;
      optional = optional || step.optional;
      current = take_step(step, current, evaluation, optional);
      if (current == &kAbsent) break;
    }
    return current;
  }

  static const Value* take_step(const Step& step, const Value* container, Evaluation& evaluation,
                                bool& optional) {
    if (const auto* wrapper = container->object_if<Optional>()) {
      optional = true;
      container = wrapper->content();
      if (!container) return &kAbsent;
    }
    Value key_scratch;
    const Value* key = step.key->evaluate(evaluation, key_scratch);
    if (!key) return nullptr;
    if (key->is_string()) evaluation.budget.read(key->as_string().size());
    if (const Value* member = member_of(*container, *key)) return member;
    if (optional || step.node->kind == Node::Kind::Has) return &kAbsent;
    return evaluation.fail(describe_missing(*step.node, *container, *key));
  }

  static std::string describe_missing(const Node& access, const Value& container, const Value& key) {
    std::string name = access.name;
    if (access.kind == Node::Kind::Index) {
      const Value& written = access.child(1).literal;
      name = written.is_null() ? fmt::format("the computed {}", key.type_name()) : to_text(written);
    }
    if (container.is_map()) return "No such key: " + name;
    if (container.is_list() && key.is_number()) {
      return fmt::format("No such key: {} is not an index of a list of {}", name, container.as_list().size());
    }
    return fmt::format("No such key: {}, as its operand is of type {}", name, container.type_name());
  }

  Operand operand_;
  std::vector<Step> steps_;
  bool tests_presence_;
  bool is_plain_ = !tests_presence_;
};

}  // namespace

OperationPtr make_constant(Value value) { return std::make_unique<ConstantOperation>(std::move(value)); }

OperationPtr make_failure(std::string reason) {
  return std::make_unique<FailingOperation>(std::move(reason));
}

OperationPtr make_slot(std::size_t index, const std::string& name) {
  return std::make_unique<SlotOperation>(index, name);
}

OperationPtr make_variable(std::size_t distance) { return std::make_unique<VariableOperation>(distance); }

OperationPtr make_path(OperationPtr operand, std::vector<PathStep> steps) {
  return std::make_unique<PathOperation>(std::move(operand), std::move(steps));
}

}  // namespace ebb::cel
