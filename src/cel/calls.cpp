// Calls of the catalogue's functions.
#include <algorithm>

#include <fmt/format.h>

#include "cel/functions.hpp"
#include "cel/operation.hpp"

namespace ebb::cel {
namespace {

std::size_t text_size(const Value& value) {
  if (value.is_string()) return value.as_string().size();
  return value.is_bytes() ? value.as_bytes().size() : 0;
}

class CallOperation final : public Operation {
 public:
  CallOperation(const Node& node, Operations arguments) : name_{node.name}, arguments_{std::move(arguments)} {
    std::vector<const Value*> constants;
    constants.reserve(arguments_.size());
    for (const auto& argument : arguments_) constants.push_back(argument->constant());
    for (const Overload& overload : overloads_named(name_)) {
      if (!overload.takes(node.kind == Node::Kind::Method, arguments_.size())) continue;
      const auto prepare = overload.function.prepare;
      candidates_.push_back({&overload, prepare ? prepare(constants) : std::any{}});
    }
  }

  const Value* evaluate(Evaluation& evaluation, Value& scratch) const override {
    std::array<Value, kMaxArguments> scratches;
    std::array<const Value*, kMaxArguments> values{};
    for (std::size_t i = 0; i < arguments_.size(); ++i) {
      values[i] = arguments_[i]->evaluate(evaluation, scratches[i]);
      if (!values[i]) return nullptr;
      evaluation.budget.read(text_size(*values[i]));
    }
    return apply({values.data(), arguments_.size()}, evaluation, scratch);
  }

 private:
  struct Candidate {
    const Overload* overload;
    std::any prepared;

    bool accepts(std::span<const Value* const> values) const {
      for (std::size_t i = 0; i < values.size(); ++i) {
        if ((overload->parameters[i] & only(values[i]->type())) == 0) return false;
      }
      return true;
    }
  };

  const Value* apply(std::span<const Value* const> values, Evaluation& evaluation, Value& scratch) const {
    const auto chosen =
        std::ranges::find_if(candidates_, [&](const Candidate& c) { return c.accepts(values); });
    if (chosen == candidates_.end()) return fail_no_overload(values, evaluation);
    Call call{values, evaluation.budget, chosen->prepared};
    scratch = chosen->overload->function.body(call);
    if (!call.failure.empty()) return evaluation.fail(fmt::format("{}(): {}", name_, call.failure));
    evaluation.budget.build(text_size(scratch));
    return &scratch;
  }

  const Value* fail_no_overload(std::span<const Value* const> values, Evaluation& evaluation) const {
    std::vector<std::string_view> types;
    for (const Value* value : values) types.push_back(value->type_name());
    return evaluation.fail(
        fmt::format("found no matching overload for '{}({})'", name_, fmt::join(types, ", ")));
  }

  std::string_view name_;
  Operations arguments_;
  std::vector<Candidate> candidates_;
};

}  // namespace

OperationPtr make_call(const Node& node, Operations operands) {
  const bool as_method = node.kind == Node::Kind::Method;
  const std::size_t count = operands.size();
  if (std::ranges::none_of(overloads_named(node.name),
                           [&](const Overload& o) { return o.takes(as_method, count); })) {
    return make_failure(fmt::format("there is no {} '{}' that takes {} argument(s)",
                                    as_method ? "method" : "function", node.name,
                                    as_method ? count - 1 : count));
  }
  return std::make_unique<CallOperation>(node, std::move(operands));
}

}  // namespace ebb::cel
