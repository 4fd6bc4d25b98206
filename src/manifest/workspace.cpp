#include "manifest/workspace.hpp"

#include <algorithm>

namespace ebb::manifest {

void adopt(Node& parent, Node& child) {
  child.parent = &parent;
  child.index = static_cast<std::uint32_t>(parent.children.size());
  parent.children.push_back(&child);
}

void seal(Node& node) {
  node.is_constant = std::ranges::all_of(node.children, &Node::is_constant);
  if (!node.is_constant) {
    node.value = {};
  } else if (node.is_list()) {
    List items;
    items.reserve(node.children.size());
    for (const Node* child : node.children) items.push_back(child->value);
    node.value = std::move(items);
  } else {
    Map members;
    members.reserve(node.children.size());
    for (const Node* child : node.children) members.set(child->key, child->value);
    node.value = std::move(members);
  }
}

Node& clone(Storage& storage, const Node& original) {
  Node& copy = storage.nodes.emplace_back(original);
  copy.parent = nullptr;
  copy.children.clear();
  for (const Node* child : original.children) adopt(copy, clone(storage, *child));
  return copy;
}

}  // namespace ebb::manifest
