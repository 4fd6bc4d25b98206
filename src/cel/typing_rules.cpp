#include "cel/typing_rules.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "cel/functions.hpp"
#include "cel/macros.hpp"
#include "value/text.hpp"

namespace ebb::cel {
namespace {

struct ArithmeticRule {
  std::string_view symbols;
  TypeSet left;
  TypeSet right;
  TypeSet result;
};

constexpr auto kArithmeticRules = std::to_array<ArithmeticRule>({
    {"+-*/%", kInt, kInt, kInt},
    {"+-*/%", kUint, kUint, kUint},
    {"+-*/", kDouble, kNumber, kDouble},
    {"+-*/", kNumber, kDouble, kDouble},
    {"+-", kDuration, kDuration, kDuration},
    {"+-", kTimestamp, kDuration, kTimestamp},
    {"+", kDuration, kTimestamp, kTimestamp},
    {"-", kTimestamp, kTimestamp, kDuration},
    {"+", kString, kString, kString},
    {"+", kBytes, kBytes, kBytes},
    {"+", kList, kList, kList},
});

TypeSet with_all_numbers(TypeSet kinds) { return (kinds & kNumber) != 0 ? kinds | kNumber : kinds; }

std::string list_signatures(std::span<const Overload> overloads) {
  std::vector<std::string_view> signatures;
  for (const Overload& overload : overloads) signatures.push_back(overload.function.signature);
  return fmt::format("{}", fmt::join(signatures, ", "));
}

Issue unknown_function(const Node& call) {
  const bool is_method = call.kind == Node::Kind::Method;
  Issue issue{.code = "CEL_UNKNOWN_FUNCTION",
              .message = fmt::format("there is no {} `{}`", is_method ? "method" : "function", call.name),
              .begin = call.offset,
              .end = call.offset + call.name.size(),
              .help = "'ebb cel functions' lists them all",
              .chain = call.name};
  // A shared start finds nowIso from now, which no edit distance would.
  const std::string written = to_lower_ascii(call.name);
  std::vector<std::string_view> alike;
  for (const Overload& overload : all_overloads()) {
    if (!overload.takes(is_method, call.children.size())) continue;
    if (!issue.candidates.empty() && issue.candidates.back() == overload.name) continue;
    issue.candidates.emplace_back(overload.name);
    const std::string name = to_lower_ascii(overload.name);
    if (name.starts_with(written) || written.starts_with(name)) alike.push_back(overload.name);
  }
  if (is_method) {
    for (const std::string_view macro : method_macro_names()) issue.candidates.emplace_back(macro);
  }
  if (!alike.empty()) issue.message += fmt::format("; the closest: `{}`", fmt::join(alike, "`, `"));
  if (alike.size() == 1) issue.replacement = alike.front();
  return issue;
}

bool needs_brackets_as_receiver(const Node& node) {
  using enum Node::Kind;
  return node.kind == Literal || (node.kind >= Not && node.kind <= Conditional);
}

Issue wrong_call_form(const Ast& ast, const Node& call) {
  std::vector<std::string_view> arguments;
  arguments.reserve(call.children.size());
  for (const auto& child : call.children) arguments.push_back(ast.source_of(*child));
  Issue issue{.code = "CEL_WRONG_CALL_FORM", .begin = call.begin, .end = call.end};
  std::string_view fault = "a global function, not a method";
  if (call.kind == Node::Kind::Method) {
    issue.replacement = fmt::format("{}({})", call.name, fmt::join(arguments, ", "));
  } else {
    fault = "a method, not a global function";
    const bool bracket = needs_brackets_as_receiver(call.child(0)) && !arguments[0].starts_with('(');
    const std::string receiver = bracket ? fmt::format("({})", arguments[0]) : std::string{arguments[0]};
    issue.replacement = fmt::format("{}.{}({})", receiver, call.name,
                                    fmt::join(arguments.begin() + 1, arguments.end(), ", "));
  }
  issue.message = fmt::format("`{}` is {}; write {}", call.name, fault, issue.replacement);
  return issue;
}

Issue no_matching_overload(const Node& call, std::span<const TypeSet> arguments) {
  const bool is_method = call.kind == Node::Kind::Method;
  std::vector<std::string> types;
  for (const TypeSet kinds : arguments.subspan(is_method ? 1 : 0)) types.push_back(describe(kinds));
  Issue issue{.code = "CEL_TYPE_ERROR",
              .message = fmt::format("found no matching overload for '{}{}({})'",
                                     is_method ? describe(arguments[0]) + "." : "", call.name,
                                     fmt::join(types, ", ")),
              .begin = call.begin,
              .end = call.end};
  const auto overloads = overloads_named(call.name);
  if (!overloads.empty()) issue.message += ". Registered: " + list_signatures(overloads);
  return issue;
}

bool may_accept(const Overload& overload, std::span<const TypeSet> arguments) {
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    if ((overload.parameters[i] & arguments[i]) == 0) return false;
  }
  return true;
}

}  // namespace

TypeSet operator_result(std::string_view symbol, TypeSet left, TypeSet right) {
  constexpr TypeSet kOrdered = kBool | kNumber | kString | kBytes | kTimestamp | kDuration;
  const TypeSet shared = with_all_numbers(left) & with_all_numbers(right);
  if (symbol == "==" || symbol == "!=") return shared != 0 || ((left | right) & kNull) != 0 ? kBool : 0;
  if (symbol == "in") return (right & (kList | kMap)) != 0 ? kBool : 0;
  if (symbol.starts_with('<') || symbol.starts_with('>')) return (shared & kOrdered) != 0 ? kBool : 0;
  TypeSet result = 0;
  for (const ArithmeticRule& rule : kArithmeticRules) {
    const bool applies = rule.symbols.find(symbol) != std::string_view::npos;
    if (applies && (rule.left & left) != 0 && (rule.right & right) != 0) result |= rule.result;
  }
  return result;
}

std::variant<TypeSet, Issue> call_result(const Ast& ast, const Node& call,
                                         std::span<const TypeSet> arguments) {
  const bool is_method = call.kind == Node::Kind::Method;
  const auto overloads = overloads_named(call.name);
  TypeSet result = 0;
  bool has_this_form = false;
  bool has_other_form = false;
  for (const Overload& overload : overloads) {
    has_other_form = has_other_form || overload.takes(!is_method, arguments.size());
    if (!overload.takes(is_method, arguments.size())) continue;
    has_this_form = true;
    if (may_accept(overload, arguments)) result |= overload.result;
  }
  if (result != 0) return result;
  if (has_other_form && !has_this_form) return wrong_call_form(ast, call);
  const auto macros = method_macro_names();
  const bool is_macro = std::ranges::find(macros, call.name) != macros.end();
  if (is_macro && !is_method && !arguments.empty()) return wrong_call_form(ast, call);
  return overloads.empty() && !is_macro ? unknown_function(call) : no_matching_overload(call, arguments);
}

}  // namespace ebb::cel
