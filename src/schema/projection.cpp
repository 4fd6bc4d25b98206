#include "schema/projection.hpp"

#include <algorithm>

#include "schema/validator.hpp"

namespace ebb::schema {
namespace {

bool fits_branch(const Node& branch, const Value& value) {
  Budget budget;
  return Validator{budget}.check(branch, value) == Verdict::Yes;
}

/// Adds `written`, and the subschemas that apply to the same value, to `found`.
void collect_applying(const Node& written, const Value& value, Nodes& found) {
  const Node& node = written.resolved();
  if (std::ranges::find(found, &node) != found.end()) return;
  found.push_back(&node);
  for (const Node* part : node.all_of) collect_applying(*part, value, found);
  for (const Nodes* branches : {&node.any_of, &node.one_of}) {
    const auto taken =
        std::ranges::find_if(*branches, [&](auto* branch) { return fits_branch(*branch, value); });
    if (taken != branches->end()) collect_applying(**taken, value, found);
  }
  if (!node.condition) return;
  if (const Node* taken = fits_branch(*node.condition, value) ? node.then : node.otherwise) {
    collect_applying(*taken, value, found);
  }
}

Value project(const Nodes& schemas, const Value& value);

Value project_list(const Nodes& schemas, const List& list) {
  List kept;
  kept.reserve(list.size());
  Nodes of_item;
  for (const Value& item : list) {
    of_item.clear();
    for (const Node* schema : schemas) {
      if (const Node* node = schema->list.item(kept.size())) of_item.push_back(node);
    }
    kept.push_back(project(of_item, item));
  }
  return kept;
}

Value project_map(const Nodes& schemas, const Map& map) {
  Map kept;
  Nodes of_member;
  const auto keep = [&](const Value& key) {
    if (kept.find_key(key)) return;
    of_member.clear();
    for (const Node* schema : schemas) {
      const bool declared =
          schema->map.visit_declared(key, [&](const Node& node) { of_member.push_back(&node); });
      if (!declared && schema->map.additional) of_member.push_back(schema->map.additional);
    }
    if (of_member.empty()) return;
    if (const Value* member = map.find_key(key)) {
      kept.set(key, project(of_member, *member));
    } else if (of_member.front()->default_value) {
      kept.set(key, *of_member.front()->default_value);
    }
  };
  for (const Node* schema : schemas) {
    for (const auto& property : schema->map.properties) {
      if (std::ranges::count(schema->map.required, property.name) > 0) keep(property.name);
    }
  }
  for (const Node* schema : schemas) {
    for (const auto& property : schema->map.properties) keep(property.name);
  }
  for (const auto& member : map) keep(member.key);
  return kept;
}

bool describes_maps(const Node* schema) {
  return (schema->types & kObject) != 0 || !schema->map.properties.empty() ||
         !schema->map.pattern_properties.empty();
}

Value project(const Nodes& schemas, const Value& value) {
  if (schemas.empty() || (!value.is_map() && !value.is_list())) return value;
  Nodes applying;
  for (const Node* schema : schemas) collect_applying(*schema, value, applying);
  if (value.is_list()) return project_list(applying, value.as_list());
  return std::ranges::any_of(applying, describes_maps) ? project_map(applying, value.as_map()) : value;
}

}  // namespace

Projection::Projection(const Value& document)
    : nodes_{std::make_shared<const std::deque<Node>>(compile_nodes(document, {}))} {}

Value Projection::operator()(const Value& value) const { return project({&nodes_->front()}, value); }

}  // namespace ebb::schema
