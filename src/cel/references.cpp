#include "cel/references.hpp"

#include <algorithm>
#include <unordered_set>

#include "cel/functions.hpp"

namespace ebb::cel {
namespace {

class ChainFinder {
 public:
  std::vector<MemberChain> chains;

  /// True if `node` is the last chain found, so that a member of it extends that chain.
  bool visit(const Node& node) {
    switch (node.kind) {
      case Node::Kind::Identifier:
        if (std::ranges::find(bound_, node.name) != bound_.end()) return false;
        chains.push_back({{node.name}, node.offset});
        return true;
      case Node::Kind::Select:
        return extend(node, node.name);
      case Node::Kind::Has:
        extend(node, node.name);
        return false;
      case Node::Kind::Index:
        if (const Value& key = node.child(1).literal; key.is_string()) return extend(node, key.as_string());
        break;
      default:
        break;
    }
    for (std::size_t i = 0; i < node.children.size(); ++i) {
      if (i == 1 && node.binds_variable()) bound_.push_back(node.name);
      visit(node.child(i));
    }
    if (node.binds_variable()) bound_.pop_back();
    return false;
  }

 private:
  bool extend(const Node& access, std::string_view name) {
    if (!visit(access.child(0))) return false;
    chains.back().names.emplace_back(name);
    return true;
  }

  std::vector<std::string_view> bound_;
};

void collect_nondeterministic(const Node& node, std::vector<const Node*>& calls) {
  if (node.kind == Node::Kind::Call && !is_deterministic(node.name)) calls.push_back(&node);
  for (const auto& child : node.children) collect_nondeterministic(*child, calls);
}

}  // namespace

std::vector<MemberChain> member_chains(const Ast& ast) {
  ChainFinder finder;
  finder.visit(ast.root());
  return std::move(finder.chains);
}

std::vector<std::string> free_variables(const Ast& ast) {
  std::vector<std::string> names;
  std::unordered_set<std::string> seen;
  for (const MemberChain& chain : member_chains(ast)) {
    if (seen.insert(chain.names.front()).second) names.push_back(chain.names.front());
  }
  return names;
}

std::vector<const Node*> nondeterministic_calls(const Ast& ast) {
  std::vector<const Node*> calls;
  collect_nondeterministic(ast.root(), calls);
  return calls;
}

}  // namespace ebb::cel
