#include "manifest/uses.hpp"

#include "value/text.hpp"

namespace ebb::manifest {
namespace {

const Node* slot_setting(const Node& node, std::string_view pointer) {
  const Node* annotation = node.field->keyword("x-telo-ref");
  return annotation ? annotation->at(pointer) : nullptr;
}

/// A pointer in the annotation starts at the map that holds the slot.
const Node* follow_slot_pointer(const Node& node, std::string_view setting) {
  const Node* pointer = slot_setting(node, setting);
  if (!pointer || pointer->text().empty() || !node.parent) return nullptr;
  const Node* holder = node.parent->is_list() ? node.parent->parent : node.parent;
  return holder->at(pointer->text());
}

}  // namespace

bool add_use(Uses& uses, std::string_view word) {
  bool* flag = nullptr;
  if (word == "schema") flag = &uses.schema;
  if (word == "dependency") flag = &uses.dependency;
  if (word == "call") flag = &uses.call;
  if (word == "detached") flag = &uses.detached;
  if (word == "trigger.inbound") flag = &uses.trigger_inbound;
  if (word == "trigger.consumer") flag = &uses.trigger_consumer;
  if (flag) *flag = true;
  return flag != nullptr;
}

const Node* use_selector(const Node& node) { return follow_slot_pointer(node, "use/by"); }

void read_slot_annotation(Node& node) {
  node.reference.inputs = follow_slot_pointer(node, "inputs");
  const Node* use = slot_setting(node, "use");
  if (use && use->is_map()) {
    const Node* selector = use_selector(node);
    const Node* cases = use->find("cases");
    use = selector && selector->is_constant && cases ? cases->find(to_text(selector->value)) : nullptr;
  }
  if (!use) return;
  add_use(node.reference.uses, use->text());
  for (const Node* word : use->children) add_use(node.reference.uses, word->text());
}

}  // namespace ebb::manifest
