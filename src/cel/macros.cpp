#include "cel/macros.hpp"

#include <array>
#include <string>

namespace ebb::cel {
namespace {

struct MethodMacro {
  std::string_view name;
  std::size_t arguments;
  Node::Kind kind;
};

constexpr auto kMethodMacros = std::to_array<MethodMacro>({
    {"all", 2, Node::Kind::All},
    {"exists", 2, Node::Kind::Exists},
    {"exists_one", 2, Node::Kind::ExistsOne},
    {"filter", 2, Node::Kind::Filter},
    {"map", 2, Node::Kind::Transform},
    {"map", 3, Node::Kind::Transform},
    {"optMap", 2, Node::Kind::OptMap},
    {"optFlatMap", 2, Node::Kind::OptFlatMap},
    {"hasValue", 0, Node::Kind::HasValue},
    {"value", 0, Node::Kind::ValueOf},
    {"orValue", 1, Node::Kind::OrValue},
    {"or", 1, Node::Kind::OrOptional},
});

void take_variable(Node& macro, std::size_t index) {
  const Node& variable = macro.child(index);
  if (variable.kind != Node::Kind::Identifier) {
    throw SyntaxError{"the first argument of " + macro.name + "() must be a variable's name", variable.begin};
  }
  macro.name = variable.name;
  macro.children.erase(macro.children.begin() + static_cast<std::ptrdiff_t>(index));
}

void expand_has(Node& call) {
  if (call.children.size() != 1 || call.child(0).kind != Node::Kind::Select) {
    throw SyntaxError{"has() takes one field, as in has(a.b); test a computed key with 'key in a'",
                      call.offset};
  }
  const std::unique_ptr<Node> select = std::move(call.children[0]);
  call.kind = Node::Kind::Has;
  call.name = select->name;
  call.offset = select->offset;
  call.children = std::move(select->children);
}

std::string_view namespace_of(const Node& method) {
  const Node& receiver = method.child(0);
  if (receiver.kind != Node::Kind::Identifier) return {};
  if (receiver.name == "cel" && method.name == "bind") return "cel";
  if (receiver.name == "strings" && method.name == "quote") return "strings";
  const bool makes_optional = method.name == "of" || method.name == "none" || method.name == "ofNonZeroValue";
  return receiver.name == "optional" && makes_optional ? "optional" : "";
}

void expand_qualified(Node& call, std::string_view qualifier) {
  call.kind = Node::Kind::Call;
  call.name = std::string{qualifier} + "." + call.name;
  call.children.erase(call.children.begin());
  if (call.name != "cel.bind") return;
  if (call.children.size() != 3) {
    throw SyntaxError{"cel.bind() takes a name, its value and an expression", call.offset};
  }
  call.kind = Node::Kind::Bind;
  take_variable(call, 0);
}

}  // namespace

void expand_macro(Node& call) {
  if (call.kind == Node::Kind::Call) {
    if (call.name == "has") expand_has(call);
    return;
  }
  if (const auto qualifier = namespace_of(call); !qualifier.empty()) {
    expand_qualified(call, qualifier);
    return;
  }
  for (const MethodMacro& macro : kMethodMacros) {
    if (macro.name != call.name || macro.arguments + 1 != call.children.size()) continue;
    call.kind = macro.kind;
    if (call.binds_variable()) take_variable(call, 1);
    return;
  }
}

std::vector<std::string_view> method_macro_names() {
  std::vector<std::string_view> names;
  names.reserve(kMethodMacros.size());
  for (const MethodMacro& macro : kMethodMacros) names.push_back(macro.name);
  return names;
}

}  // namespace ebb::cel
