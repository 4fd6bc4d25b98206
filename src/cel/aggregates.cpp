// List and map literals.
#include "cel/operation.hpp"

namespace ebb::cel {
namespace {

struct AggregateItem {
  OperationPtr key;
  OperationPtr value;
  /// Written with `?`: left out if the optional is empty.
  bool optional = false;

  const Value* evaluate_value(Evaluation& evaluation, Value& scratch) const {
    return optional ? value->evaluate_optional(evaluation, scratch) : value->evaluate(evaluation, scratch);
  }
};

class ListOperation final : public Operation {
 public:
  explicit ListOperation(std::vector<AggregateItem> items) : items_{std::move(items)} {}
  const Value* evaluate(Evaluation& evaluation, Value& scratch) const override {
    evaluation.budget.build_elements(items_.size() + 1);
    List list;
    list.reserve(items_.size());
    for (const AggregateItem& item : items_) {
      const Value* element = item.evaluate_value(evaluation, scratch);
      if (!element) return nullptr;
      if (element != &kAbsent) list.push_back(own(element, scratch));
    }
    return store(scratch, std::move(list));
  }

 private:
  std::vector<AggregateItem> items_;
};

class MapOperation final : public Operation {
 public:
  explicit MapOperation(std::vector<AggregateItem> items) : items_{std::move(items)} {}
  const Value* evaluate(Evaluation& evaluation, Value& scratch) const override {
    evaluation.budget.build_elements(2 * items_.size() + 1);
    Map map;
    map.reserve(items_.size());
    for (const AggregateItem& item : items_) {
      Value key_scratch;
      const Value* key = item.key->evaluate(evaluation, key_scratch);
      if (!key) return nullptr;
      if (!key->is_string() && !key->is_int() && !key->is_uint() && !key->is_bool()) {
        return evaluation.fail_type("a map's key", "a string, an int or a bool", *key);
      }
      const Value* value = item.evaluate_value(evaluation, scratch);
      if (!value) return nullptr;
      if (value != &kAbsent) map.set(own(key, key_scratch), own(value, scratch));
    }
    return store(scratch, std::move(map));
  }

 private:
  std::vector<AggregateItem> items_;
};

}  // namespace

OperationPtr make_aggregate(const Node& node, Operations operands) {
  const bool is_map = node.kind == Node::Kind::Map;
  std::vector<AggregateItem> items;
  for (std::size_t i = 0; i < operands.size(); ++i) {
    AggregateItem& item = items.emplace_back();
    if (is_map) item.key = std::move(operands[i++]);
    item.value = std::move(operands[i]);
    item.optional = node.child(i).kind == Node::Kind::OptionalItem;
  }
  if (is_map) return std::make_unique<MapOperation>(std::move(items));
  return std::make_unique<ListOperation>(std::move(items));
}

}  // namespace ebb::cel
