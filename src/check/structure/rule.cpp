#include "check/structure/rule.hpp"

#include <algorithm>
#include <array>

#include <fmt/format.h>

#include "check/structure/bodies.hpp"

namespace ebb::check {
namespace {

bool is_referrer_rule(const manifest::Node& entry) { return entry.parent->key == "x-telo-referrer-rules"; }

std::string rule_code(const manifest::Node& entry, std::string_view outcome) {
  return fmt::format("{}_RULE_{}", is_referrer_rule(entry) ? "REFERRER" : "RESOURCE", outcome);
}

/// As the author wrote it: with no defaults, and each reference as `{kind, name}`.
Value value_for_rules(const manifest::Node& node) {
  if (const auto* target = node.reference.target)
    return Map{{"kind", target->kind_node->value}, {"name", target->name}};
  if (node.is_list()) {
    List items;
    for (const auto* item : node.children) items.push_back(value_for_rules(*item));
    return items;
  }
  if (!node.is_map()) return node.value;
  Map members;
  for (const auto* member : node.children) {
    if (!member->is_default) members.set(member->key, value_for_rules(*member));
  }
  return members;
}

bool holds_expression(const manifest::Node& node) {
  if (node.is_constant) return false;
  return node.is_computed() ||
         std::ranges::any_of(node.children, [](const auto* child) { return holds_expression(*child); });
}

bool reads_expression(const manifest::Node* node, const std::vector<std::string>& chain) {
  for (std::size_t i = 1; node && node->is_map() && i < chain.size(); ++i) node = node->find(chain[i]);
  return node && holds_expression(*node);
}

cel::Program compile_condition(const cel::Ast& condition) {
  cel::Environment environment;
  environment.define_slot("self", 0);
  environment.define_slot("this", 1);
  environment.define_slot("referrer", 1);
  environment.define_slot("key", 2);
  return cel::compile(condition, environment);
}

/// Throws an Error whose message is the fault.
cel::Ast read_condition(const manifest::Node& entry) {
  for (const auto* key : {"condition", "code", "message"}) {
    if (entry.text_of(key).empty()) throw Error{"", fmt::format("a rule needs a '{}'", key)};
  }
  const auto severity = entry.text_of("severity");
  if (entry.find("severity") && severity != "error" && severity != "warning") {
    throw Error{"", "'severity' must be 'error' or 'warning'"};
  }
  auto condition = cel::parse(entry.text_of("condition"));
  if (const auto calls = cel::nondeterministic_calls(condition); !calls.empty()) {
    throw Error{"",
                fmt::format("the condition calls the non-deterministic function {}()", calls.front()->name)};
  }
  for (const auto& name : cel::free_variables(condition)) {
    const bool is_of_other_family =
        is_referrer_rule(entry) ? name == "this" || name == "key" : name == "referrer";
    if (is_of_other_family) throw Error{"", fmt::format("'{}' is not defined in this kind of rule", name)};
  }
  return condition;
}

}  // namespace

RuleArgument::RuleArgument(const manifest::Node& source) : node{&source}, value{value_for_rules(source)} {}

RuleArgument::RuleArgument(const manifest::Resource& resource) : RuleArgument{*resource.config} {
  Map document = value.as_map();
  document.set("kind", resource.kind_node->value);
  document.set("metadata", Map{{"name", resource.name}});
  value = document;
}

Rule::Rule(const manifest::Node& entry, const cel::Ast& condition)
    : entry_{&entry}, program_{compile_condition(condition)}, chains_{cel::member_chains(condition)} {}

std::optional<Rule> Rule::read(const manifest::Node& entry, manifest::Diagnostics& diagnostics) {
  try {
    return Rule{entry, read_condition(entry)};
  } catch (const Error& error) {
    diagnostics.error(rule_code(entry, "INVALID"), entry.position, error.message());
    return std::nullopt;
  }
}

bool Rule::is_broken(const RuleArgument& self, const RuleArgument& other,
                     manifest::Diagnostics& diagnostics) const {
  const auto is_not_known_yet = [&](const cel::MemberChain& chain) {
    const auto& root = chain.names.front();
    return root != "key" && reads_expression(root == "self" ? self.node : other.node, chain.names);
  };
  if (std::ranges::any_of(chains_, is_not_known_yet)) return false;
  const Value key = other.node->parent && other.node->parent->is_map() ? Value{other.node->key} : Value{};
  try {
    return program_.evaluate(std::array{&self.value, &other.value, &key}) != true;
  } catch (const Error& error) {
    // Where a built-in's rule fails, the config has the wrong shape, and that is reported on its own account.
    if (entry_->module().is_builtin()) return false;
    diagnostics
        .error(rule_code(*entry_, "INVALID"), entry_->find("condition")->position,
               fmt::format("Rule '{}' failed to evaluate: {}", entry_->text_of("code"), error.message()))
        .with_note(heading_of(*other.node), "it was judging this")
        .with_help("guard an optional field with `in` or `.?`");
    return false;
  }
}

void Rule::report(std::string_view subject, manifest::Position position,
                  manifest::Diagnostics& diagnostics) const {
  auto& diagnostic = diagnostics.error(rule_code(*entry_, "VIOLATED"), position,
                                       fmt::format("{}: {}", subject, entry_->text_of("message")));
  diagnostic.with_label(std::string{entry_->text_of("code")});
  if (entry_->text_of("severity") == "warning") diagnostic.severity = manifest::Severity::Warning;
  if (!entry_->module().is_builtin()) diagnostic.with_note(entry_->position, "the rule is declared here");
}

}  // namespace ebb::check
