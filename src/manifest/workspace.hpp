// What the parts of the loader share while they build one Graph.
#pragma once

#include <deque>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "manifest/diagnostic.hpp"
#include "manifest/graph.hpp"

namespace ebb::manifest {

/// Owns a Graph's objects. A deque never moves its elements.
struct Storage {
  std::deque<SourceFile> files;
  std::deque<Node> nodes;
  std::deque<Field> fields;
  std::deque<Contract> contracts;
  std::deque<Scope> scopes;
  std::deque<Resource> resources;
  std::deque<Kind> kinds;
  std::deque<Import> imports;
  std::deque<Module> modules;
  std::deque<std::string> names;
};

struct Workspace {
  Storage& storage;
  Graph& graph;
  Diagnostics& diagnostics;
  /// The content of each file that an `!include-*` has named, by tag and path.
  std::map<std::pair<Node::Tag, std::string>, Value> embedded;
  std::size_t suggestions_made = 0;

  /// Looking for a misspelling reads every name in scope, so a manifest full of faults gets only so many.
  bool may_suggest() { return ++suggestions_made <= 100; }
};

/// The graph's types point to one another as const. They are not const in Storage, until load() returns.
template <class T>
T& edit(const T& part) {
  return const_cast<T&>(part);
}

/// Adds `child` as the last of `parent`.
void adopt(Node& parent, Node& child);
/// Sets `is_constant` and `value` of a List or Map from its children.
void seal(Node& node);
/// A deep copy, with no parent.
Node& clone(Storage& storage, const Node& original);

}  // namespace ebb::manifest
